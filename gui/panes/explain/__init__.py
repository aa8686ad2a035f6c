"""The Explain pane and its parts."""
