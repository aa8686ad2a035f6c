import argparse
import json

import pytest

from analysis.cli import inspect_table
from analysis.core.errors import InputError


@pytest.fixture
def inspect(tmp_path, capsys):
    def inspect(text, *words):
        path = tmp_path / "table.csv"
        path.write_text(text, "utf-8")
        parser = argparse.ArgumentParser()
        inspect_table.add_parser(parser.add_subparsers())
        arguments = parser.parse_args(["inspect", str(path), *words])
        arguments.run(arguments)
        return capsys.readouterr()

    return inspect


def test_json_is_strict(inspect):
    output = inspect("paid,plan,when\n1,B,2024-02-03\ninf,A,\n3,,2024-11-04\n", "--json")
    assert output.err == ""
    assert json.loads(output.out, parse_constant=pytest.fail) == {
        "rows": 3,
        "columns": [
            {"name": "paid", "kind": "number", "missing": 0, "infinite": 1,
             "mean": 2, "min": 1, "max": 3},
            {"name": "plan", "kind": "category", "missing": 1, "levels": ["A", "B"],
             "ordered": False},
            {"name": "when", "kind": "date", "missing": 1,
             "min": "2024-02-03", "max": "2024-11-04"},
        ],
    }  # fmt: skip


def test_readable_text(inspect):
    lines = inspect("plan;paid\nA;1,5\nB;2,5\n").out.splitlines()
    assert lines[0] == "2 rows, 2 columns (utf-8, semicolon-separated, decimal comma)"
    assert lines[-1].split(maxsplit=3) == ["paid", "number", "0", "1.5 to 2.5, mean 2"]


@pytest.mark.parametrize(
    ("value", "option", "choice", "settled"),
    [
        ("01/02/2024", "--date-order", "month-first", "2024-01-02"),
        ("1.234", "--decimal", "v=point", 1.234),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(inspect, value, option, choice, settled):
    text = f"v;n\n{value};1\n"
    assert all(part in inspect(text).err for part in ("“v”", value, option))
    output = inspect(text, "--json", option, choice)
    assert (output.err, json.loads(output.out)["columns"][0]["min"]) == ("", settled)


@pytest.mark.parametrize("words", [("--kind", "number"), ("--kind", "v=whole")])
def test_a_mistyped_option(inspect, words):
    with pytest.raises(InputError, match="--kind"):
        inspect("v\n1\n", *words)
