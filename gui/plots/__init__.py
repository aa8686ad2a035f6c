"""Plots, and their export as pictures."""
