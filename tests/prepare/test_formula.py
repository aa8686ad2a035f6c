"""Formulas, against hand calculations. All data are synthetic."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.core.errors import InputError
from analysis.data.table import DATE_TYPE, Column, Kind
from analysis.prepare.evaluation import FUNCTIONS
from analysis.prepare.expression import Constant, Ref
from analysis.prepare.formula import literal, parse, reference
from analysis.prepare.steps.columns import AddFormula
from tests.tables import table_of

WHEN = np.array(["2024-02-29T13:30", "1969-12-31T23:00", "NaT"], DATE_TYPE)
TABLE = table_of(
    **{"x": [2, 0, np.nan], "net paid": [10, 20, 30], "HCC.Score": [1, 2, np.inf]},
    **{"나이": [5, 6, 7], "a]b-c": [1, 1, 1], "plan": ["A", "B", None], "zone": ["1", "2", "1"]},
    when=Column("when", Kind.DATE, WHEN),
)


def worked_out(formula):
    step = AddFormula(formula, "result")
    step.check(TABLE, np.ones(3, bool))
    (column,) = step.make(TABLE)
    return "|".join(column.text(row) for row in range(3))


@pytest.mark.parametrize(
    ("formula", "cells"),
    [
        ("1 + x * 3 - 4 / 2", "5|-1|"),
        ("-x ^ 2", "-4|0|"),
        ("x ^ 3 ^ 2", "512|0|"),
        ("2 ** -x", "0.25|1|"),
        ("x ^ 0", "1|1|"),
        ("10 - x - 1", "7|9|"),
        ("net paid / x", "5||"),
        ("[net paid] + `나이` + [a]]b-c]", "16|27|38"),
        ("HCC.Score × 나이", "5|12|"),
        ("log(x) > 0", "1||"),
        ("sqrt(x - 1)", "1||"),
        ("x > 1 or 나이 = 7", "1|0|1"),
        ("x > 1 and 나이 < 7", "1|0|0"),
        ("x >= 0 & 나이 > 0", "1|1|"),
        ("not x = 2", "0|1|"),
        ('if(x > 1, "high", plan)', "high|B|"),
        ("if (x > 1) then 1 else if 나이 = 6 then missing else 3", "1||"),
        ("IFELSE(나이 = 7, -1, x)", "2|0|-1"),
        ("coalesce(x, 나이) + is_missing(plan)", "2|0|8"),
        ("plan <> 'A'", "0|1|"),
        ("zone = 1", "1|0|1"),
        ("zone in (2)", "0|1|0"),
        ("x in (-1, 0)", "0|1|"),
        ("number(zone) * 2", "2|4|2"),
        ('concat(plan, "-", 나이)', "A-5|B-6|"),
        ("min(x, 1, 나이) + max(x, 1)", "3|1|"),
        ("round(나이 / 2) + round(-x / 8, 1)", "2.7|3|"),
        ("round(pnorm(x), 5) + round(4 * atan(x / 2), 2)", "4.11725|0.5|"),
        ("mod(-나이, 3)", "1|0|2"),
        ("year(when) * 100 + month(when)", "202402|196912|"),
        ("concat(day(when), weekday(when), hour(when), quarter(when))", "294131|313234|"),
        ('when > "2000-01-01"', "1|0|"),
        ('floor(when - date("2024-02-01"))', "28|-19755|"),
    ],
)
def test_values(formula, cells):
    assert worked_out(formula) == cells


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (" ", "empty"),
        ("x +", "ends too soon"),
        ("(x", r"needs “\)”"),
        ("x 2", "Position 3"),
        ("[x", "never closed"),
        ("x; 1", "no meaning"),
        ("net payd + 1", "Did you mean “net paid”"),
        ("logg(x)", "no function “logg”"),
        ("__import__('os')", "no function"),
        ("x.__class__ + 1", "no column"),
        ("log(x, 2)", "takes 1 value, not 2"),
        ("plan + 1", "“plan” holds labels"),
        ('if(x, 1, "a")', "mixed with numbers"),
        ('plan = "a"', "no level “a”. Did you mean “A”"),
        ("x = missing", "is_missing"),
        ("0 < x < 5", "Join comparisons"),
        ("when > 2020", r"year\(when\)"),
        ('when > "soon"', "not a date"),
        ("x * 1e999", "too large"),
        ("1 + 1", "no column"),
        pytest.param("(" * 2000 + "x" + ")" * 2000, "deep", id="brackets"),
        pytest.param("x" + "+x" * 2000, "deep", id="sum"),
        pytest.param("x" * 6000, "5,000 characters", id="long"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(InputError, match=message):
        worked_out(formula)


@given(st.text(min_size=1, max_size=8))
def test_any_name_or_label_can_be_spelled(text):
    assert (parse(reference(text)), parse(literal(text))) == (Ref(text), Constant(text))


_LEAVES = st.sampled_from(["x", "plan", "when", "HCC.Score", "0", "1e300", '"A"', "missing"])
_FORMULAS = st.recursive(
    _LEAVES,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from([*"+-*/^<=&|", "in"]), inner),
        st.builds(
            lambda name, parts: f"{name}({', '.join(parts)})",
            st.sampled_from([*(name for name, f in FUNCTIONS.items() if f.help), "if"]),
            st.lists(inner, min_size=1, max_size=3),
        ),
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(_FORMULAS | st.text("x1+-*^(),.'\"[] if=", max_size=12))
def test_a_formula_is_refused_or_gives_each_row_the_value_it_has_alone(formula):
    try:
        together = worked_out(formula)
    except InputError:
        return
    rows = [AddFormula(formula, "r").make(TABLE.take(np.array([at])))[0] for at in range(3)]
    assert together == "|".join(row.text(0) for row in rows)
    assert "inf" not in together
