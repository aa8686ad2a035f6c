"""Plots of cross-validated figures against settings."""
