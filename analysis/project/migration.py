"""Bringing the document of an earlier format up to date, one format at a time."""

from typing import Any

from analysis.models.registry import FAMILIES

Document = dict[str, Any]


def _from_format_1(document: Document) -> None:
    """It had one table, which every model was taken to be fitted to."""
    project = document["project"]
    document["tables"], project["source"] = [project["source"]], 0
    for model in project.get("models", ()):
        model["source"] = 0


def migrate(document: Document) -> None:
    for step in (_from_format_1,)[document["format"] - 1 :]:
        step(document)
    for model in document["project"].get("models", ()):
        for setting in FAMILIES[model["kind"]].settings:
            former = setting.default if setting.formerly is None else setting.formerly
            model["settings"].setdefault(setting.name, former)
