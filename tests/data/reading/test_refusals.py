import gzip
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from analysis.core.errors import Cancelled, InputError
from analysis.core.progress import Progress
from analysis.data.reading import ColumnOptions, limits, read_pasted, read_table
from analysis.data.reading.waiting import wait_for

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
LONG = "a,b\n" + "1,x\n" * 500
BAD = {
    "empty": (b"", "empty"),
    "blank": (b"\xef\xbb\xbf \n,,\n", "empty"),
    "header only": ("a,b\n", "no rows"),
    "junk": (random.Random(1).randbytes(5000), "not text"),
    "zeros": (bytes(5000), "not text"),
    "open quote": ('a,b\n1,"x\n2,y\n', "line 2 is not closed"),
    "open quote far down": (LONG + '1,"x\n2,y\n', "line 502 is not closed"),
    "quote closed by another row": (LONG + '1,"x\n2,y\n3,"z"\n', "line 502 is not closed"),
    "web page": ("<html><table><tr><td>1", "web page"),
    "json": ('[{"a": 1}]', "JSON"),
    "password": (OLD_WORKBOOK + "EncryptedPackage".encode("utf-16-le"), "password"),
    "old workbook": (OLD_WORKBOOK, "damaged"),
    "gzip": (gzip.compress(LONG.encode())[:-9], "damaged"),
    "parquet": (b"PAR1\x15" + bytes(50), "damaged"),
    "spss": (b"$FL2" + bytes(50), "damaged"),
    "r": (b"RDX3\nX\n" + bytes(9), "damaged"),
    "too wide": (",".join(["a"] * 5001) + "\n" + ",".join(["1"] * 5001), "5,001 columns"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_files(read, case):
    contents, words = BAD[case]
    with pytest.raises(InputError, match=words):
        read(contents)


def test_bad_paths(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"encoding": "klingon"}, "no text encoding"),
        ({"encoding": "ascii"}, "Line 2 is not ascii"),
        ({"separator": "ab"}, "single character"),
        ({"header_row": 9}, "2 rows"),
        ({"header_rows": 5}, "no rows"),
        ({"sheet": "x"}, "no sheet"),
        ({"columns": {"nme": ColumnOptions()}}, "Did you mean “name”"),
    ],
)
def test_bad_options(read, options, words):
    with pytest.raises(InputError, match=words):
        read("name,n\né,1\n", **options)


def test_limits_hold_after_unpacking_too(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 500)
    assert read(LONG).table.row_count == 500
    with pytest.raises(InputError, match="more than 500 rows"):
        read(LONG + "1,x\n")
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="larger than 2 GB,"):
        read(LONG)
    with pytest.raises(InputError, match="once unpacked"):
        read(gzip.compress(LONG.encode()))


def test_cancelling_part_way():
    class CancelHalfWay(Progress):
        def report(self, share, detail=""):
            if share is not None and share > 0.5:
                self.cancel()
            super().report(share, detail)

    with pytest.raises(Cancelled):
        read_pasted(LONG, progress=CancelHalfWay())


def test_cancelling_a_call_that_cannot_be_interrupted():
    progress, release = Progress(), threading.Event()
    progress.cancel()
    with pytest.raises(Cancelled):
        wait_for(release.wait, progress)
    release.set()


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, analysis.data.reading; print({'pandas', 'pyarrow'} & set(sys.modules))"
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"set()"
