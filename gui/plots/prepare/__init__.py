"""Plots that help to set up the steps of a recipe."""
