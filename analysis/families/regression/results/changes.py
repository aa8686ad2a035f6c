"""Two versions' coefficients, side by side."""

import math
from typing import NamedTuple

from analysis.families.regression.fitted import FittedGlm, FittedNet
from analysis.families.regression.results.coefficients import (
    BASE,
    Coefficient,
    coefficient_table,
    linear,
)
from analysis.models.protocol import Model


class CoefficientChange(NamedTuple):
    label: str
    before: float  # NaN where a model has no such coefficient
    after: float
    standard_error: float  # of the new one


def have_like_coefficients(old: Model, new: Model) -> bool:
    if not all(isinstance(each.fitted, FittedGlm | FittedNet) for each in (old, new)):
        return False
    one, other = linear(old).form, linear(new).form
    return (one.link, one.modelled) == (other.link, other.modelled)


def _on_bases_of(new: list[Coefficient], old: list[Coefficient]) -> dict[tuple[int, str], float]:
    """The old estimates. Another table may have another commonest level, and so another base."""
    found = {(x.equation, x.label): x.estimate if x.has_value else math.nan for x in old}
    bases = {(x.equation, x.label) for x in old if x.note == BASE}
    for base in (x for x in new if x.note == BASE and (x.equation, x.label) not in bases):
        shift = found.get((base.equation, base.label), math.nan)
        rows = [x for x in old if x.equation == base.equation]
        own = next(
            (x.term for x in rows if x.term and base.term and x.term.label == base.term.label), None
        )
        if own is None:
            continue
        at = own.bases[0].predictor
        pairs = [x.term for x in rows if x.term and x.term is not own]
        pairs = [term for term in pairs if any(each.predictor == at for each in term.bases)]
        tied = {each.predictor for term in pairs for each in term.bases}
        for row in rows:
            key = row.equation, row.label
            if row.term is None or row.term is own:
                found[key] += math.nan if pairs else -shift if row.term else shift
            elif tied.intersection(each.predictor for each in row.term.bases):
                found[key] = math.nan  # an interaction has made it mean something else
    return found


def coefficient_changes(old: Model, new: Model) -> list[CoefficientChange]:
    """On the new model's base levels. Those that only the old one has come last."""
    earlier, rows = coefficient_table(old), coefficient_table(new)
    before, several = _on_bases_of(rows, earlier), len(linear(new).form.coefficients) > 1
    now = {(x.equation, x.label): x for x in rows}
    found = []
    for key, row in (now | {(x.equation, x.label): x for x in earlier} | now).items():
        after = row.estimate if key in now and row.has_value else math.nan
        label = f"{row.modelled}: {row.label}" if several else row.label
        error = row.standard_error if key in now else math.nan
        found.append(CoefficientChange(label, before.get(key, math.nan), after, error))
    return found
