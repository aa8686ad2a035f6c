"""What a format declares about a column is believed."""

import datetime
import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from analysis.core.errors import InputError
from analysis.data.reading import ReadOptions, Topic, read_table
from analysis.data.table import Kind

SAV, DTA, XPT = pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport
DAYS = (datetime.date(2020, 3, 1) - datetime.date(1960, 1, 1)).days
SPSS_SECONDS = (datetime.date(2020, 3, 1) - datetime.date(1582, 10, 14)).days * 86400


@pytest.fixture
def saved(tmp_path):
    def saved(write, values, **options):
        write(pd.DataFrame({"V": values}), str(path := tmp_path / "survey"), **options)
        return path

    return saved


@pytest.mark.parametrize(
    ("write", "format_", "number", "text"),
    [
        *[(SAV, each, SPSS_SECONDS, "2020-03-01") for each in ("MOYR8", "QYR8", "EDATE10")],
        (SAV, "DATETIME20", SPSS_SECONDS + 3660, "2020-03-01 01:01"),
        (SAV, "TIME8", 26 * 3600, "93600"),
        (SAV, "WKDAY3", 2, "2"),
        *[(DTA, each, DAYS, "2020-03-01") for each in ("%tdDD/NN/CCYY", "%d", "%-td")],
        (DTA, "%td", -1, "1959-12-31"),
        (DTA, "%tcDDmonCCYY_HH:MM", DAYS * 864e5 + 60_000, "2020-03-01 00:01"),
        (DTA, "%tC", DAYS * 864e5 + 27_000, "2020-03-01"),  # 27 leap seconds so far
        (DTA, "%tcHH:MM:SS", 26 * 3_600_000, "93600"),
        (DTA, "%tm", 60 * 12 + 2, "2020-03-01"),
        (DTA, "%tm", -1, "1959-12-01"),
        (DTA, "%tq", 60 * 4 + 3, "2020-10-01"),
        (DTA, "%th", 60 * 2 + 1, "2020-07-01"),
        (DTA, "%tw", 60 * 52 + 2, "2020-01-15"),
        (DTA, "%ty", 2020, "2020"),
        *[(XPT, each, DAYS, "2020-03-01") for each in ("MONYY7.", "YYQ6.", "DDMMYYP10.")],
        *[(XPT, each, DAYS * 86400, "2020-03-01") for each in ("DTDATE9.", "E8601DT19.")],
        (XPT, "HHMM5.", 26 * 3600, "93600"),
        (XPT, "DOLLAR8.2", DAYS, str(DAYS)),
    ],
)
def test_dates_and_durations(saved, cells, write, format_, number, text):
    reading = read_table(saved(write, [float(number), None], variable_format={"V": format_}))
    assert (cells(reading.table)["V"][0], reading.doubts) == (text, ())
    assert reading.table["V"].kind is (Kind.DATE if "-" in text else Kind.NUMBER)


def test_an_impossible_date_is_missing_and_named(saved, cells):
    reading = read_table(saved(SAV, [SPSS_SECONDS, 9e12, 1e300], variable_format={"V": "DATE11"}))
    assert cells(reading.table)["V"] == ["2020-03-01", "", ""]
    assert "row 2" in reading.doubts[0].message


def test_codes_that_share_a_label_stay_distinct(saved, cells):
    labels = {"V": {1: "car", 2: "other", 3: "other"}}
    reading = read_table(saved(SAV, [1, 2, 3], variable_value_labels=labels))
    assert cells(reading.table)["V"] == ["car", "other (2)", "other (3)"]
    assert "“other”" in reading.doubts[0].message
    scale = {"V": {1: "dislike", 2: ".", 3: ".", 4: ".", 5: "like"}}
    table = read_table(saved(SAV, [1, 2, 3, 4, 5], variable_value_labels=scale)).table
    assert table["V"].values.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("write", [SAV, DTA, XPT, pyreadstat.write_por])
def test_variable_labels(saved, write):
    column = read_table(saved(write, [1.5, 2.5], column_labels=["Paid so far"])).table["V"]
    assert (column.description, column.values.tolist()) == ("Paid so far", [1.5, 2.5])


def test_a_transport_file_in_either_encoding(saved, cells):
    path = saved(XPT, ["Köln", "5 €xx"])
    assert (cells(read_table(path).table)["V"], read_table(path).doubts) == (["Köln", "5 €xx"], ())
    data = path.read_bytes().replace("Köln".encode(), b"K\xf6ln ")
    path.write_bytes(data.replace("€xx".encode(), b"\x80    "))
    assert cells(read_table(path).table)["V"] == ["Köln", "5 €"]
    assert [doubt.topic for doubt in read_table(path).doubts] == [Topic.ENCODING]


def test_havens_labels_in_a_workspace_of_other_things(cells):
    reading = read_table(Path(__file__).with_name("workspace.rda"), ReadOptions())
    assert reading.decisions.sheet == "survey"
    assert cells(reading.table) == {
        "n": ["1", "2", "3", "4"],
        "sex": ["male", "female", "female", ""],
        "income": ["10", "", "30", ""],
        "town": ["Leeds", "York", "Leeds", ""],
    }
    assert reading.table["sex"].description == "Your sex"


def test_sparks_last_day(read, cells):
    file, ends = io.BytesIO(), pa.array([datetime.datetime(9999, 12, 31)], pa.timestamp("ms"))
    table = pa.table({"until": ends})
    pq.write_table(table, file, use_deprecated_int96_timestamps=True, store_schema=False)
    assert cells(read(file.getvalue()).table) == {"until": ["9999-12-31"]}


@pytest.mark.parametrize(
    ("declared", "value", "kind", "text"),
    [
        ('date "dd/MM/yyyy"', "01/02/2024", Kind.DATE, "2024-02-01"),
        ("date yyyyMMdd", "20240201", Kind.DATE, "2024-02-01"),
        ("date \"yy.MM.dd'T'HH:mmZ\"", "24.02.01T10:00+0900", Kind.DATE, "2024-02-01 01:00"),
        ('date "d MMM yyyy"', "'1 Feb 2024'", Kind.DATE, "2024-02-01"),
        ("date", "2024-02-01T10:00:05", Kind.DATE, "2024-02-01 10:00:05"),
        ("string", "1.50", Kind.CATEGORY, "1.50"),
        ("string", "2024-02-01", Kind.CATEGORY, "2024-02-01"),
    ],
)
def test_arff_declarations(read, declared, value, kind, text):
    reading = read(f"@relation r\n@attribute v {declared}\n@data\n{value}\n?\n")
    column = reading.table["v"]
    assert (column.kind, column.text(0), column.text(1), reading.doubts) == (kind, text, "", ())


def test_an_arff_date_must_be_as_declared(read):
    with pytest.raises(InputError, match="“31/31/2024”"):
        read("@relation r\n@attribute v date dd/MM/yyyy\n@data\n31/31/2024\n")
