"""The Explore pane and its parts."""
