"""What a step of a recipe is. Steps are frozen values, saved field by field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.data.table import Column, Table
from analysis.prepare.expression import Expression
from analysis.prepare.flags import Flags


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that a step may learn from. It must look at no row outside `rows`."""

    table: Table
    rows: np.ndarray  # the training rows; after over-sampling some repeat
    roles: Roles | None  # None while no target is chosen
    seed: int
    progress: Progress = field(default_factory=Progress)  # for a slow step to check


@dataclass(frozen=True)
class Step:
    tag: ClassVar[str]  # its name in a project file
    learns: ClassVar[bool] = False
    comes_last: ClassVar[bool] = False  # it works on the finished target and predictors

    @property
    def reads(self) -> tuple[str, ...]:
        return ()

    @property
    def sources(self) -> tuple[str, ...]:
        """Of those that it reads, the ones whose values are in what it writes."""
        return self.reads

    @property
    def shaped_by(self) -> str | None:
        """A column whose values chose what it does once and for all, which no fold can repeat."""
        return None

    @property
    def writes(self) -> tuple[str, ...]:
        """The columns that it adds or replaces. Their names never depend on the rows."""
        return ()

    @property
    def removes(self) -> tuple[str, ...]:
        return ()

    def check(self, table: Table, kept: np.ndarray) -> None:
        """Refuse to be added where it makes no sense. `kept` marks the rows that filters leave."""

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class ManyColumnsStep(Step):
    columns: tuple[str, ...]

    @property
    def reads(self) -> tuple[str, ...]:
        return self.columns


@dataclass(frozen=True)
class ColumnStep(Step):
    """Makes columns, with one value for every row. Scoring repeats it on new rows."""

    def learn(self, training: TrainingSet) -> Self:
        """A copy with what it has learned, in fields declared with `compare=False`.

        That way it still equals the step as the user gave it.
        """
        return self

    def make(self, table: Table) -> Sequence[Column]:
        """Those named in `writes`. A value that it cannot work out is missing, never an error."""
        raise NotImplementedError

    def expressions(self, table: Table) -> Mapping[str, Expression] | None:
        """What `make` does, per column, or None if it cannot be exported. It looks at no row."""
        return None

    def unseen(self, table: Table) -> Flags:
        """The rows with a level that is new to it and that it hides, by what to say of them."""
        return {}

    def findings(self) -> str:
        """What it has learned, in a sentence."""
        return ""


@dataclass(frozen=True)
class ModelStep(Step):
    """Changes what a model is fitted to. Scoring skips it, so scoring never drops a row."""

    only_for: str | None = field(default=None, kw_only=True)  # a target; None for every model


@dataclass(frozen=True)
class RowFilter(ModelStep):
    """Leaves rows out of every part."""

    def keeps(self, table: Table, kept: np.ndarray) -> np.ndarray:
        """A mask. `kept` marks the rows that earlier filters leave."""
        raise NotImplementedError


@dataclass(frozen=True)
class TrainingStep(ModelStep):
    """Drops or repeats training rows. Held-out rows stay as they are."""

    learns = True
    # True if it changes the classes' shares on purpose, so that probabilities need correcting.
    rebalances: ClassVar[bool] = False

    def choose_rows(self, training: TrainingSet) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True)
class PredictorStep(ModelStep):
    """Narrows down a model's predictors."""

    learns = True
    comes_last = True

    def choose_predictors(self, training: TrainingSet) -> tuple[str, ...]:
        """Of `training.roles.predictors`, which lists those that exist at this point."""
        raise NotImplementedError
