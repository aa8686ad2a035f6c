"""Names that are shortened stay apart, and numbers in a column line up."""

from hypothesis import given
from hypothesis import strategies as st

from analysis.core.wording import column_format, told_apart


def test_what_the_names_share_goes_first():
    names = [f"agecat = {at} × gender = M" for at in range(2, 7)]
    assert all(str(at + 2) in name for at, name in enumerate(told_apart(names, 14)))
    models = ["GLM 1 (all rows)", "GLM 2 (all rows)", "Tree 1"]
    assert [name[:5] for name in told_apart(models, 10)] == ["GLM 1", "GLM 2", "Tree "]


@given(st.text("ab 가_", max_size=40), st.text("ab 가_", max_size=40), st.integers(8, 30))
def test_names_that_differ_anywhere_stay_apart_and_within_the_limit(head, tail, most):
    short = told_apart([f"{head}{core}{tail}" for core in ("x", "y", "12", "13")], most)
    assert len(set(short)) == 4 and max(map(len, short)) <= most


def written(values, **options):
    return list(map(column_format(values, **options), values))


def test_a_column_shares_its_decimals_and_loses_no_small_number():
    assert written([13.24, 11.5, 2.0]) == ["13.24", "11.50", "2.00"]
    assert written([0.5, 0.25]) == ["0.50", "0.25"] and written([3, 12000]) == ["3", "12,000"]
    assert written([5.1234, 3e-9])[1] == "3.00e-09"


def test_multipliers_near_one_differ_from_it():
    assert written([1.0000303, 0.5237317], around=1) == ["1.000030", "0.523732"]
