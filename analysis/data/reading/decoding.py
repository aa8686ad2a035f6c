"""Turns bytes into UTF-8."""

import codecs
import re

import charset_normalizer

from analysis.core.errors import InputError
from analysis.core.wording import quoted
from analysis.data.reading.options import ENCODINGS
from analysis.data.reading.outcome import Topic
from analysis.data.reading.task import Task

# Other code pages accept nearly any Western text, so they are left to the user's choice.
_CANDIDATES = ["utf_8", "utf_16", "utf_32", "euc_kr", "gb2312", "cp1252"]
_SUPERSETS = {"euc_kr": "cp949", "gb2312": "gb18030"}
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_NOT_TEXT = (
    "The file is not text, nor a table in a format that Leafwise opens. "
    "If it is text, choose its encoding."
)


def guess_encoding(data: bytes, task: Task) -> str:
    # No chunk is scored as prose: a column of £5 and £6 in UTF-8 would lose to Korean.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_CANDIDATES, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(_NOT_TEXT)
    encoding = _SUPERSETS.get(match.encoding, match.encoding)
    if not encoding.startswith("utf"):
        task.doubt(
            Topic.ENCODING,
            f"The file does not name its encoding. It was read as {ENCODINGS[encoding]}, "
            "which is a guess: check that its letters look right.",
        )
    return encoding


def to_utf8(data: bytes, task: Task) -> tuple[bytes, str]:
    """The text without a byte-order mark or padding of zeros, and the encoding that it was in."""
    chosen = task.options.encoding
    encoding = chosen or guess_encoding(data, task)
    try:
        text = data if (chosen, encoding) == (None, "utf_8") else data.decode(encoding).encode()
    except LookupError as error:
        raise InputError(f"There is no text encoding called {quoted(encoding)}.") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line:,} is not {ENCODINGS.get(encoding, encoding)} text. "
            "Choose another encoding, or save the file as UTF-8."
        ) from error
    start = text[: 1 << 16]
    if len(_CONTROL.findall(start)) + start.count(0) / 40 > len(start) / 50:
        raise InputError(_NOT_TEXT)
    return text.replace(b"\0", b"").removeprefix(codecs.BOM_UTF8), encoding
