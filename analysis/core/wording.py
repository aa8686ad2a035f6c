"""Numbers and lists as they appear in messages and labels."""

import difflib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 6, last: str = "and") -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    if len(items) > most:
        return f"{', '.join(items[: most - 1])} {last} {len(items) - most + 1:,} more"
    if len(items) > 1:
        return f"{', '.join(items[:-1])} {last} {items[-1]}"
    return "".join(items)


def shortened(text: str, most: int) -> str:
    """Without its middle, since long names often differ only at their end."""
    kept = most // 2
    return text if len(text) <= most else f"{text[: most - kept - 1]}…{text[-kept:]}"


def quoted(name: str) -> str:
    return f"“{name}”"


def numbered(stem: str) -> Iterator[str]:
    """The stem, then `stem (2)`, `stem (3)` and so on."""
    return itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))


def named(names: Iterable[str], most: int = 6, last: str = "and") -> str:
    return listed([quoted(name) for name in names], most, last)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or nothing."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    near = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0.7)
    return f" Did you mean {quoted(by_lower[near[0]])}?" if near else ""


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    value = float(value)
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def rounded(value: float, digits: int = 4) -> str:
    """For reading: `digits` significant digits, but never fewer than the whole part has."""
    if math.isnan(value):
        return "–"
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    # Four digits go without a thousands mark, so that a year looks like one.
    text = f"{value:{',' if abs(value) >= 10_000 else ''}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def p_text(p_value: float, named: bool = False) -> str:
    """As R, it gives no figure below 2e-16. If named, it reads 'p = 0.0312' or 'p < 2e-16'."""
    if p_value < 2e-16:
        return "p < 2e-16" if named else "<2e-16"
    text = "–" if math.isnan(p_value) else f"{p_value:{'.1e' if p_value < 1e-4 else '.4f'}}"
    return f"p = {text}" if named else text


def percent(share: float, decimals: int = 1) -> str:
    """A share that is not quite none or all never reads as 0% or 100%."""
    if math.isnan(share):
        return "–"
    step = 10.0 ** -(decimals + 2)
    if 0 < share < step / 2:
        return f"<{step:.{decimals}%}"
    if 1 - step / 2 <= share < 1 - 1e-12:
        return f">{1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"
