"""Frequency × severity: the cost of claims as the product of two models."""
