"""Exploring a fitted tree: its nodes' rows and figures, edits by hand, and checks of trust."""
