"""How a linear form's scores change when some columns are shuffled. Only their terms do."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from analysis.families.regression.form import LinearForm
from analysis.families.regression.terms import spans
from analysis.models.protocol import Shuffling


def linear_shuffling(form: LinearForm, values: np.ndarray) -> Shuffling:
    all_spans, terms_of = spans(form.terms), defaultdict[int, set[int]](set)
    for at, term in enumerate(form.terms):
        for basis in term.bases:
            terms_of[basis.predictor].add(at)
    with np.errstate(over="ignore", invalid="ignore"):
        intact = form.linear_predictor(values)

    def changes(columns: list[int], orders: np.ndarray) -> np.ndarray:
        chosen = sorted({at for column in columns for at in terms_of.get(column, ())})
        part = replace(
            form,
            terms=tuple(form.terms[at] for at in chosen),
            coefficients=form.coefficients[:, [0, *(k for at in chosen for k in all_spans[at])]],
            offset=form.offset if form.offset in columns else None,
            tables=tuple(each for each in form.tables if not set(each.key).isdisjoint(columns)),
        )
        read = [basis.predictor for term in part.terms for basis in term.bases]
        read += [*columns, *(at for each in part.tables for at in each.key)]
        own = np.empty_like(values)  # the other predictors are neither copied nor read
        own[read] = values[read]
        before, found = part.linear_predictor(own), []
        for order in orders:
            own[columns] = values[columns][:, order]
            found.append(form.scores(part.linear_predictor(own) - before))
        return np.array(found)

    return Shuffling(form.scores(intact), changes, form.from_scores)
