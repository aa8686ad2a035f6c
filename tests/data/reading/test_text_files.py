import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.data.reading import Topic, delimited, read_pasted
from analysis.data.table import Kind

CLEAN = "plan,paid,age\nBásico,1200.5,31\nPlus,99.25,45\nBásico,-3,50\n"
TABLE = {
    "plan": ["Básico", "Plus", "Básico"],
    "paid": ["1200.5", "99.25", "-3"],
    "age": ["31", "45", "50"],
}
GERMAN = "plan;paid;age\nBásico;1.200,5;31\nPlus;99,25;45\nBásico;-3;50\n"
SAVED_AS = {
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "end-of-file mark": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "aligned, with a tab": CLEAN.replace(",3", "\t3").replace(",", "   "),
    "uneven tabs": CLEAN.replace(",", "\t").replace("Plus", "Plus\t"),
    "padded": CLEAN.replace(",", " ,\xa0"),
    "spaced quotes": CLEAN.replace(",31", ', "31"'),
    "single quotes": CLEAN.replace("Básico", "'Básico'").replace("Plus", "'Plus'"),
    "german": GERMAN,
    "excel hint": "sep=;\n" + GERMAN,
    "trailing separators": CLEAN.replace("\n", ",,\n") + ",,,,\n",
    "saved under two locales": GERMAN.replace("\n", ";;,,\n") + ";;;;,,\n",
    "title": "Claims extract,,\n,,\n" + CLEAN,
    "details": "Exported:,2024-01-01\nBy:,Ann\n" + CLEAN,
    "comments": "# plan, paid, and age, by member\n" + CLEAN,
    "blank rows": CLEAN.replace("\nPlus", "\n\n,,\n  \nPlus"),
    "total": CLEAN + "Total,1296.75,126\n",
    "total first": CLEAN.replace("age\n", "age\nTotal,1296.75,126\n"),
    "footnote": CLEAN + "\nSource: our books, 2024\n",
    "repeated header": CLEAN.replace("Plus", "plan,paid,age\nPlus"),
    "markdown": CLEAN.replace("age\n", "age\n---,---,---\n").replace(",", " | "),
    "decomposed accent": CLEAN.replace("á", unicodedata.normalize("NFD", "á"), 1),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


def test_a_clean_file_needs_no_comment(read, cells):
    reading = read(CLEAN)
    assert cells(reading.table) == TABLE
    assert (reading.notices, reading.doubts) == ((), ())


@pytest.mark.parametrize("way", SAVED_AS)
def test_each_way_of_saving_gives_the_same_table(read, cells, way):
    reading = read(SAVED_AS[way])
    assert cells(reading.table) == TABLE
    assert reading.doubts == ()


def test_pasted_cells(cells):
    assert cells(read_pasted(CLEAN.replace(",", "\t")).table) == TABLE


def test_decisions_and_first_rows_fill_a_preview(read):
    reading = read(("Extract\n\n" + GERMAN).encode("cp1252"))
    decided = reading.decisions
    assert (decided.encoding, decided.separator, decided.decimal) == ("cp1252", ";", ",")
    assert (decided.header_row, decided.header_rows) == (3, 1)
    assert reading.grid.rows(0, 3) == [["Extract", "", ""], ["", "", ""], ["plan", "paid", "age"]]


def test_the_original_keeps_each_cell_as_written(read, cells):
    original = read('zip,paid\n01234,"$1,200.50"\n NA ,\n').original()
    assert cells(original) == {"zip": ["01234", " NA "], "paid": ["$1,200.50", ""]}
    assert {column.kind for column in original.columns} == {Kind.TEXT}


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("서울", "cp949"), ("España", "cp1252"), ("l’an", "cp1252"), ("°²", "utf-8"), ("€", "utf-8")],
)
def test_the_only_accent_may_come_last(read, label, encoding):
    text = "place,n\n" + "plain,1\n" * 20_000 + f"{label},2\n"
    assert set(read(text.encode(encoding)).table["place"].levels) == {"plain", label}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "cp1252"),
        (CLEAN, "utf-16-be"),
        ("Temp (°C),n\n1,2\n", "cp1252"),
        ("이름,도시\n김철수,서울\n", "cp949"),
        ("姓名,城市\n李四,上海\n", "gb18030"),
    ],
)
def test_any_encoding_but_unicode_is_a_guess(read, cells, text, encoding):
    reading = read(text.encode(encoding))
    assert cells(reading.table) == cells(read(text).table)
    assert [doubt.topic for doubt in reading.doubts] == [Topic.ENCODING]


@pytest.mark.parametrize("value", ["£5", "✓", "±", "½"])
def test_valid_utf8_is_never_taken_for_anything_else(read, value):
    reading = read(f"a,b\n1,{value}\n2,{value}\n")
    assert (reading.original()["b"].text(0), reading.doubts) == (value, ())


def test_spaces_and_one_tab_without_a_header(read, cells):
    table = read('21.0   6   2875.  1\t"alpha one"\n14.5   8   4129.  3\t"beta"\n').table
    assert [each[0] for each in cells(table).values()] == ["21", "6", "2875", "1", "alpha one"]
    assert read("full name\tn\nAnn Lee\t1\nBo Park\t2\n").table.names == ("full name", "n")


