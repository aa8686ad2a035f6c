"""Editors for the members and constraints of an ensemble."""

from gui.widgets.view import View

EDITORS: dict[str, type[View]] = {}
