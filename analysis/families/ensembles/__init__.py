"""Forests, boosting, voting and stacking."""
