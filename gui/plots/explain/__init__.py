"""Plots of importance, partial dependence and the reasons for a prediction."""
