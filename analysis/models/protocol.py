"""What a family of models provides, and what a fitted model is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from analysis.core.document import Block
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Setting, Value, Values
from analysis.data.roles import Roles
from analysis.data.table import Column, ColumnType, Table
from analysis.metrics.cutoffs import Costs
from analysis.models.hand_edits import Edit
from analysis.models.program import Predictions, Program, Style
from analysis.models.training import Outcome, Task, TrainingData
from analysis.prepare.encoding import Predictor, encode
from analysis.prepare.expression import Ref
from analysis.prepare.partition import Part, Partition
from analysis.prepare.recipe import Recipe, apply_recipe, trace_back
from analysis.tree.labels import Label
from analysis.tree.profile import Division

EVENT_SETTING = "event"  # a family that declares it is told which of two classes is the event
Predict = Callable[[np.ndarray], np.ndarray]
# From rows' values, how far either way an interval reaches: for a row, and for its mean.
Margins = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
Splits = list[tuple[int, Division]]  # each by its node's number, parents first


class Decomposition(NamedTuple):
    """A case's scores, which are the sum of a base and of each predictor's Shapley value."""

    scores: np.ndarray
    parts: np.ndarray  # [predictor, score]
    predict: Predict = lambda scores: scores  # from [row, score] to what Fitted.predict gives
    scale: str = ""  # the scores' name, unless they are the predictions


class Shuffling(NamedTuple):
    """Some rows' scores, and what shuffling predictors among those rows adds to them."""

    scores: np.ndarray  # [row, score]
    # From the predictors' places and [shuffle, row] orders, to [shuffle, row, score].
    changes: Callable[[list[int], np.ndarray], np.ndarray]
    predict: Predict  # from scores to what Fitted.predict gives


@dataclass(frozen=True, eq=False)
class Fitted:
    """What a family learns: plain arrays and numbers, which are saved field by field.

    It needs `tag`, `predict` and `check`. The rest have defaults that suit any model.
    """

    tag: ClassVar[str]  # its name in a project file
    interpolates: ClassVar[bool] = False  # it fits its own rows closely however well it generalises
    size_name: ClassVar[str] = ""  # of what `resized` takes, if it has nested smaller versions

    def predict(self, values: np.ndarray) -> np.ndarray:
        """From [predictor, row]: [row, class] probabilities, or a number per unit of exposure."""
        raise NotImplementedError

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        """Raise ValueError if arrays from a file do not fit together."""
        raise NotImplementedError

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        """The family's own fields in the command line's JSON."""
        return {}

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The predicted class among three or more. With two, the cutoff decides."""
        return probabilities.argmax(axis=1)

    def default_cutoff(self, event: int) -> float:
        return 0.5

    @property
    def event(self) -> int | None:
        """Of two classes, the one that it is written for, if it is for one."""
        return None

    def for_event(self, event: int) -> Self:
        return self

    def corrected(self, correction: np.ndarray) -> "Fitted | None":
        """Itself with resampling undone in its own figures. By default Model.predict does it.

        That default is the prior-odds formula, which is right only for a model that took on the
        resampled shares. A family that calibrates its own probabilities returns itself.
        """
        return None

    @property
    def deviance_power(self) -> float | None:
        """The Tweedie power of the deviance that it minimises, if that is not squared error."""
        return None

    @property
    def out_of_bag(self) -> np.ndarray | None:
        """Predictions for Fit.rows by members that did not see them; NaN where all did."""
        return None

    def shuffling(self, values: np.ndarray, positions: np.ndarray | None) -> Shuffling | None:
        """For those rows, if it knows a quicker way than to predict them anew.

        A model with out-of-bag figures must. It gets the rows' places in Fit.rows, or −1 if new,
        and predicts each by the members that did not see it.
        """
        return None

    @property
    def size(self) -> float:
        raise NotImplementedError

    def resized(self, size: float) -> "Fitted":
        raise NotImplementedError

    def chosen_settings(self) -> dict[str, Value]:
        """Settings that repeat what was chosen in or after this fit, without choosing again."""
        return {}

    def is_chosen_by(self, settings: Values) -> bool:
        """Whether it is still as those settings chose it, and not dragged to another size."""
        return True

    @property
    def by_hand(self) -> bool:
        """Whether the user has shaped it, which no fold can repeat."""
        return False

    @property
    def edits(self) -> tuple[Edit, ...]:
        """Of its factors, in order. A refit repeats them."""
        return ()

    @property
    def automatic(self) -> "Fitted":
        """As it was before those."""
        return self

    def own_columns(self, predictors: tuple[Predictor, ...], values: np.ndarray) -> list[Column]:
        """What a scored file gets beside the prediction."""
        return []

    @property
    def keeps_splits(self) -> bool:
        """Whether a refit must repeat its splits, since the user has made or named them."""
        return False

    @property
    def components(self) -> tuple["Model", ...]:
        """The fitted models that it holds as they stood. It is refitted by refitting those."""
        return ()

    def leaf_columns(self, values: np.ndarray) -> list[Column]:
        """Where each row ends, for a scored file."""
        return []

    def leaf_rules(self, predictors: tuple[Predictor, ...]) -> Mapping[str, str]:
        """By a leaf's name in those columns, the way to it in words."""
        return {}

    @property
    def cells(self) -> "Cells | None":
        return None

    def margin(self, values: np.ndarray) -> np.ndarray | None:
        """Of two classes: above 0 on the second's side, with the margin's edges at ±1."""
        return None

    def gains(self, column_count: int) -> np.ndarray | None:
        """Per predictor, the impurity that its splits remove."""
        return None

    def reads(self, column_count: int) -> np.ndarray:
        """Per predictor, False if no prediction can depend on it."""
        return np.ones(column_count, bool)

    def decompose(
        self, background: np.ndarray, case: np.ndarray, progress: Progress
    ) -> Decomposition | None:
        """Exact Shapley values against those rows. Otherwise they are enumerated or sampled."""
        return None


