"""The members of an ensemble, one at a time and side by side."""

from dataclasses import replace

import numpy as np

from analysis.core.progress import Progress
from analysis.data.table import Table
from analysis.evaluate.measures import measures
from analysis.explain.sampling import sample_of
from analysis.families.ensembles.boosting import FittedBoosting
from analysis.families.ensembles.combined import Combined
from analysis.families.ensembles.forest import FittedForest
from analysis.families.ensembles.tree_ensemble import TreeEnsemble
from analysis.families.tree.narration import Narrator
from analysis.models.protocol import Model, correct
from analysis.models.training import Outcome
from analysis.prepare.partition import Part


def member_narrator(model: Model, index: int) -> Narrator:
    """For that tree as a model of its own. An index past the last is the last."""
    ensemble = model.fitted
    assert isinstance(ensemble, TreeEnsemble)
    index, adds = min(index, ensemble.member_count - 1), isinstance(ensemble, FittedBoosting)
    fitted, rows, cutoff = ensemble.member(index), model.rows, 0.5
    if isinstance(ensemble, FittedForest):
        rows = rows[np.unpackbits(ensemble.in_bag[index], count=len(rows)) == 1]
        cutoff = model.cutoff
        if model.correction is not None:
            fitted = fitted.corrected(model.correction)
    member = replace(
        model,
        name=f"{model.name}, tree {index + 1}",
        outcome=Outcome() if adds else model.outcome,
        fitted=fitted,
        rows=rows,
        notices=(),
        cutoff=cutoff,
        correction=None,
        out_of_fold=None,
    )
    return Narrator(member, is_member=True, adds=adds)


def member_measures(
    model: Model, source: Table, part: Part, progress: Progress
) -> list[dict[str, float]]:
    """On that part's rows: each voting or stacked member by itself, and last the whole."""
    assert isinstance(model.fitted, Combined)
    sample, found = sample_of(model, source, part, source.row_count), []
    for member in model.fitted.members:
        progress.check()
        predicted = correct(member.predict(sample.values), model.correction)
        found.append(measures(model, predicted, sample.target))
    return [*found, measures(model, model.predict(sample.values), sample.target)]
