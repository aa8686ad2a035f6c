"""Writing a file so that a crash or a full disk leaves the old one whole."""

import errno
import itertools
import os
import re
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from analysis.core.errors import InputError
from analysis.core.wording import numbered, quoted

_ABANDONED_AFTER = 3600  # seconds
_HELD = "it is open in another program, such as Excel. Close it there, and try again"


def _clear_abandoned_drafts(folder: Path) -> None:
    """Those of a process that was killed while it wrote."""
    with suppress(OSError):
        for draft in folder.glob(f".leafwise-{'[0-9a-f]' * 32}.tmp"):
            if draft.stat().st_mtime < time.time() - _ABANDONED_AFTER:
                draft.unlink()


def plain_cause(error: OSError) -> str:
    """For the end of a sentence."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full. Make room, or choose another place"
    return _HELD if error.errno in (errno.EBUSY, errno.ETXTBSY) else error.strerror or str(error)


def why_unreadable(path: Path, error: OSError) -> str:
    """Windows denies access to a file that a program has locked, though its rights allow it."""
    is_locked = error.errno == errno.EACCES and path.is_file() and os.access(path, os.R_OK)
    return _HELD if is_locked else plain_cause(error)


def _put_in_place(draft: Path, final: Path) -> None:
    try:
        draft.replace(final)
    except PermissionError as error:
        # The folder and the file can both be written, so Windows refuses only if it is open.
        if error.errno == errno.EACCES:
            raise OSError(errno.EBUSY, _HELD) from error
        raise


@contextmanager
def replacing(path: Path, last_check: Callable[[], None] = lambda: None) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its place only once it is complete and on disk."""
    final = path.resolve()
    draft = final.parent / f".leafwise-{uuid.uuid4().hex}.tmp"
    _clear_abandoned_drafts(final.parent)
    try:
        if final.exists() and not (final.is_file() and os.access(final, os.W_OK)):
            raise PermissionError(0, "it is read-only" if final.is_file() else "it is not a file")
        with draft.open("xb") as file:
            try:
                if final.exists():
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
                file.close()
                last_check()
                _put_in_place(draft, final)
            except BaseException:
                try:
                    file.close()
                finally:
                    draft.unlink(missing_ok=True)
                raise
    except OSError as error:
        raise InputError(
            f"{quoted(str(path))} could not be written: {plain_cause(error)}."
        ) from error


def same_file(one: Path, other: Path) -> bool:
    """Some network and cloud drives give every file the inode 0, which identifies none."""
    if not (one.exists() and other.exists()):
        return False
    return one.samefile(other) if one.stat().st_ino else one.resolve() == other.resolve()


def refuse_to_overwrite(output: Path, *inputs: Path) -> None:
    if any(same_file(output, each) for each in inputs):
        raise InputError(f"{quoted(str(output))} is an input. Give the result another name.")


def free_path(path: Path) -> Path:
    """The first of `name (2)`, `name (3)` and so on that is not taken."""
    stem = re.sub(r" \(\d{1,3}\)$", "", path.stem)
    others = map(path.with_stem, itertools.islice(numbered(stem), 1, None))
    return next(each for each in others if not each.exists())
