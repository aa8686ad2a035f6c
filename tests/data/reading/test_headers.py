import pytest

from analysis.data.reading import Topic


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,a,a (2)\n1,2,3\n4,5,6\n", ("a", "a (3)", "a (2)")),
        (",a\nx,1\ny,2\n", ("Column 1", "a")),
        ('"net\npaid",e\u0301\n1,2\n3,4\n', ("net paid", "é")),
        ("a b\nr1 1 2\nr2 3 4\n", ("Column 1", "a", "b")),
        ("a,b\nx,y\nz,w\n", ("a", "b")),
        ("name,q1,q2\nAnn,,\nBob,1,2\n", ("name", "q1", "q2")),
        ("Made,2024-01-01\nBy,Bob\n\nname,n\na,1\nb,2\n", ("name", "n")),
        ("region,2019,2020\nN,1,2\nS,3,4\n", ("region", "2019", "2020")),
        (",12,24,36\n2019,1,2,3\n2020,5,,\n", ("Column 1", "12", "24", "36")),
        ("id,2024-01-31\na,1\nb,3\n", ("id", "2024-01-31")),
        (",Men,,Women,\nage,n,sum,n,sum\n1,2,3,4,5\n2,3,4,5,6\n",
         ("age", "Men n", "Men sum", "Women n", "Women sum")),
        ("site,depth\n,(m)\nA,1\nB,2\n", ("site", "depth (m)")),
        ("at,all,all\nat,x,x\nat,n,m\nA,1,2\nB,3,4\n", ("at", "all x n", "all x m")),
        ("1.5,a\n2.5,b\n", ("Column 1", "Column 2")),
    ],
)  # fmt: skip
def test_names(read, text, names):
    table = read(text).table
    assert (table.names, table.row_count) == (names, 2)


def test_no_header_is_a_doubt_that_an_option_settles(read):
    assert [doubt.topic for doubt in read("5,7\n1,2\n").doubts] == [Topic.HEADER]
    assert read("5,7\n1,2\n", header_rows=0).doubts == ()
    assert read("5,7\n1,2\n", header_rows=1).table.names == ("5", "7")


def test_a_chosen_header_row(read, cells):
    assert cells(read("a,b\n\nc,d\n1,2\n", header_row=3).table) == {"c": ["1"], "d": ["2"]}


def test_a_first_row_of_odd_answers_is_still_data(read):
    assert read("id,a,b\nA,unknown,refused\nB,2,3\nC,3,4\nD,4,5\nE,5,6\n").table.row_count == 5


def test_a_total_that_does_not_add_up_is_kept(read):
    reading = read("firm,sales\nShell,10\nEni,20\nTotal,12\n")
    assert reading.table.row_count == 3
    assert "Row 4" in reading.doubts[0].message


def test_a_total_without_a_label(read):
    assert read("name,n\na,1\nb,2\nc,4\n,7\n").table.row_count == 3
    assert read("name,n\na,1\nb,2\nc,4\n,8\n").table.row_count == 4


def test_an_odd_row_after_a_blank_one_is_not_the_header(read):
    table = read("name,score\nAnn,\nBob,\n\nCy,absent\nDi,4\nEd,5\nFa,6\n").table
    assert (table.names, table.row_count) == (("name", "score"), 6)


def test_total_as_a_level_needs_no_comment(read):
    reading = read("loss,paid\nTotal,10\nPart,20\nPart,5\nTotal,12\n")
    assert (reading.table.row_count, reading.notices, reading.doubts) == (4, (), ())


def test_a_last_row_with_only_a_name_is_data(read):
    assert read("name,n\nAnn,1\nBo,2\nCy Young,\n").table.row_count == 3


def test_summary_rows_can_be_kept(read):
    text = "name,n\na,1\nb,2\nTotal,3\n"
    assert read(text).table.row_count == 2
    assert read(text, keep_summary_rows=True).table.row_count == 3
