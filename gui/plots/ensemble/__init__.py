"""Plots of how an ensemble grew."""
