"""The plots of the Explore pane."""
