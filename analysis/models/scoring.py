"""Predictions for the raw rows of a new table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.wording import counted, listed, quoted, suggestion
from analysis.data.table import MISSING_CODE, Column, Kind, Table
from analysis.models.protocol import Model
from analysis.prepare.conversion import as_category, as_number, relabelled
from analysis.prepare.encoding import encode
from analysis.prepare.flags import UNSEEN_LEVEL, Flags
from analysis.prepare.recipe import trace_back, unseen_levels

FLAG_COLUMN = "flag"
_LONG_FILE = 10  # rows; in fewer, a blank column may be chance
_MOST_LEVELS_NAMED = 30

LevelMap = Mapping[str, Mapping[str, str]]  # by column: the trained level to take for a new one


@dataclass(frozen=True, kw_only=True)
class UnknownLevels(Notice):
    column: str
    counts: dict[str, int]  # rows, with the commonest level first
    known: tuple[str, ...]

    @classmethod
    def of(cls, column: str, counts: dict[str, int], known: tuple[str, ...]) -> "UnknownLevels":
        named = [f"{quoted(level)} ({counted(rows, 'row')})" for level, rows in counts.items()]
        text = f"The model does not know {listed(named, _MOST_LEVELS_NAMED)} in {quoted(column)}."
        return cls("unknown_levels", text, (column,), column=column, counts=counts, known=known)


class BlankColumnsError(InputError):
    """The caller adds the way to go on, which is to pass `columns` as `may_be_blank`."""

    def __init__(self, model: Model, columns: list[str]) -> None:
        names = listed([quoted(name) for name in columns], 20)
        super().__init__(
            f"{model.name} needs {names}, which {'is' if len(columns) == 1 else 'are'} blank in "
            "every row. No training row lacked a value there."
        )
        self.columns = columns


def require_inputs(model: Model, raw: Table) -> None:
    absent = [name for name in model.inputs if name not in raw]
    if absent:
        hint = suggestion(absent[0], set(raw.names) - set(model.inputs))
        raise InputError(
            f"{model.name} needs the {'column' if len(absent) == 1 else 'columns'} "
            f"{listed([quoted(name) for name in absent], 20)}, which the table lacks.{hint}"
        )


def _flag_column(flags: Flags) -> Column:
    marked = np.flatnonzero(np.logical_or.reduce(list(flags.values())))
    pattern_of = np.zeros(len(marked), np.intp)
    for rows in flags.values():  # sorting whole rows of marks would hold the GIL
        pattern_of = np.unique(2 * pattern_of + rows[marked], return_inverse=True)[1]
    examples = marked[np.unique(pattern_of, return_index=True)[1]]
    texts = ("; ".join(flag.text for flag, rows in flags.items() if rows[row]) for row in examples)
    codes = np.full(len(next(iter(flags.values()))), MISSING_CODE)
    codes[marked] = pattern_of
    return Column(FLAG_COLUMN, Kind.TEXT, codes.astype(np.int32), tuple(texts))


def _is_blank_by_fault(model: Model, raw: Table, name: str) -> bool:
    """Blank throughout, which chance would not do at the training file's rate of blanks."""
    share, rows = model.inputs[name].missing_share, raw.row_count
    return (
        share is not None and _LONG_FILE <= rows == raw[name].missing_count and share**rows < 1e-6
    )


def _blank_columns(model: Model, raw: Table) -> list[str]:
    """Those that are as good as absent: blank throughout, and never blank in training."""
    present = (name for name, type_ in model.inputs.items() if type_.missing_share == 0)
    return [name for name in present if _is_blank_by_fault(model, raw, name)]


def _known_levels(model: Model, name: str) -> tuple[str, ...]:
    """Codes that are numbers in the file have their levels in the predictor."""
    of_predictor = (each.levels for each in model.predictors if each.name == name)
    return model.inputs[name].levels or next(of_predictor, ())


def _mapped(model: Model, raw: Table, levels: LevelMap) -> Table:
    for name, labels in levels.items():
        if name not in model.inputs or model.inputs[name].kind is Kind.DATE:
            hint = suggestion(name, set(model.inputs) - {name})
            raise InputError(f"{model.name} reads no levels from a column {quoted(name)}.{hint}")
        known = _known_levels(model, name)
        for level in set(labels.values()) - set(known):
            hint = suggestion(level, known)
            raise InputError(f"{model.name} has no level {quoted(level)} in {quoted(name)}.{hint}")
        raw = raw.with_column(relabelled(raw[name], labels))
    return raw


