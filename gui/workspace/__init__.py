"""The open project: its panes, and the bars around them."""
