import datetime
import decimal
import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from analysis.core.errors import InputError
from analysis.data.reading import ReadOptions, read_table
from analysis.data.table import ColumnType, Kind

HERE = Path(__file__).parent
ARFF = """% synthetic
@RELATION claims
@attribute 'net paid' numeric
@attribute size {small, 'very, large', ?mid}
@attribute day date "yyyy-MM-dd"
@data
1.5, 'very, large', 2024-01-31 % a comment
?,?,?
{2 2024-02-01}
"""


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


@pytest.mark.parametrize("name", ["claims.rds", "tables.rda"])
def test_r_data_frames(read, cells, name):
    table = read((HERE / name).read_bytes()).table
    assert cells(table) == {
        "Row name": ["a", "b", "c"],
        "size": ["small", "large", ""],
        "n": ["1", "", "3"],
        "paid": ["1.5", "", "inf"],
        "open": ["TRUE", "", "FALSE"],
        "town": ["서울", "", "Köln"],
        "day": ["2024-01-31", "", "1960-02-03"],
        "at": ["2024-01-31 10:30", "", "2024-02-01"],
        "id": ["1", "2", "3"],
    }
    assert (table["size"].levels, table["size"].ordered) == (("small", "medium", "large"), True)


def test_a_choice_of_r_table(cells):
    reading = read_table(HERE / "tables.rda", ReadOptions(sheet="rates"))
    assert reading.decisions.sheets == ("claims", "rates")
    assert cells(reading.table) == {"x": ["1", "2"], "y": ["3", "4"]}


def test_parquet(read, cells):
    reading = read(
        parquet(
            size=pa.array(pd.Categorical(["low", None], ["low", "high"], ordered=True)),
            rate=pa.array([0.1, None], pa.float32()),
            paid=[decimal.Decimal("1.10"), None],
            id=[2**53 + 1, 1],
            day=[datetime.date(2024, 1, 31), None],
            tags=[[1, 2], None],
            nothing=[None, None],
        )
    )
    assert (
        cells(reading.table)
        == cells(reading.original())
        == {
            "size": ["low", ""],
            "rate": ["0.1", ""],
            "paid": ["1.1", ""],
            "id": ["9007199254740993", "1"],
            "day": ["2024-01-31", ""],
            "tags": ["[1, 2]", ""],
            "nothing": ["", ""],
        }
    )
    assert reading.table["size"].ordered
    assert reading.table["id"].kind is Kind.TEXT


def test_stored_numbers_meet_expected_levels(read, cells):
    expected = {"zip": ColumnType(Kind.CATEGORY, ("01234", "90210"))}
    table = read(parquet(zip=[1234.0, 12345678901.0, None]), expected=expected).table
    assert cells(table) == {"zip": ["01234", "12345678901", ""]}


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels(tmp_path, cells, write):
    path = tmp_path / "survey"
    frame = pd.DataFrame({"risk": [3, 1, None], "age": [31, 45, 99], "town": ["Köln", "", "x"]})
    frame["day"] = [datetime.date(2024, 1, 31), None, None]
    labels = {"risk": {1: "low", 3: "high"}, "age": {99: "refused"}}
    write(frame, str(path), variable_value_labels=labels)
    table = read_table(path).table
    assert cells(table) == {
        "risk": ["high", "low", ""],
        "age": ["31", "45", "99"],
        "town": ["Köln", "", "x"],
        "day": ["2024-01-31", "", ""],
    }
    assert (table["risk"].levels, table["age"].kind) == (("low", "high"), Kind.NUMBER)
    as_codes = read_table(path, ReadOptions(expected={"risk": ColumnType(Kind.NUMBER)})).table
    assert cells(as_codes)["risk"] == ["3", "1", ""]


def test_spss_missing_codes_and_ordinal_measure(tmp_path, cells):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"risk": [2, 1, 9]}),
        str(path),
        variable_value_labels={"risk": {1: "low", 2: "high", 9: "refused"}},
        missing_ranges={"risk": [9]},
        variable_measure={"risk": "ordinal"},
    )
    table = read_table(path).table
    assert (cells(table)["risk"], table["risk"].ordered) == (["high", "low", ""], True)


def test_sas_transport(tmp_path, cells):
    path = tmp_path / "loans.xpt"
    pyreadstat.write_xport(pd.DataFrame({"DEBT": [1.5, None], "JOB": ["Mgr", "Self"]}), str(path))
    assert cells(read_table(path).table) == {"DEBT": ["1.5", ""], "JOB": ["Mgr", "Self"]}


def test_arff(read, cells):
    table = read(ARFF).table
    assert cells(table) == {
        "net paid": ["1.5", "", "0"],
        "size": ["very, large", "", "small"],
        "day": ["2024-01-31", "", "2024-02-01"],
    }
    assert table["size"].levels == ("small", "very, large", "?mid")


@pytest.mark.parametrize(("line", "words"), [("1,huge,?", "“huge”"), ("1,small", "Line 10 has 2")])
def test_arff_rows_must_match_the_declarations(read, line, words):
    with pytest.raises(InputError, match=words):
        read(ARFF + line)
