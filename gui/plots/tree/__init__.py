"""A tree as boxes and branches."""
