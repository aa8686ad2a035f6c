"""Picking the two models of a frequency × severity."""

from analysis.families.pricing.combining import is_frequency, is_severity_for, likely_products
from analysis.families.pricing.family import CLAIMS
from analysis.families.pricing.fitted import SIDES
from analysis.project.severity import likely_pairs
from gui.panes.models.draft import DraftView
from gui.widgets.basic import Picker, column, label
from gui.workbench import Workbench

KEYS = (*SIDES, CLAIMS.name)
Option = tuple[str, str, str]  # a value for each


class ProductEditor(DraftView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.kind = bench.kind
        self.made_of = Picker("Made of", self._choose, help_="The frequency, and the severity.")
        self.note = label(look="muted", wrap=True)
        self._options: dict[Option, str] = {}
        self.setLayout(column(label("Made of", "heading"), self.made_of, self.note))

    def _choose(self, at: int) -> None:
        self.store(**dict(zip(KEYS, list(self._options)[at], strict=True)))

    def _offered(self) -> dict[Option, str]:
        project = self.bench.project
        models, target = project.models[::-1], project.choices.target or ""
        others = [
            (f, s) for f in filter(is_frequency, models) for s in models if is_severity_for(s, f)
        ]
        likely = likely_products(project.models)
        made = {name for step in project.recipe for name in step.writes}
        counts = [
            name for amount, name in likely_pairs(project, target) if name and amount == target
        ]
        return (
            {(f.name, s.name, ""): f"{f.name} × {s.name}" for f, s in likely}
            | {
                ("", "", name): f"Two new GLMs, with the claims in {name}"
                for name in counts
                if name not in made
            }
            | {("", "", ""): "Two new GLMs, with one claim for each amount"}
            | {(f.name, s.name, ""): f"{f.name} × {s.name}" for f, s in others}
        )

    def refresh(self) -> None:
        project = self.bench.project
        if self.is_new("options", project.models, project.choices.target, project.prepared):
            self._options = self._offered()
        draft, options = self.bench.drafts.setdefault(self.kind, {}), list(self._options)
        chosen = tuple(draft.get(key) for key in KEYS)
        at = next((at for at, option in enumerate(options) if option == chosen), 0)
        draft.update(zip(KEYS, options[at], strict=True))
        self.made_of.offer(enumerate(self._options.values()), at)
        self.note.setText(
            "Both are taken as they stand, with their own predictors. The target is the total "
            "amount, with the frequency's exposure."
            if options[at][0]
            else "A Poisson GLM of the claims times a Gamma GLM of their average, on the ticked "
            "predictors. The target must be the total amount."
        )
