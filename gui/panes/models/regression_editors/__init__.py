"""Editors for the terms and family of a regression."""

from gui.widgets.view import View

EDITORS: dict[str, type[View]] = {}
