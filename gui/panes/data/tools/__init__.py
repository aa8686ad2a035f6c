"""The tools that add and edit steps, by menu."""

from analysis.prepare.step import Step
from gui.panes.data.tools import columns, levels, missing, numbers, rows
from gui.panes.data.tools.tool import Tool

MENUS = {
    "Columns": columns.TOOLS,
    "Rows": rows.TOOLS,
    "Missing": missing.TOOLS,
    "Levels": levels.TOOLS,
    "Numbers": numbers.TOOLS,
}
_ALL = (*(tool for menu in MENUS.values() for tool in menu), *numbers.EDIT_ONLY)


def tool_for(step: Step) -> Tool | None:
    return next((tool for tool in _ALL if type(step) in tool.edits), None)
