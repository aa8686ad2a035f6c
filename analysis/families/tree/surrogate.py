"""Any model explained by a small tree that is fitted to its predictions."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import Progress
from analysis.core.wording import counted, percent
from analysis.data.roles import Roles
from analysis.data.table import Column, Kind, Table
from analysis.evaluate.assessment import row_predictions, score_parts
from analysis.families.tree.fitted import tree_of
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import TreeStudy, study_tree
from analysis.metrics.errors import errors
from analysis.models.fitting import Request, fit_on, training_data
from analysis.models.protocol import Model
from analysis.models.training import Task
from analysis.prepare.partition import Part, Partition

LEAVES = 8
_SETTINGS = {"cp": 1e-5, "maxdepth": 10, "folds": 0, "prune": "none", "maxcompete": 4}


@dataclass(frozen=True, eq=False)
class Surrogate:
    """Its target is the model's probability of the event, its class among more, or its number."""

    of: Model
    study: TreeStudy

    def narrator(self, leaves: int) -> Narrator:
        own, outcome = self.study.model, self.of.outcome
        return Narrator(
            replace(own, fitted=tree_of(own).with_at_most(leaves)),
            event=outcome.classes[self.of.event] if outcome.binary else "",
            reading=self.study.reading,
        )

    def fidelity(self, leaves: int) -> tuple[Part, float | None, float | None]:
        """On held-out rows if there are any: R², and the share of rows given the same class.

        Of two classes, that is among the rows which either flags, or a rare event would flatter.
        """
        small, part = self.narrator(leaves).model, max(self.study.scored)
        rows = self.study.scored[part]
        own, (wanted, weight, _) = row_predictions(small, rows), rows.target
        if small.outcome.classes:
            return part, None, float(np.average(small.decide(own) == wanted, weights=weight))
        ours, theirs, agreement = own >= self.of.cutoff, wanted >= self.of.cutoff, None
        if self.of.outcome.binary and (either := weight[ours | theirs].sum()):
            agreement = float(weight[ours & theirs].sum() / either)
        return part, errors(wanted, own, weight).r2, agreement

    def caption(self, leaves: int) -> str:
        part, r2, agreement = self.fidelity(leaves)
        size = counted(self.narrator(leaves).fitted.tree.leaf_count, "leaf", "leaves")
        claims = []
        if r2 is not None:
            claims.append(f"accounts for {percent(max(r2, 0), 0)} of how they vary")
        if agreement is not None and self.of.outcome.binary:
            claims.append(f"agrees on {percent(agreement, 0)} of the rows that either flags")
        elif agreement is not None:
            claims.append(f"gives the same class in {percent(agreement, 0)} of cases")
        rows = "training" if part is Part.TRAIN else part.label.lower()
        return (
            f"A tree of {size} fitted to the predictions of {self.of.name}, not to what happened. "
            f"On the {rows} rows it {', and '.join(claims)}."
        )


def explain_as_tree(model: Model, progress: Progress) -> Surrogate:
    """A forest's training rows bring their out-of-bag predictions, free of memorised noise."""
    prepared, classes, size = model.prepared(model.data), model.outcome.classes, len(model.parts)
    predicted, weight = np.full(size, np.nan), np.zeros(size)
    for part in score_parts(model, model.data).values():
        own = row_predictions(model, part)
        if classes:
            own = own[:, model.event] if model.outcome.binary else model.decide(own)
        predicted[part.rows], weight[part.rows] = own, part.target.weight * part.target.exposure
    names = [each.name for each in model.predictors]
    per = f" per {model.roles.exposure}" if model.roles.exposure else ""
    name = f"{model.roles.target}{per} as {model.name} predicts it"
    target = Column(name, Kind.NUMBER, predicted)
    if len(classes) > 2:
        target = Column(
            name, Kind.CATEGORY, np.nan_to_num(predicted, nan=-1).astype(np.int32), classes
        )
    weights = Column(f"{name}: weight", Kind.NUMBER, weight)
    table = Table((*(prepared[each] for each in names), target, weights))
    task = Task.AUTO if target.coded else Task.NUMBER
    request = Request("tree", Roles(name, tuple(names), weights.name), _SETTINGS, task)
    data = training_data(
        table, (), Partition(seed=model.partition.seed, keeps_ties=False), request, model.parts
    )
    tree = fit_on(data, request.kind, request.settings, progress)
    tree = replace(tree, name=f"{model.name} as a tree", notices=())
    return Surrogate(model, study_tree(tree, table))
