"""Predictions for the raw rows of a new table."""

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import counted, listed, quoted, suggestion
from analysis.data.table import MISSING_CODE, Column, Kind, Table
from analysis.models.protocol import Model
from analysis.prepare.conversion import as_number
from analysis.prepare.encoding import encode
from analysis.prepare.recipe import trace_back, unseen_levels

FLAG_COLUMN = "flag"


def _require_inputs(model: Model, raw: Table) -> None:
    absent = [name for name in model.inputs if name not in raw]
    if absent:
        hint = suggestion(absent[0], set(raw.names) - set(model.inputs))
        raise InputError(
            f"{model.name} needs the {'column' if len(absent) == 1 else 'columns'} "
            f"{listed([quoted(name) for name in absent], 20)}, which the table lacks.{hint}"
        )


def _flag_column(flags: dict[str, np.ndarray]) -> Column:
    marked = np.flatnonzero(np.logical_or.reduce(list(flags.values())))
    pattern_of = np.zeros(len(marked), np.intp)
    for rows in flags.values():  # sorting whole rows of marks would hold the GIL
        pattern_of = np.unique(2 * pattern_of + rows[marked], return_inverse=True)[1]
    examples = marked[np.unique(pattern_of, return_index=True)[1]]
    texts = ("; ".join(text for text, rows in flags.items() if rows[row]) for row in examples)
    codes = np.full(len(next(iter(flags.values()))), MISSING_CODE)
    codes[marked] = pattern_of
    return Column(FLAG_COLUMN, Kind.TEXT, codes.astype(np.int32), tuple(texts))


def score(model: Model, raw: Table) -> tuple[Table, list[str]]:
    """`prediction`, then `p_<class>`, then `flag` if a row needs one. Also a notice per flag."""
    _require_inputs(model, raw)
    table = model.prepared(raw)
    values = encode(model.predictors, table)
    predicted = model.predict(values)
    flags = unseen_levels(trace_back(model.recipe, model.scoring_columns)[0], raw)
    for predictor, encoded in zip(model.predictors, values, strict=True):
        flags |= predictor.unusable(table[predictor.name], encoded)
        if predictor.span is not None:
            outside = (encoded < predictor.span[0]) | (encoded > predictor.span[1])
            flags[f"{predictor.name} outside the training range"] = outside
    if model.roles.exposure is not None:
        exposure = as_number(table[model.roles.exposure]).values
        valid = np.isfinite(exposure) & (exposure >= 0)
        predicted = predicted * np.where(valid, exposure, np.nan)
        flags[f"missing, negative or infinite {model.roles.exposure}, so no prediction"] = ~valid
    if classes := model.outcome.classes:
        decided = model.decide(predicted).astype(np.int32)
        columns = [Column("prediction", Kind.CATEGORY, decided, classes)]
        for code, label in enumerate(classes):
            columns.append(Column(f"p_{label}", Kind.NUMBER, predicted[:, code].copy()))
    else:
        columns = [Column("prediction", Kind.NUMBER, predicted)]
    flags = {text: rows for text, rows in flags.items() if rows.any()}
    if flags:
        columns.append(_flag_column(flags))
    notices = [f"{counted(int(rows.sum()), 'row')}: {text}." for text, rows in flags.items()]
    return Table(tuple(columns)), notices
