"""The models that a user chooses among: each family, some under the names that courses use."""

from collections.abc import Iterator
from typing import NamedTuple

from analysis.core.settings import Values
from analysis.models.protocol import Family, Variant
from analysis.models.registry import families
from analysis.models.training import Outcome, Task


class Offer(NamedTuple):
    family: Family
    variant: Variant

    def obstacle(self, outcome: Outcome, is_numeric: bool) -> str:
        """Why it cannot model such a target. Two numbers may be taken as classes or as numbers."""
        settings = {x.name: x.default for x in self.family.settings} | dict(self.variant.settings)
        task = self.family.task(settings)
        if is_numeric and task is not Task.AUTO:
            outcome = Outcome(counts=outcome.counts or task is Task.COUNT)
        return "" if self.family.suits(outcome) else f"It cannot model {outcome.holds}."


def _plain(family: Family) -> Variant:
    return Variant(family.title, family.short_title, family.summary, {})


def offers() -> Iterator[Offer]:
    for family in families():
        yield from (Offer(family, each) for each in family.variants or [_plain(family)])


def variant_of(family: Family, settings: Values) -> Variant:
    """The one that has those settings, or else the last."""
    known = {each.name: each.default for each in family.settings} | dict(settings)

    def is_set(variant: Variant) -> bool:
        return all(str(known[x]).removesuffix(".0") == f"{y}" for x, y in variant.settings.items())

    return next(filter(is_set, family.variants), [_plain(family), *family.variants][-1])
