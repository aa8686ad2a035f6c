"""A regression as an Excel rating table, whose formulas price rows from editable tables."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from analysis import VERSION
from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.table import Column, Kind, Table
from analysis.export.code.formulas import DAYS_BEFORE_1970, Formulas, short_enough
from analysis.export.code.groups import group_members
from analysis.export.code.scoring import scoring
from analysis.export.code.volumes import Volumes, rating_volumes, values_of
from analysis.export.tables import new_workbook
from analysis.models.program import Input, Program, Rating, Style
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.prepare.encoding import as_days
from analysis.prepare.expression import Scalar

HEADER_ROW = 4  # from 0
_LONGEST_FORMULA, _MOST_COLUMNS = 8192, 16384
_THIS_ROW = "\0"
_HEADING = {"bold": True, "bottom": 1, "bg_color": "#E8EFEB", "text_wrap": True, "valign": "top"}
_TYPED = {"font_color": "#0000FF", "bg_color": "#FFFBE6", "align": "right"}
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "bold": {"bold": True},
    "note": {"font_color": "#5C6863"},
    "heading": _HEADING,
    "right heading": _HEADING | {"align": "right"},
    "result": {"bold": True, "bg_color": "#D3EBE0", "align": "right", "num_format": "#,##0.0####"},
    "factor": {"num_format": "0.00000"},
    "whole": {"num_format": "#,##0"},
    "total": {"num_format": "#,##0.00"},
    "working": {"font_color": "#7F8A85"},
    "value": _TYPED | {"num_format": "0.0000000"},
    "tiny value": _TYPED | {"num_format": "0.00000E+00"},
    Kind.NUMBER: _TYPED,
    Kind.DATE: _TYPED | {"num_format": "yyyy-mm-dd"},
    Kind.CATEGORY: _TYPED | {"num_format": "@"},
}


def _cell(column: Column, row: int) -> Scalar:
    if column.coded:
        return column.text(row) or None
    value = column.values[row]
    value = as_days(value) + DAYS_BEFORE_1970 if column.kind is Kind.DATE else value
    return float(value) if np.isfinite(value) else None


def _reading(each: Input, cell: str) -> str:
    if each.kind is Kind.DATE:
        return f"IF(ISNUMBER({cell}),{cell}-{DAYS_BEFORE_1970},NA())"
    if each.kind is Kind.NUMBER:
        return f'IF({cell}="",NA(),IFERROR({cell}+0,NA()))'
    return f'IF({cell}="",NA(),{cell}&"")'


class _Writer:
    def __init__(self, book: Any, volumes: dict[Rating, Volumes]) -> None:
        self._book, self._volumes = book, volumes
        self.looks = {name: book.add_format(look) for name, look in _LOOKS.items()}
        self.rating, self.tables, self.lists = map(
            book.add_worksheet, ("Rating", "Tables", "Lists")
        )
        self.listed, self.tabled = cache(self._listed), cache(self._tabled)
        self._list_row, self._table_row = 2, 4
        self.lists.write_string(
            0, 0, "Levels and other values that the formulas look up.", self.looks["note"]
        )
        self.lists.hide()
        self.tables.set_column(0, 8, 22)
        self.rating.set_landscape()

    def put(self, sheet: Any, row: int, column: int, value: Scalar, look: str = "") -> None:
        write = sheet.write_string if isinstance(value, str) else sheet.write_number
        (sheet.write_blank if value is None else write)(row, column, value, self.looks.get(look))

    def _listed(self, values: tuple[Scalar, ...]) -> str:
        first, self._list_row = self._list_row, self._list_row + len(values) + 1
        for row, value in enumerate(values, first):
            if value is None:
                self.lists.write_formula(row, 0, "=NA()", None, "#N/A")
            else:
                self.put(self.lists, row, 0, value)
        return f"Lists!$A${first + 1}:$A${first + len(values)}"

    def _tabled(self, rating: Rating) -> tuple[str, str]:
        from xlsxwriter.utility import xl_range_abs

        top, first = self._table_row + 1, len(rating.headings)
        last = first + len(rating.factors)
        self._table_row += len(rating.values) + 3
        if list(rating.headings) != [rating.title]:
            self.put(self.tables, top - 1, 0, rating.title, "bold")
        unit = "Relativity" if rating.multiplies else "Coefficient"
        headings = [*rating.headings, *rating.factors, "Points" if rating.in_points else unit]
        for at, text in enumerate(headings):
            self.put(self.tables, top, at, text, "right heading" if at >= first else "heading")
        for row, (labels, value) in enumerate(
            zip(rating.labels, rating.values, strict=True), top + 1
        ):
            for at, text in enumerate(labels):
                self.put(self.tables, row, at, text)
            typed = [each[row - top - 1] for each in rating.factors.values()] or [value]
            for at, own in enumerate(typed, first):
                self.put(
                    self.tables, row, at, own, "tiny value" if 0 < abs(own) < 1e-4 else "value"
                )
            if rating.factors:
                product = f"=PRODUCT({xl_range_abs(row, first, row, last - 1)})"
                self.tables.write_formula(row, last, product, self.looks["factor"], value)
        for at, (title, totals) in enumerate(self._volumes.get(rating, {}).items(), last + 1):
            self.put(self.tables, top, at, title, "right heading")
            look = "total" if np.any(totals % 1) else "whole"
            for row, total in enumerate(totals.tolist(), top + 1):
                self.put(self.tables, row, at, total, look)
        keys, values = (xl_range_abs(top + 1, at, top + len(rating.values), at) for at in (0, last))
        return f"Tables!{keys}", f"Tables!{values}"

    def introduce(self, model: Model, description: str) -> None:
        for sheet, note in (
            (
                self.rating,
                "Type in the yellow cells; a blank is a missing value. Copy a row down for more "
                "cases.",
            ),
            (self.tables, "Change a yellow value, and the Rating sheet follows."),
        ):
            self.put(sheet, 0, 0, model.name, "title")
            self.put(sheet, 1, 0, f"{description}. Written by Leafwise {VERSION}.", "note")
            self.put(sheet, 2, 0, note, "note")
            sheet.hide_gridlines(2)
            sheet.fit_to_pages(1, 0)  # one page wide

    def write_groups(self, members: list[tuple[str, str, str]]) -> None:
        sheet = self._book.add_worksheet("Groups")
        sheet.set_column(0, 2, 32)
        sheet.freeze_panes(1, 0)
        for row, line in enumerate([("Predictor", "Group", "Member"), *members]):
            for at, text in enumerate(line):
                self.put(sheet, row, at, text, "" if row else "heading")

    def write_inputs(self, model: Model, program: Program, cases: Table) -> None:
        for at, each in enumerate(program.inputs):
            self.put(self.rating, HEADER_ROW, at, each.column, "right heading")
            look = Kind.CATEGORY if each.kind is Kind.TEXT else each.kind
            for row in range(cases.row_count):
                self.put(
                    self.rating, HEADER_ROW + 1 + row, at, _cell(cases[each.column], row), look
                )
            if levels := model.inputs[each.column].levels:
                choice = {
                    "validate": "list",
                    "source": f"={self.listed(levels)}",
                    "error_type": "warning",
                }
                self.rating.data_validation(
                    HEADER_ROW + 1, at, HEADER_ROW + cases.row_count, at, choice
                )

    def write_formulas(self, at: int, title: str, formula: str, look: str, results: Column) -> None:
        if len(formula) + 7 * formula.count(_THIS_ROW) >= _LONGEST_FORMULA or at >= _MOST_COLUMNS:
            raise InputError(f"The formula for {quoted(title)} is more than Excel can hold.")
        self.put(self.rating, HEADER_ROW, at, title, "right heading")
        for case, row in enumerate(range(HEADER_ROW + 1, HEADER_ROW + 1 + len(results))):
            result = _cell(results, case)
            stored = ("" if look == "result" else "#N/A") if result is None else result
            self.rating.write_formula(
                row, at, "=" + formula.replace(_THIS_ROW, str(row + 1)), self.looks[look], stored
            )


def has_rating_table(model: Model) -> bool:
    return all(family_of(each.kind).has_ratings for each in (model, *model.fitted.components))


def write_rating_table(model: Model, cases: Table, path: Path) -> None:
    """The Rating sheet has a row for each case: inputs, results, the terms, then the working."""
    from xlsxwriter.utility import xl_col_to_name

    if not has_rating_table(model):
        raise InputError(f"{model.name} has no rating table. Regressions have.")
    program, own = scoring(model, Style(as_relativities=True))
    program, effects = short_enough(program), [each.column for each in own.effects]
    # Protected View shows only the results that a file stores.
    values, inputs, outputs = values_of(program, cases), program.inputs, program.outputs
    order = [*dict.fromkeys([*effects, *(each.variable for each in inputs + program.assignments)])]
    places = {name: at for at, name in enumerate(order, len(inputs) + len(outputs))}
    cells = {name: xl_col_to_name(at) + _THIS_ROW for name, at in places.items()}
    with new_workbook(path, in_memory=True) as book:
        writer = _Writer(book, rating_volumes(model, program))
        formulas = Formulas(program, cells, writer.listed, writer.tabled)

        def write_working(name: str, title: str, formula: str) -> None:
            look = "factor" if name in effects else "working"
            writer.write_formulas(places[name], title, formula, look, values[name])

        writer.introduce(model, own.description)
        if members := list(group_members(model)):
            writer.write_groups(members)
        writer.write_inputs(model, program, cases)
        for at, (name, ref) in enumerate(outputs.items(), len(inputs)):
            writer.write_formulas(
                at, name, f'IFERROR({cells[ref.column]},"")', "result", values[ref.column]
            )
        for at, read in enumerate(inputs):
            formula = _reading(read, xl_col_to_name(at) + _THIS_ROW)
            write_working(read.variable, f"{read.column}, as read", formula)
        for each in program.assignments:
            write_working(each.variable, each.title, formulas.of(each.expression))
        first_working = len(inputs) + len(outputs) + len(set(effects))
        writer.rating.set_column(0, first_working - 1, 14)
        last, folded = max(first_working, *places.values()), {"level": 1, "hidden": True}
        writer.rating.set_column(first_working, last, 14, None, folded)
        writer.rating.freeze_panes(HEADER_ROW + 1, 0)
