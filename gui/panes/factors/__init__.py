"""The Factors pane: a linear model as charts to read and to edit."""
