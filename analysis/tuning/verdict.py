"""What a search for the best model has found, in words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from analysis.core.notices import Notice, in_words
from analysis.core.settings import Value
from analysis.core.wording import listed
from analysis.models.protocol import Model
from analysis.tuning.first_set import Refusals, complaint, title_of
from analysis.tuning.gain import Gain

VERDICT = "best_model"  # the code of the notice that the winner carries


@dataclass(frozen=True, eq=False)
class Verdict:
    measure: str
    best: Model
    entrants: int  # that were compared, the baseline aside
    judged: str = ""  # such as "in cross-validation"
    readable: Model | None = None  # the best that can be read
    gain: Gain | None = None  # over that one
    beats_baseline: bool = True
    late: tuple[str, ...] = ()  # kinds
    refusals: Refusals = ()

    def _comparison(self, best: Model, readable: Model | None) -> str:
        if not self.entrants:
            return f"{best.name} was fitted, but the time was too short to compare it with others."
        if self.entrants == 1:
            return f"{best.name} is the only model that was finished."
        opening = f"Of this search's {self.entrants} models, {best.name} is the most accurate"
        opening += f" {self.judged}"
        if readable is None:
            return f"{opening}. None that can be read was fitted."
        if self.gain is None:
            return f"{opening}, and it can be read."
        gain = self.gain.in_words(best, readable)
        return f"{opening}, and {readable.name} the best that can be read. {gain}"

    def notice(self, names: Mapping[str, str]) -> Notice:
        """`names` gives each model's name in the project."""
        best = replace(self.best, name=names[self.best.name])
        readable = self.readable and replace(self.readable, name=names[self.readable.name])
        known: dict[str, Value] = {"measure": self.measure}
        if self.entrants:
            known["beats_baseline"] = self.beats_baseline
        if readable:
            known["readable"] = readable.name
        if self.gain:
            amounts = (self.gain.estimate.value, *self.gain.interval)
            pairs = zip(("gain", "low", "high"), amounts, strict=True)
            known |= {name: value for name, value in pairs if math.isfinite(value)}
            known["is_clear"] = self.gain.is_clear
        doubt = "No model is clearly better than the baseline, which ignores the predictors."
        late = listed([title_of(kind) for kind in self.late], len(self.late))
        sentences = [
            "" if self.beats_baseline else doubt,
            self._comparison(best, readable),
            f"The time was too short for {late}." if self.late else "",
            complaint(self.refusals),
        ]
        return Notice(VERDICT, in_words(sentences), figures=known)
