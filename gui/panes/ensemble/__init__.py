"""The Ensemble pane and its parts."""
