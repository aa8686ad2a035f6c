"""Turns the bytes of a text file into UTF-8."""

import codecs
import io
import re

import charset_normalizer

from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.reading.options import ENCODINGS
from analysis.data.reading.outcome import Remarks, Topic

# Each further code page makes short Western files likelier to be taken for it.
# They are in order of preference; euc_kr is the everyday part of cp949.
_NARROW = ["utf_8", "euc_kr", "cp1252", "cp949"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_MOST_CHAOS = 0.7
_BLOCK = 1 << 22
_SAMPLE = 1 << 16
_NOT_A_TABLE = "The file is not text, nor a table in a format that Leafwise opens."


def to_utf8(
    data: bytes, encoding: str | None, remarks: Remarks, progress: Progress
) -> tuple[bytes, str]:
    """The text without a byte-order mark, and the encoding that it was in."""
    chosen, sure = (encoding, True) if encoding else _detect(data)
    text = _transcode(data, chosen, progress).removeprefix(codecs.BOM_UTF8)
    start = text[:_SAMPLE]
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) + start.count(0) / 10 > len(start) / 50:
        raise InputError(_NOT_A_TABLE)
    if not sure:
        remarks.doubt(
            Topic.ENCODING,
            f"The text was read as {ENCODINGS[chosen]}, but may be in another encoding. "
            "Check that its letters look right.",
        )
    elif not encoding and not chosen.startswith("utf"):
        remarks.notice(f"The text was read as {ENCODINGS[chosen]}.")
    return text, chosen


def _detect(data: bytes) -> tuple[str, bool]:
    """The encoding, and whether it is beyond doubt."""
    start = data[:_SAMPLE]
    wide = start.startswith((codecs.BOM_LE, codecs.BOM_BE)) or start.count(0) > len(start) / 4
    candidates = _WIDE if wide else _NARROW
    matches = charset_normalizer.from_bytes(
        start if wide else _lines_beyond_ascii(data),
        cp_isolation=candidates,
        threshold=100,  # tables are full of symbols, which the detector scores as chaos
        preemptive_behaviour=False,
    )
    # Bytes are not valid UTF-8 by accident, however odd the text looks.
    ranked = sorted(
        (name != "utf_8", match.chaos, candidates.index(name), name)
        for match in matches
        for name in match.could_be_from_charset
        if name in candidates
    )
    if not ranked:
        raise InputError(f"{_NOT_A_TABLE} If it is text, choose its encoding.")
    _, chaos, _, name = ranked[0]
    rivals = sum(match.chaos <= chaos for match in matches) - 1
    sure = name.startswith("utf") or (name != "cp949" and chaos < _MOST_CHAOS and not rivals)
    return "cp949" if name == "euc_kr" else name, sure


def _lines_beyond_ascii(data: bytes) -> bytes:
    """The detector looks at a few places only, and a long file's one accent may be anywhere."""
    sample, stream = bytearray(), io.BytesIO(data)
    while len(sample) < _SAMPLE and (block := stream.read(_SAMPLE) + stream.readline()):
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    return bytes(sample)


def _transcode(data: bytes, encoding: str, progress: Progress) -> bytes:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as base64
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"There is no text encoding called {quoted(encoding)}.") from error
    unchanged = codecs.lookup(encoding).name == "utf-8"
    text = io.BytesIO()
    for start in range(0, len(data), _BLOCK):
        progress.check()
        try:
            block = decoder.decode(data[start : start + _BLOCK], start + _BLOCK >= len(data))
            if not unchanged:
                text.write(block.encode())
        except UnicodeError as error:
            line = data.count(b"\n", 0, start + getattr(error, "start", 0)) + 1
            raise InputError(
                f"Line {line:,} is not {ENCODINGS.get(encoding, encoding)} text. "
                "Choose another encoding, or save the file as UTF-8."
            ) from error
    return data if unchanged else text.getvalue()
