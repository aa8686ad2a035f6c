"""Editors for the members and constraints of an ensemble."""
