"""All data in these tests are synthetic."""

import pytest

from analysis.data.reading import ReadOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file, and opens it."""

    def read(contents, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_table(path, ReadOptions(**options))

    return read


@pytest.fixture
def cells():
    """A table as {name: the text of each cell}."""
    return lambda table: {x.name: [x.text(row) for row in range(len(x))] for x in table.columns}


@pytest.fixture
def read_column(read):
    """Opens a file whose column v holds these cells."""

    def read_column(values, separator="\t", **options):
        rows = [f'{row}{separator}"{value}"\n' for row, value in enumerate(values)]
        return read(f"row{separator}v\n" + "".join(rows), **options)

    return read_column
