"""The plots of a regression."""
