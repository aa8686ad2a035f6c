"""Compiled loops that belong to no one family."""
