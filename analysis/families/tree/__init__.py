"""The single decision tree, and what its explorer shows."""