class Cells(NamedTuple):
    """Of a model that gives all rows in a cell one prediction. Resizing moves no row."""

    owner: object  # what all its sizes share
    of_rows: Predict
    predictions: np.ndarray  # per cell


@dataclass(frozen=True)
class Fit:
    fitted: Fitted
    rows: np.ndarray  # of TrainingData.rows, those that it used
    notices: tuple[Notice, ...] = ()


class Splitting(NamedTuple):
    """How a model is built by hand, one split at a time."""

    bare: Values  # the settings of a fit with no split
    splits_of: Callable[["Model"], Splits]
    cleared: Callable[["Model", "Model"], "Model"]  # no split; the second's limits and labels
    split: Callable[["Model", Table, int, Division, Progress], "Model"]
    labels_of: Callable[["Model"], list[Label]]
    label: Callable[["Model", int, Mapping[str, str]], Fitted]  # a node, by the Label's fields


class Editing(NamedTuple):
    """How a model's factors are changed by hand."""

    fitted_type: type[Fitted]  # of what results
    apply: Callable[["Model", Sequence[Edit], Progress], Fitted]  # after those that it has


class Combining(NamedTuple):
    """How a model is made of `Fitted.components`."""

    combine: Callable[[Sequence["Model"]], "Model"]
    cross_validate: Callable[["Model", Table, Progress], np.ndarray]


class Variant(NamedTuple):
    """Some settings under a name of their own, as the window offers them."""

    title: str
    short_title: str
    summary: str
    settings: Values


