"""What each cutoff costs, and rules for choosing one."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.core.typed_numbers import number_rows
from analysis.core.wording import exact
from analysis.metrics.roc import Confusion, Roc


@dataclass(frozen=True)
class Costs:
    """Per row, for each of the four outcomes. A gain is a negative cost."""

    caught: float = 0.0
    false_alarm: float = 1.0
    missed: float = 1.0
    cleared: float = 0.0

    def mirrored(self) -> "Costs":
        """The same costs when the other class is the event."""
        return Costs(self.cleared, self.missed, self.false_alarm, self.caught)

    def as_loss(self, event: int) -> str:
        """The loss matrix that leads to the same decisions. Empty if a mistake costs nothing."""
        if min(self.saved, self.risked) <= 0:
            return ""
        first, second = (self.risked, self.saved) if event else (self.saved, self.risked)
        return f"0,{exact(first)};{exact(second)},0"

    @classmethod
    def of_loss(cls, loss: str, event: int) -> "Costs":
        rows = number_rows(loss)
        return cls(false_alarm=rows[1 - event][event], missed=rows[event][1 - event])

    @property
    def saved(self) -> float:
        """By flagging an event."""
        return self.missed - self.caught

    @property
    def risked(self) -> float:
        """By flagging any other row."""
        return self.false_alarm - self.cleared

    @property
    def break_even(self) -> float:
        """The probability from which flagging a row is expected to cost less than clearing it."""
        risked, saved = self.risked, self.saved
        if risked > 0 and saved > 0:
            return risked / (risked + saved)
        return 0.0 if saved > risked else 2.0  # flag every row, or none

    def total(self, of: Confusion) -> float:
        flagged = self.caught * of.caught + self.false_alarm * of.false_alarms
        return flagged + self.missed * of.missed + self.cleared * of.cleared

    def along(self, roc: Roc, points: np.ndarray | slice = slice(None)) -> np.ndarray:
        caught, alarms = roc.caught[points], roc.false_alarms[points]
        flagged = self.caught * caught + self.false_alarm * alarms
        return (
            flagged
            + self.missed * (roc.caught[-1] - caught)
            + self.cleared * (roc.false_alarms[-1] - alarms)
        )


class Rule(StrEnum):
    COST = "Lowest cost"
    YOUDEN = "Youden's index"
    F1 = "Best F1"
    SENSITIVITY = "Sensitivity of at least"
    SPECIFICITY = "Specificity of at least"
    FLAGGED = "Flag about"

    @property
    def takes_share(self) -> bool:
        return self in (Rule.SENSITIVITY, Rule.SPECIFICITY, Rule.FLAGGED)


def choose_cutoff(roc: Roc, rule: Rule, costs: Costs, share: float = 0.0) -> float:
    """Of equally good cutoffs, the one that flags the fewest rows."""
    caught, alarms = roc.caught, roc.false_alarms
    events, others, slack = caught[-1], alarms[-1], 1e-9
    if rule is Rule.SENSITIVITY:
        return roc.cutoff(int(np.argmax(caught >= (share - slack) * events)))
    if rule is Rule.FLAGGED:
        return roc.cutoff(int(np.sum(caught + alarms <= (share + slack) * (events + others))) - 1)
    if rule is Rule.SPECIFICITY:
        merit = np.where(alarms <= (1 - share + slack) * others, caught, -1)
    elif rule is Rule.YOUDEN:
        merit = caught / events - alarms / others
    elif rule is Rule.F1:
        merit = 2 * caught / (caught + alarms + events)
    else:
        merit = -costs.along(roc)
    return roc.cutoff(int(np.argmax(merit >= merit.max() - slack * np.abs(merit).max())))


def cutoff_table(roc: Roc, costs: Costs) -> dict[str, np.ndarray]:
    """One row for each distinct score, taken as the cutoff."""
    caught, alarms = roc.caught[1:], roc.false_alarms[1:]
    events, others = roc.caught[-1], roc.false_alarms[-1]
    with np.errstate(invalid="ignore"):
        return {
            "cutoff": roc.scores,
            "flagged": caught + alarms,
            "caught": caught,
            "false alarms": alarms,
            "missed": events - caught,
            "cleared": others - alarms,
            "sensitivity": caught / events,
            "specificity": 1 - alarms / others,
            "precision": caught / (caught + alarms),
            "F1": 2 * caught / (caught + alarms + events),
            "cost": costs.along(roc)[1:],
        }
