"""The compiled inner loops of regression."""
