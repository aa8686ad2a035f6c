"""Numbers and lists as they appear in messages and labels."""

import difflib
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

_WORDS, _GAP = re.compile(r"([^\W\d_]+)"), re.compile(r"[ _]*\0(?:[ _]*\0)*[ _]*")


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


def _without(name: str, common: Collection[str], most: int) -> str:
    """Without as many of those words as it takes, from its end on."""
    pieces = _WORDS.split(name)  # the words are at the odd places
    for at in range(len(pieces) - 2, 0, -2):
        if len(name) <= most:
            break
        if pieces[at] in common:
            spare = len(pieces[at]) - (len(name) - most) - 1  # the first keeps what letters it can
            pieces[at] = (pieces[at][: max(spare, 0)] if at == 1 else "") + "\0"
            name = _GAP.sub("…", "".join(pieces))
    start, _, rest = name[:most].rpartition(" ")
    # Whole words read better than two stumps, unless a number at the end would go.
    is_plain = "…" not in name and not re.search(r"\d", rest + name[most:])
    if len(name) > most and len(start) >= 0.6 * most and is_plain:
        return f"{start.rstrip(',:;')}…"
    return re.sub("…+", "…", shortened(name, most))


def told_apart(names: Sequence[str], most: int) -> list[str]:
    """Each in `most` characters. What most of the long ones share is the first to go."""
    long = {name for name in names if len(name) > most}
    counts = Counter(word for name in long for word in set(_WORDS.findall(name)))
    common = {word for word, count in counts.items() if count >= max(0.6 * len(long), 2)}
    short = {name: _without(name, common, most) if name in long else name for name in names}
    if len(set(short.values())) == len(short):
        return [short[name] for name in names]
    return _by_letters(names, most)


def _by_letters(names: Sequence[str], most: int) -> list[str]:
    """Without their middles, but those that would then read alike keep the part that differs."""
    short, alike = {name: shortened(name, most) for name in names}, defaultdict(list)
    for name, text in short.items():
        alike[text].append(name)
    for group in (each for each in alike.values() if len(each) > 1 and most > 4):
        head = _shared_start(group)
        tail = _shared_start([name[len(head) :][::-1] for name in group])[::-1]
        if not (head or tail):
            continue
        # Whole words read better, if there is room for them.
        start, end = len(head.rstrip(_letters(head))), len(tail.lstrip(_letters(tail)))
        if max(map(len, group)) - start - end > most - 2:
            start, end = len(head), len(tail)
        cores = [name[start : len(name) - end] for name in group]
        if max(map(len, cores)) > most - 2:
            cores = _by_letters(cores, most - 2)
        for name, core in zip(group, cores, strict=True):
            spare = most - len(core)
            before = min(start, max(spare - end, (spare + 1) // 2))
            short[name] = (
                _cut(head[:start], before) + core + _cut(tail[len(tail) - end :], spare - before)
            )
    return [short[name] for name in names]


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _shared_start(texts: Sequence[str]) -> str:
    same = itertools.takewhile(
        lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False)
    )
    return "".join(pair[0] for pair in same)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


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


def column_format(
    values: Iterable[float], digits: int = 4, around: float = 0
) -> Callable[[float], str]:
    """Writes a column's numbers with the same decimals, so that they line up.

    The largest gets `digits` significant digits. Up to three more decimals go to the small ones,
    or as many as tell multipliers from the 1 that they lie `around`.
    """
    known = [each for each in values if 0 < abs(each) < 1e12]
    if not known:
        return rounded
    largest, gaps = max(map(abs, known)), sorted(filter(None, (abs(x - around) for x in known)))
    small = gaps[0 if around else len(gaps) // 10] if gaps else largest
    least, needed = digits - 1 - math.floor(math.log10(largest)), -math.floor(math.log10(small))
    decimals = max(
        0, least, min(needed + (1 if around else 2), max(least + (5 if around else 3), 0))
    )
    decimals = next(
        (at for at in range(decimals) if all(round(x, at) == x for x in known)), decimals
    )
    form = f"{',' if largest >= 10_000 else ''}.{decimals}f"

    def text(value: float) -> str:
        if not abs(value) < min(1e12, 10 * largest if around else 1e12) or (
            value and largest < 1e-5
        ):
            return rounded(value, min(digits, 6))
        is_lost = abs(value) < 10.0 ** (1 - decimals) and round(value, decimals) != value
        if is_lost:  # under two digits would be left of it
            return f"{value:.2e}" if abs(value) < 1e-4 else rounded(value, 3)
        return f"{value + 0.0:{form}}"

    return text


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