def _unknown_levels(model: Model, raw: Table, flags: Flags) -> list[UnknownLevels]:
    """The flags name prepared columns. These are the file's own, where the user can act."""
    unseen = {flag: rows for flag, rows in flags.items() if flag.code == UNSEEN_LEVEL}
    found = []
    for name, type_ in model.inputs.items() if unseen else ():
        own = [rows for flag, rows in unseen.items() if flag.columns == (name,)]
        if not own and type_.kind is not Kind.CATEGORY:
            continue
        column = as_category(raw[name].take(np.logical_or.reduce(own or list(unseen.values()))))
        rows = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
        trained = set(() if own else type_.levels)  # a step may have renamed or joined the column
        commonest = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]
        pairs = ((column.levels[code], int(rows[code])) for code in commonest)
        if counts := {level: count for level, count in pairs if level not in trained}:
            known = tuple(level for level in _known_levels(model, name) if level not in counts)
            found.append(UnknownLevels.of(name, counts, known))
    return found


def unknown_levels(model: Model, raw: Table) -> list[UnknownLevels]:
    table = model.prepared(raw)
    return _unknown_levels(model, raw, _flags(model, raw, table, encode(model.predictors, table)))


def _flags(model: Model, raw: Table, table: Table, values: np.ndarray) -> Flags:
    flags = unseen_levels(trace_back(model.recipe, model.scoring_columns)[0], raw)
    for predictor, encoded in zip(model.predictors, values, strict=True):
        flags |= predictor.unusable(table[predictor.name], encoded)
        if predictor.span is not None:
            outside = (encoded < predictor.span[0]) | (encoded > predictor.span[1])
            text = f"{predictor.name} outside the training range"
            flags[Notice("outside_range", text, (predictor.name,))] = outside
    for name, type_ in model.inputs.items():
        surprising = type_.missing_share == 0 or _is_blank_by_fault(model, raw, name)
        if surprising and name != model.roles.exposure:
            text = f"missing {name}, unlike in training"
            flags[Notice("newly_missing", text, (name,))] = raw[name].missing
    return {flag: rows for flag, rows in flags.items() if rows.any()}


def score(
    model: Model,
    raw: Table,
    levels: LevelMap | None = None,
    may_be_blank: Collection[str] = (),
    with_leaf: bool = False,
) -> tuple[Table, list[Notice]]:
    """`prediction`, `p_<class>`, any leaf, and `flag` if a row needs one. A notice per flag too."""
    require_inputs(model, raw)
    if blank := [name for name in _blank_columns(model, raw) if name not in may_be_blank]:
        raise BlankColumnsError(model, blank)
    raw = _mapped(model, raw, levels or {})
    table = model.prepared(raw)
    values = encode(model.predictors, table)
    predicted, flags = model.predict(values), _flags(model, raw, table, values)
    if model.roles.exposure is not None:
        exposure = as_number(table[model.roles.exposure]).values
        valid = np.isfinite(exposure) & (exposure >= 0)
        predicted = predicted * np.where(valid, exposure, np.nan)
        text = f"missing, negative or infinite {model.roles.exposure}, so no prediction"
        flags[Notice("bad_exposure", text, (model.roles.exposure,))] = ~valid
    if classes := model.outcome.classes:
        decided = model.decide(predicted).astype(np.int32)
        columns = [Column("prediction", Kind.CATEGORY, decided, classes)]
        for code, label in enumerate(classes):
            columns.append(Column(f"p_{label}", Kind.NUMBER, predicted[:, code].copy()))
    else:
        columns = [Column("prediction", Kind.NUMBER, predicted)]
    columns += model.fitted.own_columns(model.predictors, values)
    if with_leaf:
        if not (of_leaves := model.fitted.leaf_columns(values)):
            raise InputError(f"{model.name} is not a tree, so a row has no leaf.")
        columns += of_leaves
    flags = {flag: rows for flag, rows in flags.items() if rows.any()}
    if flags:
        columns.append(_flag_column(flags))
    notices: list[Notice] = [*_unknown_levels(model, raw, flags)]
    for flag, rows in flags.items():
        count = int(rows.sum())
        text = f"{counted(count, 'row')}: {flag}."
        notices.append(replace(flag, text=text, figures={"rows": count}))
    return Table(tuple(columns)), notices
