"""LightGBM's boosters, a round at a time."""

from typing import Any

import numpy as np

from analysis.core.progress import Progress
from analysis.core.settings import Values
from analysis.families.ensembles.boosted_trees import TreeConverter
from analysis.families.ensembles.boosting_loss import Loss
from analysis.families.ensembles.boosting_screening import MOST_UNSCREENED, promising_columns
from analysis.families.tree.fitted import level_counts
from analysis.models.monotone import directions
from analysis.models.training import TrainingData
from analysis.models.weighted_rows import HeldOut, distinct_rows, reweighted
from analysis.tree.nodes import Tree

_ROUNDS_PER_DUMP = 50


class BinnedRows:
    """Training rows and any held-out ones, as LightGBM takes them. Several runs may share them."""

    def __init__(
        self,
        data: TrainingData,
        held: HeldOut | None,
        loss: Loss,
        settings: Values,
        threads: int,
        progress: Progress,
    ) -> None:
        import lightgbm

        self.data, self.held, self.loss = data, held, loss
        self.rows, target = distinct_rows(data)
        self.values, self.level_counts = data.values(self.rows), level_counts(data.predictors)
        self.target = target = loss.view(target)
        self.start, self.unit = loss.start(target)
        self.few = max(len(self.rows) // 10, 1)
        self.quiet: dict[str, Any] = {"verbosity": -1, "num_threads": threads}
        self.parameters: dict[str, Any] = self.quiet | {
            "max_bin": settings["bins"],
            "min_data_in_bin": min(3, self.few),
            "seed": data.seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
        }
        self.is_used = np.ones(len(self.values), bool)
        if settings["screen"] and len(self.values) > MOST_UNSCREENED:
            setup = (self.values, self.level_counts, target, bool(loss.class_count))
            self.is_used = promising_columns(*setup, progress)
            self.values[~self.is_used] = 0  # LightGBM passes over a constant
        self.training = lightgbm.Dataset(
            self.values.T,
            categorical_feature=np.flatnonzero(self.level_counts).tolist(),
            params=self.parameters,
            **loss.labels(target, self.start, self.unit),
        )
        self.training_reading, self.held_weight = loss.reading(target, self.unit), 0.0
        if held is not None:
            judged = loss.view(held.target)
            if data.correction is not None:
                judged = reweighted(judged, 1 / data.correction)
            self.held_weight = float(judged.weight.sum())
            labels = loss.labels(judged, self.start, self.unit)
            self.judged = self.training.create_valid(
                held.values.T, params=self.parameters, **labels
            )
            self.held_reading = loss.reading(judged, self.unit)

    def quieten_thread(self) -> None:
        """LightGBM's verbosity is per thread, and is set by reading parameters on that thread."""
        import lightgbm

        lightgbm.Dataset(np.zeros((1, 1)), params=self.quiet).construct()


class Run:
    """One booster, and its losses at the rounds where they were measured."""

    def __init__(self, binned: BinnedRows, settings: Values) -> None:
        """`settings` are as `sizes_to_try` gives them."""
        import lightgbm

        self.binned, self.settings, loss = binned, settings, binned.loss
        parameters = loss.parameters | binned.parameters
        parameters |= {
            "learning_rate": settings["learning_rate"],
            "num_leaves": settings["leaves"],
            "max_depth": settings["maxdepth"],
            "min_data_in_leaf": min(settings["minbucket"], binned.few),
            "min_data_per_group": min(settings["rows_per_group"], binned.few),
            "cat_smooth": settings["level_smoothing"],
            "bagging_fraction": max(settings["subsample"], min(2 / len(binned.rows), 1)),
            "bagging_freq": int(settings["subsample"] < 1),
            "feature_fraction": settings["colsample"],
            "feature_fraction_bynode": settings["colsample_split"],
            "lambda_l2": settings["l2"],
        }
        if loss.scale != "identity":
            # A Newton step divides by the hessian, which is next to nothing for a rare event.
            parameters["max_delta_step"] = settings["max_step"] / settings["learning_rate"]
        if any(signs := directions(binned.data, settings["monotone"])):
            parameters["monotone_constraints"] = signs
        self._booster = lightgbm.Booster(parameters, binned.training)
        if binned.held is not None:
            self._booster.add_valid(binned.judged, "held out")
        # After each number of rounds, how many of them found a split, and so made trees.
        self._grown = [0]
        self.training_losses: list[float] = []
        self.held_losses: list[float] = []

    @property
    def rounds(self) -> int:
        return len(self._grown) - 1

    def advance(self, rounds: int, progress: Progress) -> None:
        for _ in range(rounds):
            progress.check()
            self._booster.update()
            self._grown.append(self._booster.current_iteration())

    def measure_training(self) -> None:
        offset, factor = self.binned.training_reading
        self.training_losses.append((self._booster.eval_train()[0][2] - offset) * factor)

    def measure_held(self) -> None:
        offset, factor = self.binned.held_reading
        self.held_losses.append((self._booster.eval_valid()[0][2] - offset) * factor)

    def scores(self, values: np.ndarray, rounds: int) -> np.ndarray:
        """[row, score] after that many rounds, for classes."""
        added = self._booster.predict(
            values.T, num_iteration=self._grown[rounds], raw_score=True, **self.binned.quiet
        )
        return self.binned.start + np.reshape(added, (values.shape[1], -1))

    def trees(self, rounds: int, unit: float, progress: Progress) -> list[Tree]:
        """A few rounds at a time, since reading a long dump would stall the window."""
        converter = TreeConverter(self.binned.values, self.binned.level_counts, unit)
        trees, rounds = [], self._grown[rounds]
        for start in range(0, max(rounds, 1), _ROUNDS_PER_DUMP):
            progress.check()
            dump = self._booster.dump_model(min(_ROUNDS_PER_DUMP, rounds - start), start)
            trees += [converter.convert(each["tree_structure"]) for each in dump["tree_info"]]
        return trees
