"""The Tune pane and its parts."""
