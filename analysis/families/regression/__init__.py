"""Generalised linear models, plain and penalised."""
