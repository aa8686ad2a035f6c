"""The Regression pane and its parts."""
