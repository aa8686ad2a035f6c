"""Predictions for a case that is typed in, or for a file."""
