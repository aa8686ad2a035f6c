"""The term builder: a list of the terms, and the controls for the selected one."""

import itertools
from functools import partial

from PySide6.QtWidgets import QFormLayout

from analysis.core.errors import InputError
from analysis.data.table import Column, Kind
from analysis.families.regression.formula import (
    EVERY,
    Formula,
    Product,
    Shape,
    Use,
    is_main_effect,
    parse_formula,
)
from analysis.families.regression.settings import TERMS
from gui.panes.models.draft import DraftView
from gui.panes.models.regression_editors.main_effect import OFFSET_TITLE, MainEffect, use_text
from gui.widgets.basic import STRETCH, Picker, column, label, line_edit, row, show_text, tool
from gui.widgets.grid import Grid, texts
from gui.workbench import Workbench

MOST_ROWS_SHOWN = 6
EVERY_OTHER = ""


class TermBuilder(DraftView):
    """It writes the `terms` and `offset` settings, and holds nothing else but the selection."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._formula, self._rows, self._chosen = Formula(), list[Product](), tuple[str, ...]()
        self._predictors: dict[str, Column] = {}
        self.grid = Grid(self.state, "Terms", stretch=1)
        self.grid.row_chosen.connect(self._choose)
        self.main_effect = MainEffect(bench, self._set_main_effect)
        self.partner = Picker(
            "Interact with",
            self._interact,
            help_="Let the selected term's effect depend on another predictor",
        )
        self.partner.setPlaceholderText("Choose a predictor")
        self.remove = tool("Remove", self._remove, "Remove the selected interaction")
        reset = tool(
            "Reset",
            partial(self.store, terms=EVERY, offset=""),
            "One plain main effect for each predictor",
        )
        self.text = line_edit("Terms as a formula", TERMS.help)
        self.fault = label(look="warning", wrap=True)
        self.text.textEdited.connect(lambda text: self.store(terms=text))
        self._form: QFormLayout = self.main_effect.form
        self._form.addRow(label("Interact with"), self.partner)
        self._form.addRow(label("Formula"), self.text)
        heading = row(label("Terms", "heading"), STRETCH, self.remove, reset)
        self.setLayout(column(heading, self.grid, self._form, self.fault, gap=4))

    @property
    def _product(self) -> Product | None:
        """The selected term, or else the first."""
        return min(self._rows, key=lambda each: _key(each) != self._chosen, default=None)

    def _choose(self, at: int) -> None:
        self._chosen = _key(self._rows[at])
        self.refresh()

    def _set_main_effect(self, use: Use, is_offset: bool) -> None:
        offset = self.settings["offset"]
        offset = use.column if is_offset else "" if offset == use.column else offset
        self.store(terms=self._formula.with_main_effect(use).text, offset=offset)

    def _partners(self, product: Product) -> list[str]:
        taken = {self.settings["offset"], *(use.column for use in product)}
        return [name for name in self._predictors if name not in taken]

    def _interact(self, partner: str) -> None:
        """With the smaller interactions that the new one contains, as `*` does in R."""
        if product := self._product:
            names = [use.column for use in product]
            groups = [
                (*some, other)
                for other in (self._partners(product) if partner == EVERY_OTHER else [partner])
                for size in range(1, len(names) + 1)
                for some in itertools.combinations(names, size)
            ]
            self.store(terms=self._formula.with_interactions(groups).text)

    def _remove(self) -> None:
        if product := self._product:
            self.store(terms=self._formula.without([product]).text)

    def _read(self) -> None:
        """While the text is not a formula, the list keeps the last one that was."""
        project, text = self.bench.project, str(self.settings["terms"])
        if text != self.text.text():
            self.text.setText(text)
            self.text.setCursorPosition(0)
        try:
            self._formula = parse_formula(text)
        except InputError as error:
            show_text(self.fault, str(error))
        else:
            self.fault.hide()
        names = project.roles().predictors if project.choices.target else ()
        self._predictors = {name: project.table[name] for name in names}
        offset = self._predictors.get(self.settings["offset"])
        if self.settings["offset"] and (offset is None or offset.kind is not Kind.NUMBER):
            self.bench.drafts[self.bench.kind]["offset"] = ""

    def _list(self) -> None:
        formula, offset, degree = self._formula, self.settings["offset"], "degree" in self.settings
        mains = [(formula.main_effect(name),) for name in self._predictors]
        self._rows = rows = mains + [
            each for each in formula.interactions if all(u.column in self._predictors for u in each)
        ]

        def how(product: Product) -> str:
            if not is_main_effect(product):
                return "Interaction" if len(product) > 1 else "A flag"
            name = product[0].column
            if name == offset:
                return OFFSET_TITLE
            return use_text(product[0], self._predictors[name], degree)

        def title(product: Product) -> str:
            flags = () if is_main_effect(product) else (Shape.LEVELS, Shape.RANGE, Shape.MISSING)
            return " × ".join(use.text if use.shape in flags else use.column for use in product)

        fields = [texts("Term", [*map(title, rows)]), texts("Enters as", [*map(how, rows)])]
        self.grid.fill(fields, len(rows))
        self.grid.fit_height(MOST_ROWS_SHOWN)
        self.grid.choose(rows.index(self._product) if self._product else None)

    def refresh(self) -> None:
        if "terms" not in self.settings:  # the form is about to show another kind of model
            return
        self._read()
        if self.is_new("rows", self._formula, self._predictors, self.settings["offset"]):
            self._list()
        product = self._product or ()
        is_offset = [use.column for use in product] == [self.settings["offset"]]
        if is_main_effect(product):
            column_ = self._predictors[product[0].column]
            self.main_effect.show_use(product[0], column_, is_offset, "degree" in self.settings)
        else:
            self.main_effect.show_only()
        partners = [(name, name) for name in self._partners(product)]
        every = [(EVERY_OTHER, "Every other predictor")] if len(partners) > 1 else []
        self.partner.offer([*partners, *every], None)
        self.partner.setEnabled(bool(product and partners) and not is_offset)
        self.remove.setEnabled(bool(product) and not is_main_effect(product))


def _key(product: Product) -> tuple[str, ...]:
    """Stays the same when a main effect changes its shape."""
    return (product[0].column,) if len(product) == 1 else tuple(use.text for use in product)