@dataclass(frozen=True)
class Family:
    kind: str
    title: str
    short_title: str  # models are named after it: "Tree 1"
    summary: str
    settings: tuple[Setting, ...]
    fit: Callable[[TrainingData, Values, Progress], Fit]
    fitted_type: type[Fitted]
    uses_predictors: bool = True
    task: Callable[[Values], Task] = lambda _settings: Task.AUTO
    suits: Callable[[Outcome], bool] = lambda _outcome: True
    split_obstacle: Callable[[Partition], str] = lambda _split: ""  # why it needs another split
    variants: tuple[Variant, ...] = ()  # the last one stands for any other settings
    pane: str = "evaluate"  # where a new fit is best seen
    # Compiles its kernels and loads its libraries, before anyone waits for them.
    warm_up: Callable[[Progress], None] = lambda _progress: None
    # The columns that the settings name, each with the levels named, which are never pooled.
    named_levels: Callable[[Values], Mapping[str, frozenset[str]]] = lambda _settings: {}
    # False if the settings hold choices that were made from the target, by hand.
    repeats_in_folds: Callable[[Values], bool] = lambda _settings: True
    # Predictions for the project's own rows, if those may use more than a new row brings.
    backtest: Callable[["Model", Table], np.ndarray] | None = None
    # What works them out for a level, if that model has any. Otherwise intervals are conformal.
    exact_margins: Callable[["Model"], Callable[[float, Progress], Margins] | None] = lambda _: None
    splitting: Splitting | None = None
    editing: Editing | None = None
    combining: Combining | None = None
    code: Callable[[Program, "Model", Sequence[Ref], Style], Predictions] | None = None
    has_ratings: bool = False  # its code looks up tables, and so makes a rating workbook
    report: Callable[["Model"], Iterator[Block]] | None = None
    # Brings the JSON of a model in a project of format 1 up to date.
    from_format_1: Callable[[dict[str, Any]], None] = lambda _model: None

    @property
    def fitted_types(self) -> tuple[type[Fitted], ...]:
        return (self.fitted_type, *([self.editing.fitted_type] if self.editing else []))


def correct(probabilities: np.ndarray, correction: np.ndarray | None) -> np.ndarray:
    if correction is None:
        return probabilities
    scaled = probabilities * correction
    return scaled / scaled.sum(axis=-1, keepdims=True)


def on_true_scale(fitted: Fitted, data: TrainingData) -> tuple[Fitted, np.ndarray | None]:
    """What to predict with, and the correction that its probabilities still need."""
    corrected = None if data.correction is None else fitted.corrected(data.correction)
    return (fitted, data.correction) if corrected is None else (corrected, None)


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model with all it needs to score raw rows and to say how it was made."""

    name: str
    kind: str
    settings: Mapping[str, Value]
    roles: Roles
    recipe: Recipe  # just the steps that matter to it, with what they have learned
    partition: Partition
    parts: np.ndarray  # each project row's Part
    outcome: Outcome
    predictors: tuple[Predictor, ...]
    fitted: Fitted
    rows: np.ndarray  # those that it was fitted to
    notices: tuple[Notice, ...]
    fit_seconds: float
    event: int = 0  # of two classes, the one that is flagged
    cutoff: float = 0.5
    costs: Costs = field(default_factory=Costs)
    final: bool = False  # refitted on all rows, whatever the project's split
    inputs: Mapping[str, ColumnType] = field(default_factory=dict)  # the raw columns it reads
    correction: np.ndarray | None = None  # see TrainingData.correction
    out_of_fold: np.ndarray | None = None  # per training row, once cross-validated; NaN if none
    outdated: bool = False  # by a method that has changed since, so no fold would repeat it
    # The table that `parts` and `rows` number. None if a damaged project has lost it.
    source: Table | None = None

    @property
    def data(self) -> Table:
        """Its source, for whatever cannot do without."""
        if self.source is None:
            raise InputError(
                f"{self.name} was fitted to other data, which this project does not hold. It "
                "still scores files and exports as code. Refit it to see its figures."
            )
        return self.source

    @property
    def scoring_columns(self) -> tuple[str, ...]:
        exposure = () if self.roles.exposure is None else (self.roles.exposure,)
        return (*(predictor.name for predictor in self.predictors), *exposure)

    def prepared(self, raw: Table) -> Table:
        """The columns that scoring needs. The target need not be there."""
        return apply_recipe(trace_back(self.recipe, self.scoring_columns)[0], raw)

    def values(self, raw: Table) -> np.ndarray:
        return encode(self.predictors, self.prepared(raw))

    def predict(self, values: np.ndarray) -> np.ndarray:
        """As Fitted.predict, with any resampling undone."""
        return correct(self.fitted.predict(values), self.correction)

    def part_label(self, part: Part) -> str:
        bagged = part is Part.TRAIN and self.fitted.out_of_bag is not None
        return "Out-of-bag" if bagged else part.label

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        if not self.outcome.binary:
            return self.fitted.decide(probabilities)
        return np.where(probabilities[:, self.event] >= self.cutoff, self.event, 1 - self.event)
