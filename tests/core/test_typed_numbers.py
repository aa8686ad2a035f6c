"""Numbers and lists as people type them."""

import pytest

from analysis.core.errors import InputError
from analysis.core.typed_numbers import exact_list, list_items, number_rows, number_text


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1, 2", "1 2"),
        ("1 2 3", "1 2 3"),
        ("1,2,3", "1 2 3"),
        ("1; 2;", "1 2"),
        ("25, 40 , 65,", "25 40 65"),
        ("100 200 300", "100 200 300"),
        ("50 100 150", "50 100 150"),
        ("0.01,0.1", "0.01 0.1"),
        ("1,5; 2,5", "1.5 2.5"),
        ("1,5 2,5", "1.5 2.5"),
        ("1,5;", "1.5"),
        ("1,000, 2,500.5", "1000 2500.5"),
        ("1 000; 1.234,5", "1000 1234.5"),
        ("−5\t1e3", "-5 1000"),
        ("", ""),
    ],
)
def test_a_list_with_one_reading(text, numbers):
    assert exact_list(text) == numbers.split()


@pytest.mark.parametrize("text", ["1,2", "1,000", "1 000", "10 000", "100 000", "1,000.5"])
def test_a_list_with_two_readings_is_refused_with_both(text):
    with pytest.raises(InputError, match="could be the one number"):
        exact_list(text)


@pytest.mark.parametrize(
    "text",
    [
        "1, 2; 3",
        "1 2; 3",
        "1,2, 3",
        "1,000,2,000",
        "10 000 20 000",
        "500 1 000",
        "1.2.3",
        "a",
        "1; nan",
        "inf",
    ],
)
def test_a_muddle_is_refused(text):
    with pytest.raises(InputError):
        exact_list(text)


def test_whole_numbers_words_and_dates_are_items_too():
    assert list_items("3,7", whole=True) == ["3", "7"]
    assert list_items("auto,0.5") == ["auto", "0.5"]
    assert list_items("2024-03-31 12:00; 2024-06-30") == ["2024-03-31 12:00", "2024-06-30"]


def test_one_number_is_never_made_of_several():
    assert [number_text(each) for each in ("1,5", "1,500", "1 500", "0,125")] == [
        "1.5",
        "1500",
        "1500",
        "0.125",
    ]
    assert [number_text(each) for each in ("1, 2", "1 2 3", "1,2,3")] == ["1, 2", "1 2 3", "1,2,3"]


def test_a_settings_rows():
    assert number_rows("0,1;5,0") == number_rows("0 1; 5, 0") == ((0, 1), (5, 0))
    assert number_rows("equal") == number_rows("") == number_rows("1,,2") == ()
