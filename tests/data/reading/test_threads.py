import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet
import pytest

PROGRAM = """
import pathlib, sys, pyarrow
from analysis.data.reading import read_table
print(read_table(pathlib.Path(sys.argv[1])).table.row_count, pyarrow.cpu_count())
"""


@pytest.mark.parametrize("threads", ["1", "3"])
def test_the_limit_on_threads_holds_for_arrows_own(tmp_path, threads):
    pyarrow.parquet.write_table(pa.table({"a": [1, 2], "b": [3, 4]}), path := tmp_path / "t")
    command, limit = [sys.executable, "-c", PROGRAM, path], {"LEAFWISE_THREADS": threads}
    assert subprocess.check_output(command, env=os.environ | limit, text=True) == f"2 {threads}\n"
