"""The members of a voting or stacked model: their weights, and how each does alone."""

import math

from analysis.core.notices import in_words
from analysis.evaluate.glossary import METRICS
from analysis.explain.importance import largest_first
from analysis.families.ensembles.combined import Combined, FittedVoting
from analysis.families.ensembles.member_views import member_measures
from analysis.models.protocol import Model
from gui import theme
from gui.plots.ranking import RankingPlot
from gui.widgets.basic import column, label
from gui.widgets.grid import Grid, numbers, texts
from gui.widgets.view import Section
from gui.workbench import Workbench

VOTES = "A weight is the member's share of the vote."
STACKED = (
    "The weights were learned from the members' out-of-fold predictions. A weight of 0 means "
    "that the member adds nothing to the others."
)


class CombinedMembers(Section):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.title, self.notes = label(look="heading", wrap=True), label(look="muted", wrap=True)
        self.members = Grid(self.state, "Members", stretch=0)
        self.members.setSelectionMode(Grid.SelectionMode.NoSelection)
        self.plot = RankingPlot(self.state, "Weights of the members")
        self.setLayout(
            column(self.title, self.members, (self.plot, 1), self.notes, margin=theme.GAP)
        )

    def show_model(self, model: Model, fitted: Combined) -> None:
        scored = self.bench.scored(model)
        part, found = max(scored) if scored else None, None
        if part is not None:
            found = self.bench.derived(
                "members",
                model,
                (fitted, model.cutoff),
                lambda p: member_measures(model, model.data, part, p),
            )
        if not self.is_new("members", model, found):
            return
        names, weights = [each.name for each in fitted.members], fitted.member_weights
        about = VOTES if isinstance(fitted, FittedVoting) else STACKED
        self.title.setText(f"{model.name}: {len(names)} members")
        self.notes.setText(in_words([about, *model.notices]))
        fields = [
            texts("Model", [*names, f"Together: {model.name}"]),
            numbers("Weight", [*weights, math.nan], "{:.3f}".format, help=about),
        ]
        if found and part is not None:
            for name in found[0]:
                metric, values = METRICS[name], [each[name] for each in found]
                title = f"{part.label} {metric.title}"
                fields.append(numbers(title, values, metric.text, help=metric.help))
        self.members.fill(fields, len(names) + 1)
        self.members.fit_height()
        self.plot.show_ranking(*largest_first(zip(names, weights, strict=True)), "Weight")
