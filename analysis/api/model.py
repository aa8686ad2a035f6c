"""A fitted model, as a program sees it."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, Unpack

import pandas as pd

from analysis.api.arguments import column_names, label, typed
from analysis.api.notices import DoubtWarning, warn
from analysis.api.tables import Data, Opened, Options, as_frame, opened, read_options
from analysis.core.errors import InputError
from analysis.core.notices import Notice
from analysis.core.progress import Progress
from analysis.core.settings import Value
from analysis.core.wording import counted
from analysis.data.reading.frames import column_name
from analysis.evaluate import refitting
from analysis.evaluate.assessment import figures
from analysis.evaluate.scoreboard import all_results
from analysis.models import protocol
from analysis.models.hand_edits import Edit
from analysis.models.registry import family_of
from analysis.models.scoring import FLAG_COLUMN, BlankColumnsError, score
from analysis.prepare.partition import Part
from analysis.project import edits

if TYPE_CHECKING:
    from analysis.api.project import Project


def settings(kind: str) -> pd.DataFrame:
    """The settings that `Project.fit` takes for that kind of model."""
    rows = [(each.name, each.default, each.label, each.help) for each in family_of(kind).settings]
    return pd.DataFrame(rows, columns=["setting", "default", "label", "help"]).set_index("setting")


def _as_pandas(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return pd.DataFrame(value).fillna(math.nan).infer_objects()
    return pd.Series(value, name=name) if isinstance(value, Mapping) else value


class Model:
    """One of a project's models. Get it from `Project.fit`, or as `project[name]`."""

    __slots__ = ("_name", "_project")

    def __init__(self, project: "Project", name: str) -> None:
        self._project, self._name = project, name

    @property
    def _model(self) -> protocol.Model:
        return self._project._state.model(self._name)

    def __repr__(self) -> str:
        model = self._model
        facts = [
            counted(len(model.rows), "training row"),
            counted(len(self.predictors), "predictor"),
        ]
        if model.fitted.size_name:
            facts.append(f"{model.fitted.size_name}={model.fitted.size:g}")
        if model.outcome.binary:
            facts.append(f"event={self.event!r}")
        return f"<Model {self.name!r} of {self.target!r}: {', '.join(facts)}>"

    @property
    def name(self) -> str:
        return self._name

    @property
    def kind(self) -> str:
        return self._model.kind

    @property
    def target(self) -> str:
        return self._model.roles.target

    @property
    def predictors(self) -> list[str]:
        return list(self._model.roles.predictors)

    @property
    def settings(self) -> dict[str, Value]:
        return dict(self._model.settings)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self._model.notices

    @property
    def event(self) -> str | None:
        """Of two classes, the one that is flagged."""
        model = self._model
        return model.outcome.classes[model.event] if model.outcome.binary else None

    @property
    def cutoff(self) -> float | None:
        """The event is predicted from this probability on."""
        return self._model.cutoff if self._model.outcome.binary else None

    @cutoff.setter
    def cutoff(self, cutoff: float) -> None:
        if not self._model.outcome.binary:
            raise InputError(f"{self.name} has no cutoff, since it does not predict two classes.")
        if not 0 <= cutoff <= 2:  # the rules of the window give up to 2 to flag no row
            raise InputError(f"A cutoff is a probability, such as 0.3, and not {cutoff!r}.")
        self._project._state = edits.set_cutoff(self._project._state, self.name, float(cutoff))

    @property
    def parts(self) -> pd.Series:
        """For each row of its table: Train, Validation, Test or Unused."""
        labels = pd.Categorical.from_codes(self._model.parts, pd.Index([x.label for x in Part]))
        return pd.Series(labels, self._index, name="part")

    @property
    def _index(self) -> pd.Index | None:
        return self._project._index if self._model.source is self._project._state.source else None

    def predict(
        self,
        data: Data | None = None,
        *,
        map_levels: Mapping[Any, Mapping[Any, Any]] | None = None,
        allow_blank: Iterable[Hashable] = (),
        leaf: bool = False,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """`prediction`, `p_<class>` and `flag` for raw rows: by default, those of its own table.

        `map_levels` gives, by column, the known level to take for a new one. `allow_blank` names
        the columns that may be blank in every row. `leaf` adds a tree's leaf, with any segment and
        action. The rest are the options of `read`.
        """
        model, asked = self._model, read_options(options)
        if data is None:
            rows = Opened("", model.data, asked, self._index)
        else:
            rows = opened(data, replace(asked, expected=model.inputs))
        warn(rows.notices)
        warn(rows.doubts, DoubtWarning)
        levels = {
            column_name(name): {label(new): label(known) for new, known in pairs.items()}
            for name, pairs in (map_levels or {}).items()
        }
        try:
            added, notices = score(model, rows.table, levels, column_names(allow_blank), leaf)
        except BlankColumnsError as error:
            raise InputError(f"{error} To go on, pass allow_blank={error.columns}.") from None
        warn(notices)
        frame = as_frame(added, rows.index)
        if FLAG_COLUMN not in frame:
            frame[FLAG_COLUMN] = pd.Series(index=frame.index, dtype="str")
        if (classes := self._plain_classes()) is not None:
            frame["prediction"] = classes.to_numpy()[added["prediction"].values]
        return frame

    def _plain_classes(self) -> pd.Series | None:
        """Classes that were truths or numbers, so that predictions compare with the target."""
        classes = pd.Series(self._model.outcome.classes, dtype="str")
        if sorted(classes.str.lower()) == ["false", "true"]:
            return classes.str.lower() == "true"
        numbers = pd.to_numeric(classes, errors="coerce")
        return numbers if len(classes) and classes.tolist() == list(map(label, numbers)) else None

    def figures(self) -> pd.DataFrame:
        """How well it does on each part of the rows. A forest's training figures are out-of-bag."""
        model = self._model
        _ = model.data  # which says so if it is lost
        results = all_results(model, self._project._state.measure(model).power)
        found = {part: figures(model, result) for part, result in results.items()}
        return pd.DataFrame.from_dict(found, orient="index").rename_axis("part")

    def report(self) -> dict[str, Any]:
        """What its kind has to show, such as `coefficients`, `cp_table` or `importance`."""
        found = self._model.fitted.report(self._model.predictors)
        return {name: _as_pandas(name, value) for name, value in found.items()}

    def resize(self, **size: float) -> Self:
        """Prune a tree to at most `leaves=`, or move an elastic net to the nearest `lambda_=`."""
        fitted = self._model.fitted
        if not fitted.size_name:
            raise InputError(f"{self.name} has no smaller versions. Fit it with other settings.")
        if [name.removesuffix("_") for name in size] != [fitted.size_name]:
            raise InputError(f"{self.name} is resized by its {fitted.size_name} alone.")
        (value,) = size.values()
        if not (isinstance(value, Real) and 0 <= value < math.inf):
            raise InputError(f"The {fitted.size_name} must be a number from 0 up, not {value!r}.")
        state = self._project._state
        self._project._state = edits.set_fitted(state, self.name, fitted.resized(value))
        return self

    def edit(self, *changes: Edit) -> Self:
        """Set or regroup factors of a GLM, an additive model or a scorecard, in that order."""
        model = refitting.with_edits(self._model, list(map(typed, changes)), Progress())
        self._project._state = edits.put_model(self._project._state, model)
        return self

    def label(
        self,
        node: int,
        name: str | None = None,
        *,
        segment: str | None = None,
        action: str | None = None,
        note: str | None = None,
    ) -> Self:
        """Write on a tree's node of that number. What is not given stays as it is."""
        given = {"name": name, "segment": segment, "action": action, "note": note}
        texts = {key: str(text).strip() for key, text in given.items() if text is not None}
        fitted = refitting.splitting_of(self._model).label(self._model, node, texts)
        self._project._state = edits.set_labels(self._project._state, self.name, fitted)
        return self

    def cross_validate(self) -> pd.DataFrame:
        """Its figures, which from now on have a row for cross-validation."""
        if not refitting.has_folds(self._model):
            raise InputError(f"No fold can repeat how {self.name} was made. Use its test figures.")
        model = refitting.with_out_of_fold(self._model, Progress())
        self._project._state = edits.put_model(self._project._state, model)
        return self.figures()

    def refit_on_all_rows(self, name: str | None = None) -> "Model":
        """A new model with this one's settings and size, for which no row is held out."""
        final = refitting.refit_on_all_rows(self._model, self._model.data, Progress())
        warn(final.notices)
        return self._project._keep(edits.add_models(self._project._state, [final]), name)
