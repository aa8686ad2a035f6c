import math

import pytest

from analysis.core.wording import p_text


@pytest.mark.parametrize(
    ("p_value", "alone", "named"),
    [
        (0.03125001, "0.0313", "p = 0.0313"),
        (3.2e-7, "3.2e-07", "p = 3.2e-07"),
        (0.0, "<2e-16", "p < 2e-16"),
        (math.nan, "–", "p = –"),
    ],
)
def test_a_p_value_in_a_table_and_in_a_sentence(p_value, alone, named):
    assert (p_text(p_value), p_text(p_value, named=True)) == (alone, named)
