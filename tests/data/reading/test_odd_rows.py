"""A row unlike the rest of its columns is left out and reported, or named in a doubt."""

import numpy as np
import pytest

from analysis.core.errors import InputError
from analysis.data.reading import Topic

ANSWERS = "".join(
    f"{900 + n},{('No', 'Yes')[n % 2]},{('Bus', 'Car')[n % 3 > 0]}\n" for n in range(9)
)
SHOPS = "region,shop,sales\nNorth,a,10\nNorth,b,20\n{}South,c,5\nSouth,d,16\n{}"
AREAS = "area,rate,size\n" + "".join(f"{'ABCDEF'[n]},{n}.5,{10 + n}\n" for n in range(6))


def test_a_second_row_of_headings(read):
    reading = read("id,Do you cycle?,How else?\n,Response,Response\n" + ANSWERS)
    assert (reading.table.names[1], reading.table.row_count) == ("Do you cycle?", 9)
    assert "row 2" in reading.notices[0]


def test_questions_describe_their_columns(read):
    ids = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4))
    rows = "".join(f"2024-01-1{n},{n}0,{20 + n},{('No', 'Yes')[n % 2]}\n" for n in range(8))
    table = read(f"StartDate,Progress,Q1,Q2\nStart,Progress,Your age,Again?\n{ids}\n{rows}").table
    assert (table.names, table.row_count) == (("StartDate", "Progress", "Q1", "Q2"), 8)
    assert (table["Q1"].description, table["Q2"].levels) == ("Your age", ("No", "Yes"))


def test_a_question_with_a_column_for_each_answer(read):
    rows = "".join(f"{n},{'Bus' * (n % 2)},{'Car' * (n % 3 > 0)},{'NY'[n % 2]}\n" for n in range(9))
    table = read("id,Travel,,Happy\n,Bus,Car,Response\n" + rows).table
    assert (table.names[1:3], table.row_count) == (("Travel Bus", "Travel Car"), 9)


def test_a_rare_first_case_is_data(read):
    reading = read("id,a,b\n899,Maybe,Boat\n" + ANSWERS)
    assert (reading.table.row_count, reading.notices, reading.doubts) == (10, (), ())


@pytest.mark.parametrize("years", ["area,2021,2021,2022,2022", ",2021,,2022,", ",2021,2021,2022,"])
def test_years_above_the_names(read, years):
    table = read(f"{years}\narea,m,f,m,f\nA,1,2,3,4\nB,5,6,7,8\nC,2,3,4,5\n").table
    assert (table.names, table.row_count) == (("area", "2021 m", "2021 f", "2022 m", "2022 f"), 3)


def test_a_file_of_words_without_a_header(read):
    text = "".join(f"u{n},{'abcde'[n]}@example.org,{('Leeds', 'York')[n % 2]}\n" for n in range(5))
    assert read(text).table.row_count == 5
    named = read("user,mail,town\n" + text)
    assert (named.table.row_count, named.doubts) == (5, ())
    (doubt,) = read("Ann,Leeds\nBob,York\nCy,Hull\nDi,Bath\n").doubts
    assert (doubt.topic, doubt.row) == (Topic.HEADER, 1)


@pytest.mark.parametrize(
    ("between", "below"),
    [
        ("North Total,,30\n", "South Total,,21\nGrand Total,,51\n"),
        ("North,Subtotal,30\n", "South,Subtotal,21\n"),
        ("Total for North,,30\n\n", "Total for South,,21\n"),
        ("North,,30\n", "South,,21\n,,51\n"),
        ("소계,,30\n", "소계,,21\n합계,,51\n"),
        ("Total,,30\nAverage,,15\n", "Total,,21\nAverage,,10.5\n"),
        ("", "Total,,51\nAverage,,12.75\n"),
        ("", "\nMean,,12.8\nMedian,,13\nMax,,20\n"),
    ],
)
def test_totals_and_averages(read, between, below):
    reading = read(SHOPS.format(between, below))
    assert reading.table["sales"].values.tolist() == [10, 20, 5, 16]
    assert (reading.doubts, "Left out" in reading.notices[0]) == ((), True)


def test_subtotals_above_their_rows_and_in_sections(read):
    above = "area,n\nNorth total,3\na,1\nb,2\nSouth total,9\nc,4\nd,5\n"
    assert read(above).table["n"].values.tolist() == [1, 2, 4, 5]
    part = "a,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nTotal,12\n"
    assert read(f"area,n\n{part}{part}Grand total,24\n").table.row_count == 8


