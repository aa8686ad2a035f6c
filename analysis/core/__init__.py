"""Errors, progress, setting declarations and number formats."""