@pytest.mark.parametrize("rows", [6, 900])
def test_rows_of_many_lengths_keep_their_order(read, cells, rows):
    text = "".join(f'{n},"x\ny"' + ",z" * (n % 3) + "\n" for n in range(rows))
    table = cells(read("n,a,b,c\n" + text, separator=",").table)
    assert table["n"] == [str(n) for n in range(rows)]
    assert table["c"] == ["", "", "z"] * (rows // 3)


def test_a_separator_beyond_ascii(read, cells):
    assert cells(read('a§b\n1§"x§y"\n', separator="§").table) == {"a": ["1"], "b": ["x§y"]}


def test_an_unlikely_encoding_is_a_doubt_that_an_option_settles(read):
    data = "Имя;Город\nИван;Москва\nПётр;Казань\n".encode("cp1251")
    assert [doubt.topic for doubt in read(data).doubts] == [Topic.ENCODING]
    assert read(data, encoding="cp1251").table.names == ("Имя", "Город")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("v\n1,5\n2,25\n", ["1.5", "2.25"]),
        ("v\nAnn Lee\nBo Park\n", ["Ann Lee", "Bo Park"]),
        ("v\nLee, Ann\nPark, Bo\n", ["Lee, Ann", "Park, Bo"]),
        ("v\n1\n\n3\n\n", ["1", "", "3"]),
    ],
)
def test_single_columns(read, cells, text, values):
    assert cells(read(text).table) == {"v": values}


@pytest.mark.parametrize("rows_before", [2, 500])
@pytest.mark.parametrize(
    ("line", "value"),
    [('"a\nb"', "a\nb"), ('"a ""b"", c"', 'a "b", c'), ('5" pipe', '5" pipe'), ('"a" b', "a b")],
)
def test_quotes_near_the_top_and_far_down(read, rows_before, line, value):
    table = read("n,v\n" + "1,x\n" * rows_before + f"2,{line}\n3,x\n").table
    assert table.row_count == rows_before + 2
    assert table["v"].text(rows_before) == value


@pytest.mark.parametrize("rows_before", [2, 500])
@pytest.mark.parametrize(("line", "words"), [("1,2,3", "more than 2"), ("1", "fewer than 2")])
def test_ragged_rows_are_kept_and_named(read, rows_before, line, words):
    reading = read("a,b\n" + "1,2\n" * rows_before + f"{line}\n5,6\n")
    assert reading.table.row_count == rows_before + 2
    assert f"Row {rows_before + 2} has {words}" in reading.doubts[0].message


def test_quotes_that_join_whole_rows_are_a_doubt(read):
    assert "Lines 2 to 3" in read('a,b,c\n1,"x,2\n3,y",4\n5,z,6\n').doubts[0].message


def test_a_zip_offers_its_tables(read, cells):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("small.csv", "n\n1\n")
        archive.writestr("claims.csv", CLEAN)
    assert cells(read(packed.getvalue()).table) == TABLE
    assert read(packed.getvalue(), sheet="small.csv").table.names == ("n",)


LABELS = st.text('abé한 ,;"\t|', max_size=6).map(lambda text: f"x{text}y")
ROWS = st.tuples(LABELS, st.integers(-(10**9), 10**9), st.dates())


@settings(derandomize=True, database=None, max_examples=80, deadline=None)
@given(
    rows=st.lists(ROWS, min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    grouped=st.booleans(),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.booleans(),
)
def test_what_is_written_is_read(rows, separator, decimal, grouped, line_end, quoting, title):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([["Report"], []] if title else [])
    writer.writerow(["label", "amount", "day"])
    marks = str.maketrans(".,", ",." if decimal == "," else ".,")
    for label, cents, day in rows:
        writer.writerow([label, f"{cents / 100:{',' * grouped}.2f}".translate(marks), day])
    table = read_pasted(text.getvalue()).table
    labels, cents, days = zip(*rows, strict=True)
    assert [table["label"].text(row) for row in range(len(rows))] == list(labels)
    assert table["amount"].values.tolist() == [amount / 100 for amount in cents]
    assert table["day"].values.tolist() == np.array(days, "datetime64[ms]").tolist()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_pieces_of_a_long_file_join_up_with_ragged_rows_in_place(read, monkeypatch, end):
    monkeypatch.setattr(delimited, "_PIECE", 50)
    lines = [f"{n},{n % 7}" if n % 13 == 5 else f"{n},{n % 7},{n % 3}" for n in range(200)]
    table = read(end.join(["a,b,c", *lines, ""])).table
    assert table["a"].values.tolist() == list(range(200))
    assert table["c"].missing.tolist() == [n % 13 == 5 for n in range(200)]


def test_no_piece_starts_inside_a_quoted_cell(read, monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE", 7)
    notes = ["plain", 'a\n"b" c', "a\nb,", 'x,\n1,"y', "last\n"] * 8
    lines = (f'{n},"{note.replace(chr(34), 2 * chr(34))}",{n}\n' for n, note in enumerate(notes))
    table = read("id,note,again\n" + "".join(lines)).table
    assert table["again"].values.tolist() == list(range(40))
    assert [table["note"].text(at) for at in range(40)] == [note.strip() for note in notes]
