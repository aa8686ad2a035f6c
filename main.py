"""Start Leafwise."""
