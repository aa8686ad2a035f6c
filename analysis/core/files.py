"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from analysis.core.errors import InputError
from analysis.core.wording import quoted


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its place only once it is complete and on disk."""
    final = path.resolve()
    draft = final.parent / f".leafwise-{uuid.uuid4().hex}.tmp"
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
