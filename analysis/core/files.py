"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from analysis.core.errors import InputError
from analysis.core.wording import quoted

_ABANDONED_AFTER = 3600  # seconds


def _clear_abandoned_drafts(folder: Path) -> None:
    """Those of a process that was killed while it wrote."""
    with suppress(OSError):
        for draft in folder.glob(f".leafwise-{'[0-9a-f]' * 32}.tmp"):
            if draft.stat().st_mtime < time.time() - _ABANDONED_AFTER:
                draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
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
                draft.replace(final)
            except BaseException:
                try:
                    file.close()
                finally:
                    draft.unlink(missing_ok=True)
                raise
    except OSError as error:
        raise InputError(f"{quoted(str(path))} could not be written: {error.strerror}.") from error


def refuse_to_overwrite(output: Path, *inputs: Path) -> None:
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"{quoted(str(output))} is an input. Give the result another name.")
