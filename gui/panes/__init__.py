"""One package for each pane. Panes never import each other."""