def test_subtotals_of_a_long_table(read):
    groups = np.random.default_rng(1).integers(1, 99, (1400, 3))
    text = "".join(f"a,{a}\nb,{b}\nc,{c}\nTotal,{a + b + c}\n" for a, b, c in groups)
    assert read("shop,n\n" + text).table["n"].values.tolist() == groups.ravel().tolist()
    levels = "a,Average,1\nb,Good,2\n" * 3000
    assert read(f"shop,grade,n\n{levels}Total,,9000\n").table.row_count == 6000


@pytest.mark.parametrize("rows", [12, 60, 6000])
@pytest.mark.parametrize("word", ["Total", "Average", "All", ""])
def test_levels_that_sound_like_totals_are_data(read, rows, word):
    random = np.random.default_rng(rows)
    labels = [*random.choice([word, "Good", "Part", "Poor"], rows - 1), word]
    text = "".join(f"{x},{random.integers(3)},{random.integers(1, 4)}\n" for x in labels)
    assert read("loss,claims,band\n" + text).table.row_count == rows


@pytest.mark.parametrize(
    "legend",
    [
        "Special value,,\n:,not available,\nAvailable flags:,,\np,provisional,\n",
        "rate,per cent of the workforce,\nsize,in thousands,\n",
        "Legend,,\n\nA = Aberdeen,,\n",
    ],
)
def test_a_legend_after_a_blank_row(read, legend):
    reading = read(f"{AREAS},,\n{legend}")
    assert (reading.table.row_count, reading.doubts) == (6, ())
    assert "row 9" in reading.notices[0]


def test_a_heading_among_the_data_is_a_doubt_that_options_settle(read):
    text = AREAS.replace("D,", "Second half,,\nD,")
    (doubt,) = read(text).doubts
    assert (doubt.topic, doubt.row, "“Second half”" in doubt.message) == (Topic.ODD_ROW, 5, True)
    skipped, kept = read(text, skip_rows=(5,)), read(text, keep_rows=(5,))
    assert (skipped.table.row_count, kept.table.row_count) == (6, 7)
    assert skipped.doubts == kept.doubts == ()
    with pytest.raises(InputError, match="no row 9"):
        read(text, skip_rows=(9,))


def test_any_row_that_was_left_out_can_be_kept(read):
    assert read(SHOPS.format("", "Total,,51\n"), keep_rows=(6,)).table.row_count == 5
    assert read("id,a,b\n,Response,Response\n" + ANSWERS, keep_rows=(2,)).table.row_count == 10


@pytest.mark.parametrize("usual", ["", "12"])
def test_a_total_loss_is_a_row_of_data(read, usual):
    rows = "".join(f"P{n},{'total loss' if n == 3 else usual},{7 * n + 1}\n" for n in range(9))
    assert read("policy,remark,paid\n" + rows).table.row_count == 9


@pytest.mark.parametrize(
    "text",
    [
        "grade,built/Good,1990/Average,2001/Poor,1985/Good,2010/Average,1995",
        "year,loss,paid/2020,Partial,11/2020,Total,950/2021,Partial,37/2021,Total,800",
        "dish,qty,price/Rice,1,3/Soup,1,5/Dim Sum,2,9/Tea,1,2",
        "film,year,minutes/Up,2009,96/Heat,1995,170/Jaws,1975,124/Mean Girls,2004,97",
        "name,claims/Al,0/Bo,1/Cy,0/Di,0/Ed,0/Fay,0/,1",
        "site,lead,zinc/Source,ND,ND" + "".join(f"/{'AB'[n % 2]},{n}.5,{n}" for n in range(16)),
        "day,a,b"
        + "".join(f"/2024-01-0{n},{n},7" for n in range(1, 9))
        + "//2024-01-09,,/2024-01-10,,",
    ],
)
def test_a_case_that_only_looks_like_something_else_is_kept(read, text):
    lines = text.split("/")
    assert read("\n".join(lines)).table.row_count == sum(map(bool, lines)) - 1


@pytest.mark.parametrize("seed", range(20))
def test_levels_named_like_summaries_lose_no_row(read, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([12, 40, 300]))
    levels = (["Good", "Average", "Poor"], ["Partial", "Total"], ["All", "Fire", "Theft"])[seed % 3]
    cells = zip(
        rng.choice(levels, rows),
        rng.integers(1980, 2020, rows),
        rng.integers(1, 4, rows),
        strict=True,
    )
    text = "level,year,cars\n" + "".join(f"{a},{b},{c}\n" for a, b, c in cells)
    assert read(text).table.row_count == rows


def test_a_legend_goes_whole(read):
    rows = "".join(f"{'NS'[n % 2]},shop {n},{n}\n" for n in range(12))
    assert read(f"area,shop,sales\n{rows}\nKey:,,\nN,North,\nS,South,\n").table.row_count == 12
