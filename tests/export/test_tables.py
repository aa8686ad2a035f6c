import zipfile

import pytest

from analysis.export.tables import as_html, as_text, write_rows


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+1+1", "-2+3", " =1", "-cmd"])
def test_formulas_stay_text(text):
    assert as_text([[text]]) == f"'{text}\n"


@pytest.mark.parametrize("text", ["-1.5", "+3", "-1,200.50", "-5%", "-1e-3", "-", "a=b", "O'Brien"])
def test_other_text_is_unchanged(text):
    assert as_text([[text]]) == f"{text}\n"


def test_markup_stays_text():
    assert "<th>&lt;b&gt;</th>" in as_html([["<b>"], [1.0]])


def test_a_workbook_holds_no_formula(tmp_path):
    write_rows([["=A"], ["=1+1"], [2.5]], tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=1+1</t>" in sheet and "<v>2.5</v>" in sheet and "<f>" not in sheet


def test_a_locale_with_decimal_commas(tmp_path):
    rows = [["v1.2", "n"], ["a.b", -1.5e-7], ["c", 1234.5]]
    assert as_text(rows, ",") == "v1.2\tn\na.b\t-1,5e-07\nc\t1234,5\n"
    assert '<td x:num="1234.5" sdval="1234.5" sdnum="1033;">1234,5</td>' in as_html(rows, ",")
    write_rows(rows, tmp_path / "t.csv", ",")
    assert (tmp_path / "t.csv").read_text("utf-8-sig") == "v1.2;n\na.b;-1,5e-07\nc;1234,5\n"
