"""DataFrames as people have them are read as the same data in a file."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import analysis as lw
from analysis.data.reading.stored import as_text

pytestmark = pytest.mark.filterwarnings("ignore::analysis.NoticeWarning")
DAYS = pd.to_datetime(["2024-03-01 10:00", None, "2024-07-01 23:30"])
COLUMNS = {
    "nullable": pd.array([1, None, 3], "Int8"),
    "float32": np.array([0.1, np.nan, np.inf], "float32"),
    "sparse": pd.arrays.SparseArray([0.0, np.nan, 2.5]),
    "arrow": pd.array([1.5, None, 2], "double[pyarrow]"),
    "arrow text": pd.array(["b", None, "a"], pd.ArrowDtype(pa.string())),
    "figures": ["1.234", None, "2.500"],
    "numbers and markers": np.array([1, "N/A", 2.5], object),
    "numbers and words": np.array([1, "two", None], object),
    "truths and numbers": np.array([True, 2.5, 7], object),
    "all blanks": np.array([None, pd.NA, np.nan], object),
    "integers and blanks": np.array([1, pd.NA, pd.NaT], object),
    "decimals": [Decimal("0.1"), None, Decimal("12.25")],
    "long": [10**30, 1, 2],
    "zoned": DAYS.tz_localize("Asia/Seoul"),
    "zones": np.array([DAYS[0].tz_localize("Asia/Seoul"), None, DAYS[2].tz_localize("UTC")]),
    "dates and times": [dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 12), None],
    "periods": DAYS.to_period("M"),
    "lists": [[1], [2, 3], None],
    "complex": [1j, 2j, 1j],
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_read_as_in_its_csv_file(tmp_path, name):
    frame = pd.DataFrame({"row": [1, 2, 3], "x": COLUMNS[name]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    pd.testing.assert_frame_equal(lw.read(frame).table, lw.read(tmp_path / "t.csv").table)


def test_categories_truths_and_durations_are_read_as_in_parquet(tmp_path):
    frame = pd.DataFrame(
        {
            "ordered": pd.Categorical(["low", "high", None], ["low", "mid", "high"], True),
            "unordered": pd.Categorical(["b", "a", "b"], ["b", "a"]),
            "truth": pd.array([True, None, False], "boolean"),
            "objects": np.array([True, None, False]),
            "lasts": pd.to_timedelta(["1h", None, "2s"]),
        }
    )
    frame.to_parquet(tmp_path / "t.parquet")
    table = lw.read(frame).table
    pd.testing.assert_frame_equal(table, lw.read(tmp_path / "t.parquet").table)
    pd.testing.assert_series_equal(table["ordered"], frame["ordered"])
    bands = lw.read(pd.DataFrame({"x": pd.cut([1, 15], [0, 5, 10, 20])})).table["x"]
    assert list(bands.cat.categories) == ["(0, 5]", "(5, 10]", "(10, 20]"]


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([0, 1, 2], ["0", "1", "2"]),
        (["a", "a", " y "], ["a", "a (2)", "y"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("y", "")]), ["a 1", "a 2", "y"]),
    ],
)
def test_any_labels_name_columns_and_any_index_is_kept(customers, labels, names):
    plain = customers[["years", "plan", "churn"]]
    index = pd.MultiIndex.from_arrays([customers["plan"], customers["calls"]])  # with repeats
    frame = plain.set_axis(labels, axis=1).set_axis(index)
    model = lw.read(frame).fit("logistic", labels[2])
    assert [*model.predictors, model.target] == names
    expected = lw.read(plain).fit("logistic", "churn").predict().set_axis(index)
    pd.testing.assert_frame_equal(model.predict(frame[::-1]).iloc[:, :3], expected.iloc[::-1, :3])


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int32", "str", "category", "object"])
def test_a_category_may_arrive_as_numbers(customers, dtype):
    frame = customers.assign(
        calls=pd.Categorical(customers["calls"].clip(0, 3).map("{:02}".format))
    )
    model = lw.read(frame).fit("logistic", "churn")
    new = frame.assign(calls=customers["calls"].clip(0, 3).astype(dtype))
    pd.testing.assert_frame_equal(model.predict(new), model.predict())
    with pytest.warns(lw.NoticeWarning, match="does not know “9”"):
        assert "calls" in model.predict(new.head(1).assign(calls=9))["flag"].iloc[0]


@pytest.mark.parametrize("dtype", [bool, int, float])
def test_predicted_classes_compare_with_the_target(customers, dtype):
    frame = customers.assign(churn=(customers["churn"] == "no").astype(dtype))
    model = lw.read(frame).fit("tree", "churn", event=dtype(0))
    assert model.event in ("FALSE", "0")
    assert (model.predict()["prediction"] == frame["churn"]).mean() > 0.7


def test_a_later_change_to_the_frame_leaves_the_project_alone():
    frame = pd.DataFrame({"x": [1.0, 2.0]})
    project = lw.read(frame)
    frame.loc[0, "x"] = 9
    assert list(project.table["x"]) == [1, 2]


@pytest.mark.parametrize(
    ("zone", "texts"),
    [
        ("America/St_Johns", ["2024-01-01 08:30:00-0330", "", "2024-07-01 09:30:00-0230"]),
        ("Europe/London", ["2024-01-01 12:00:00Z", "", "2024-07-01 13:00:00+0100"]),
    ],
)
def test_a_zoned_time_is_shown_with_the_offset_of_its_own_day(zone, texts):
    noons = pd.to_datetime(["2024-01-01 12:00", None, "2024-07-01 12:00"], utc=True).as_unit("s")
    assert as_text("x", pa.array(noons.tz_convert(zone))).to_pylist() == texts
