"""Reading a text file without loading pandas, which takes longer than the reading and a tree."""

import sys
from importlib.abc import MetaPathFinder
from pathlib import Path

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def spare_pandas(path: Path) -> None:
    """For a command that takes all its rows from that file, and so hands pyarrow no frame.

    pandas is optional to pyarrow, which looks for it once, on making its first array. Whatever
    needs pandas afterwards imports it as usual.
    """
    if path.suffix.lower() not in _TEXT_SUFFIXES:
        return
    import pyarrow

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(finder)
