"""Choosing among settings and models by cross-validation."""
