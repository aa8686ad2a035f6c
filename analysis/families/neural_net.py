"""A small neural network. scikit-learn trains it, and it is kept as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise
from typing import Any

import numpy as np

from analysis.core.notices import Notice
from analysis.core.one_thread import one_blas_thread
from analysis.core.progress import Progress
from analysis.core.settings import AUTOMATIC, Choice, Integer, Real, RealOrChoice, Value, Values
from analysis.core.wording import counted
from analysis.data.target import Target
from analysis.metrics.errors import softmax
from analysis.models.choosing import choosing_folds, summed_loss
from analysis.models.protocol import Family, Fit, Fitted, Predict
from analysis.models.scaling import Scaling, learn_scaling
from analysis.models.training import Outcome, TrainingData
from analysis.models.weighted_rows import distinct_rows
from analysis.prepare.encoding import Predictor

MOST_ROUNDS, PATIENCE = 300, 15
_ROUND_ROWS, _JUDGING_ROWS = 20_000, 20_000
_FURTHEST = 8.0  # standard deviations; a network has no business beyond its data
_ACTIVATIONS: dict[str, Predict] = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh}


@dataclass(frozen=True, eq=False)
class FittedNetwork(Fitted):
    tag = "neural_net"
    scaling: Scaling
    weights: tuple[np.ndarray, ...]  # per layer, [input, unit]
    biases: tuple[np.ndarray, ...]
    activation: str
    logarithmic: bool  # its one output is the logarithm of a rate
    rounds: int

    def outputs(self, features: np.ndarray) -> np.ndarray:
        signal = np.clip(features, -_FURTHEST, _FURTHEST)
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            signal = _ACTIVATIONS[self.activation](signal @ weights + biases)
        scores = signal @ self.weights[-1] + self.biases[-1]
        if scores.shape[1] > 1:
            return softmax(scores)
        return np.exp(np.clip(scores[:, 0], -700, 700)) if self.logarithmic else scores[:, 0]

    @one_blas_thread()
    def predict(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([self.outputs(each) for each in self.scaling.blocks(values)])

    def chosen_settings(self) -> dict[str, Value]:
        return {"rounds": self.rounds}

    def check(self, predictors: tuple[Predictor, ...], outcome: Outcome) -> None:
        self.scaling.check(len(predictors))
        sizes = [len(self.scaling), *map(len, self.biases)]
        if not (
            [each.shape for each in self.weights] == list(pairwise(sizes))
            and sizes[-1] == (len(outcome.classes) or 1)
            and self.activation in _ACTIVATIONS
        ):
            raise ValueError("the network's layers do not fit together")

    def report(self, predictors: tuple[Predictor, ...]) -> dict[str, Any]:
        size = sum(each.size for each in (*self.weights, *self.biases))
        return {"rounds": self.rounds, "parameters": size}


def _rounds(data: TrainingData, settings: Values, progress: Progress) -> Iterator[FittedNetwork]:
    """The network after each round. It starts as the baseline, and so is never far worse."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    (rows, target), outcome = distinct_rows(data), data.outcome
    values, (y, weight, _), classes = data.values(rows), target.as_rates(), len(outcome.classes)
    scaling, size = learn_scaling(data.predictors, values), min(len(rows), _ROUND_ROWS)
    batch, rng = int(np.clip(size // 16, min(8, size), 256)), np.random.default_rng([11, data.seed])
    options = {
        "hidden_layer_sizes": (settings["units"],) * settings["layers"],
        "activation": settings["activation"],
        "alpha": settings["decay"] * batch / len(rows),  # it is divided by the batch's rows
        "batch_size": batch,
        "learning_rate_init": settings["learning_rate"],
        "shuffle": False,
        "random_state": data.seed % 2**32,
    }
    centre, spread, more = 0.0, 1.0, {}
    if classes:
        network, y, more = MLPClassifier(**options), y.astype(int), {"classes": range(classes)}
        start = np.log(np.maximum(target.class_weights(classes) / weight.sum(), 1e-9))
        start = np.diff(start) if outcome.binary else start
    else:
        network = MLPRegressor(loss="poisson" if outcome.counts else "squared_error", **options)
        mean, start = float(np.average(y, weights=weight)), np.zeros(1)
        if outcome.counts:
            y, centre = y / (mean or 1), np.log(mean or 1e-9)
        else:
            centre, spread = mean, float(np.sqrt(np.average((y - mean) ** 2, weights=weight))) or 1
            y = (y - centre) / spread

    def train(some: np.ndarray) -> None:
        features = np.clip(scaling.dense(values[:, some]), -_FURTHEST, _FURTHEST)
        network.partial_fit(features, y[some], weight[some] / weight.mean(), **more)

    train(np.arange(batch))  # which makes its arrays
    network.coefs_[-1][:], network.intercepts_[-1][:] = 0, start
    for done in count(1):
        progress.check()
        train(rng.choice(len(rows), size, replace=False))
        weights, biases = ([x.copy() for x in own] for own in (network.coefs_, network.intercepts_))
        weights[-1], biases[-1] = spread * weights[-1], spread * biases[-1] + centre
        if outcome.binary:  # it has one output, for the second class
            weights[-1], biases[-1] = (
                np.pad(weights[-1], ((0, 0), (1, 0))),
                np.pad(biases[-1], (1, 0)),
            )
        layers = tuple(weights), tuple(biases)
        yield FittedNetwork(scaling, *layers, settings["activation"], outcome.counts, done)


def _balanced(network: FittedNetwork, values: np.ndarray, target: Target) -> FittedNetwork:
    """The last batches leave its level a little off, so the totals are made to agree."""
    predicted, (actual, weight, _) = network.predict(values), target.as_rates()
    if predicted.ndim > 1:
        wanted, factors = target.class_weights(predicted.shape[1]), np.ones(predicted.shape[1])
        for _ in range(20):
            factors *= (wanted + 1e-9) / (
                factors * ((weight / (predicted @ factors)) @ predicted) + 1e-9
            )
        shift = np.log(factors)
    elif network.logarithmic:
        shift = np.log(max(weight @ actual / (weight @ predicted), 1e-9))
    else:
        shift = np.average(actual - predicted, weights=weight)
    return replace(network, biases=(*network.biases[:-1], network.biases[-1] + shift))


def _best_rounds(data: TrainingData, settings: Values, progress: Progress) -> tuple[int, str]:
    (fold, *_), basis = choosing_folds(data, 5)
    some = slice(None, None, len(fold.rows) // _JUDGING_ROWS + 1)
    fold = fold._replace(
        values=fold.values[:, some], target=Target(*(x[some] for x in fold.target))
    )
    losses: list[float] = []
    for network in islice(_rounds(fold.data, settings, progress), MOST_ROUNDS):
        progress.report(None, f"choosing the rounds, {network.rounds}")
        losses.append(summed_loss(fold, network.predict(fold.values)))
        if len(losses) - np.argmin(losses) > PATIENCE:
            break
    return int(np.argmin(losses)) + 1, basis


@one_blas_thread()
def fit_network(data: TrainingData, settings: Values, progress: Progress) -> Fit:
    (rows, target), rounds, notices = distinct_rows(data), settings["rounds"], []
    if rounds == "auto":
        rounds, basis = _best_rounds(data, settings, progress)
        text = f"The network was trained for {counted(rounds, 'round')}, the best on {basis}."
        notices.append(Notice("chosen_rounds", text, figures={"rounds": rounds}))
    for network in islice(_rounds(data, settings, progress), rounds):
        progress.report(network.rounds / rounds, f"round {network.rounds} of {rounds}")
    return Fit(_balanced(network, data.values(rows), target), rows, tuple(notices))


NEURAL_NET = Family(
    "neural_net",
    "Neural network",
    "Network",
    "A few layers of weighted sums that can bend to any smooth shape. It needs many rows, and "
    "scales the predictors itself.",
    (
        Integer(
            "units",
            "Units in a layer (size)",
            32,
            "More can follow a more tangled shape.",
            1,
            512,
            search=(4, 16, 64),
            restrains="lower",
        ),
        Integer("layers", "Hidden layers", 1, "Each has that many units.", 1, 4, search=(1, 2)),
        Real(
            "decay",
            "Weight decay",
            1.0,
            "A ridge penalty on the weights, against the loss summed over all rows.",
            0,
            1e6,
            search=(0.1, 1.0, 10.0),
            restrains="raise",
        ),
        RealOrChoice(
            "rounds",
            "Rounds (epochs)",
            "auto",
            f"A round is a pass over the rows, or over {_ROUND_ROWS:,} of them. Automatic stops "
            "when held-out rows no longer gain.",
            1,
            10_000,
            AUTOMATIC,
            whole=True,
        ),
        Choice(
            "activation",
            "Activation",
            "relu",
            "What each unit does to its sum.",
            {"relu": "Zero or more (ReLU)", "tanh": "An S-curve (tanh)"},
            advanced=True,
        ),
        Real(
            "learning_rate",
            "Learning rate",
            0.005,
            "The size of Adam's steps.",
            1e-5,
            0.1,
            advanced=True,
        ),
    ),
    fit_network,
    FittedNetwork,
)
