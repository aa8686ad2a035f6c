"""A change to a model's factor, by columns and levels, so that any refit can repeat it."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Grouping:
    """A number or a date in bands that start at `cuts`, or a category's levels in `groups`.

    Missing values, and levels in no group, have an entry of their own after those, unless they go
    with the band or group at the place `missing`, counted from 0.
    """

    column: str
    _: KW_ONLY
    cuts: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    missing: int | None = None


@dataclass(frozen=True)
class Edit:
    """A factor as the user left it. With no column, the factors that are not fixed are refitted.

    `values` fix it: one for each entry, on the link's scale, and for a pair row by row. Without
    them each entry gets the value that keeps its rows' predicted total, and it stays fixed or free
    as it was, unless this `frees` it. `alone` takes out the pairs that its column is in.
    """

    groupings: tuple[Grouping, ...] = ()
    values: tuple[float, ...] = ()
    _: KW_ONLY
    frees: bool = False
    alone: bool = False
    what: str = ""
    reason: str = ""

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(each.column for each in self.groupings)

    @property
    def subject(self) -> str:
        return " × ".join(each.column for each in self.groupings) or "The rest"
