"""A model as one SQL query."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import groupby
from textwrap import fill
from typing import cast

import numpy as np

from analysis import VERSION
from analysis.core.errors import InputError
from analysis.core.progress import Progress
from analysis.core.wording import quoted
from analysis.data.table import ColumnType, Kind
from analysis.export.code.dialects import DUCKDB, POSTGRESQL, SQLITE, Dialect
from analysis.export.code.scoring import scoring
from analysis.models.program import (
    COMPARISONS,
    MISSING,
    Input,
    Program,
    Style,
    is_never_missing,
    keys_by_value,
    respellings,
    run_of,
)
from analysis.models.protocol import Model
from analysis.prepare.expression import (
    Apply,
    Bands,
    Constant,
    Expression,
    IfElse,
    Lookup,
    Ref,
    Scalar,
)

TABLE = "input_rows"
_DEEPEST = 7  # before 3.46, SQLite's parser has a stack of 100 and each CASE takes up to 6
_LINE = 80
_ROW = "leafwise_row"
_LONGEST_NAME = 63  # bytes; PostgreSQL cuts off the rest
_BREAK = "\0"  # stands for a line break in a name, until the query has been indented


@cache
def _tail_polynomial() -> list[float]:
    """P, highest power first, such that the normal tail beyond z is t·exp(P(2t − 1) − z²/2).

    Here t = 3 / (3 + z). Not every database has the error function. This is within 1e-13 of it.
    """
    from scipy.special import erfcx

    def exact_value(u: np.ndarray) -> np.ndarray:
        t = (u + 1) / 2
        return np.log(erfcx((3 / t - 3) / np.sqrt(2)) / 2 / t)

    series = np.polynomial.Chebyshev.interpolate(exact_value, 23)
    return series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()


def _name(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\n", _BREAK) + '"'


def _variable(name: str) -> str:
    return name if name.isascii() else _name(name)


def _block(opening: str, parts: list[str], closing: str, separator: str = " ") -> str:
    """On one line if it fits. A literal never holds a line break, so indenting is safe."""
    gap = "" if opening.endswith("(") else " "
    line = f"{opening}{gap}{separator.join(parts)}{gap}{closing}"
    if len(line) <= _LINE and "\n" not in line:
        return line
    body = (separator.rstrip() + "\n").join(parts)
    return f"{opening}\n{_indented(body, 2)}\n{closing}"


def _case(*branches: str, subject: str = "") -> str:
    return _block(f"CASE {subject}".rstrip(), list(branches), "END")


def _indented(text: str, width: int) -> str:
    return " " * width + text.replace("\n", "\n" + " " * width)


class _Printer:
    def __init__(self, program: Program, dialect: Dialect) -> None:
        self.program, self.dialect = program, dialect

    def literal(self, value: Scalar) -> str:
        if value is None or isinstance(value, str):
            return "NULL" if value is None else self.text(value)
        text = repr(float(value))
        if self.dialect.exponent and "e" not in text:
            text = text.removesuffix(".0") + self.dialect.exponent
        text += self.dialect.cast
        return f"({text})" if value < 0 else text

    def text(self, text: str) -> str:
        def is_plain(character: str) -> bool:
            return character.isprintable() and character not in self.dialect.unsafe

        if text.isprintable() and not any(each in text for each in self.dialect.unsafe):
            return "'" + text.replace("'", "''") + "'"
        if self.dialect is POSTGRESQL:  # whose text cannot hold the character zero
            text = text.replace("\0", "\N{REPLACEMENT CHARACTER}")
        spelled: list[str] = []
        for plain, characters in groupby(text, is_plain):
            run = "".join(characters)
            codes = (f"{self.dialect.character}({ord(each)})" for each in run)
            spelled += [self.text(run)] if plain else codes
        return f"({' || '.join(spelled)})"

    def among(self, subject: str, keys: list[float | str]) -> str:
        if len(keys) == 1:
            return f"{subject} = {self.literal(keys[0])}"
        return f"{subject} IN ({', '.join(map(self.literal, keys))})"

    def truth(self, node: Expression) -> str:
        match node:
            case Apply("=", (Apply("coalesce", (Apply() as test, Constant(0.0))), Constant(0.0))):
                return f"({self.truth(test)}) IS NOT TRUE"
            case Apply("marked_in", (code, marks)):
                return f"SUBSTR({self.value(marks)}, CAST({self.value(code)} AS INT) + 1, 1) = '1'"
            case Apply(function=sign, arguments=(left, right)) if sign in COMPARISONS:
                return f"{self.value(left)} {sign.replace('!=', '<>')} {self.value(right)}"
            case Apply(function="and" | "or"):
                return f"({f' {node.function.upper()} '.join(map(self.truth, node.arguments))})"
            case Apply(function="is_missing"):
                return f"{self.value(node.arguments[0])} IS NULL"
            case Apply(function="coalesce"):
                return _block("COALESCE(", [self.truth(each) for each in node.arguments], ")", ", ")
            case Constant(value=float()):
                return "TRUE" if node.value else "FALSE"
            case Lookup(_, cases, Constant(None)) if cases and {v for _, v in cases} <= {0, 1}:
                x, groups = self.value(node.subject), keys_by_value(node).items()
                tests = ((self.among(x, keys), self.truth(Constant(v))) for v, keys in groups)
                return _case(*(f"WHEN {test} THEN {truth}" for test, truth in tests))
        return f"{self.value(node)} <> 0"

    def _label(self, x: str) -> str:
        awkward = [
            f"WHEN {x} = {self.literal(float(text))} THEN '{text}'"
            for text in self.program.long_numerals
        ]
        whole = (
            f"WHEN {x} = FLOOR({x}) AND ABS({x}) < 1e16 THEN CAST(CAST({x} AS BIGINT) AS VARCHAR)"
        )
        return _case(whole, *awkward, f"ELSE CAST({x} AS VARCHAR)")

    def _normal_share(self, x: str) -> str:
        t, polynomial = f"(3 / (3 + ABS({x})))", ""
        for each in map(self.literal, _tail_polynomial()):
            polynomial = f"({polynomial} * (2 * {t} - 1)\n + {each})" if polynomial else each
        tail = f"CASE WHEN ABS({x}) > 37 THEN 0 ELSE {t} * EXP({polynomial} - {x} * {x} / 2) END"
        return (
            f"(CASE WHEN {x} < 0 THEN 0 ELSE 1 END + CASE WHEN {x} < 0 THEN 1 ELSE -1 END * {tail})"
        )

    def _call(self, node: Apply) -> str:
        name = node.function
        if name in (*COMPARISONS, "and", "or", "is_missing"):
            return self.dialect.counted.format(self.truth(node))
        if name in ("+", "-", "*"):
            return _block("(", [self.value(each) for each in run_of(node)], ")", f" {name} ")
        arguments = [self.value(each) for each in node.arguments]
        if name == "coalesce":
            return _block("COALESCE(", arguments, ")", ", ")
        if name in ("label", "pnorm"):
            return (self._label if name == "label" else self._normal_share)(*arguments)
        return self.dialect.functions[name].format(*arguments)

    def _choice(self, node: IfElse) -> str:
        """A choice that follows an ELSE goes on in the same CASE."""
        branches, rest = list[str](), cast(Expression, node)
        while isinstance(rest, IfElse) and (
            rest.otherwise == MISSING or is_never_missing(rest.condition)
        ):
            match test := rest.condition:
                case Apply("coalesce", (first, Constant(0.0))):  # WHEN takes NULL as false
                    test = first
            branches.append(f"WHEN {self.truth(test)} THEN {self.value(rest.then)}")
            rest = rest.otherwise
        if branches:
            return _case(*branches, *([] if rest == MISSING else [f"ELSE {self.value(rest)}"]))
        then, other = self.value(node.then), self.value(node.otherwise)
        subject = f"({self.truth(node.condition)})"
        return _case(f"WHEN TRUE THEN {then}", f"WHEN FALSE THEN {other}", subject=subject)

    def _look_up(self, node: Lookup) -> str:
        if isinstance(node.subject, Constant) and node.subject.value in dict(node.cases):
            return self.literal(dict(node.cases)[node.subject.value])
        x, groups = self.value(node.subject), keys_by_value(node).items()
        cases = [f"WHEN {self.among(x, keys)} THEN {self.literal(value)}" for value, keys in groups]
        if node.otherwise != MISSING or not cases:
            cases.append(f"WHEN {x} IS NOT NULL THEN {self.value(node.otherwise or node.subject)}")
        return _case(*cases)

    def value(self, node: Expression) -> str:
        match node:
            case Ref():
                return _variable(node.column)
            case Constant():
                return self.literal(node.value)
            case Apply():
                return self._call(node)
            case IfElse():
                return self._choice(node)
            case Lookup():
                return self._look_up(node)
        assert isinstance(node, Bands)
        x, values = self.value(node.subject), map(self.literal, node.values)
        sign = "<" if node.starts else "<="
        tests = [*(f"{x} {sign} {self.literal(edge)}" for edge in node.edges), f"{x} IS NOT NULL"]
        return _case(*(f"WHEN {test} THEN {v}" for test, v in zip(tests, values, strict=True)))

    def reading(self, each: Input, type_: ColumnType) -> str:
        # With the table's name before it, SQLite cannot take an absent column for a piece of text.
        cell = f"{TABLE}.{_name(each.column)}"
        if each.kind is Kind.DATE:
            return self.dialect.days.format(cell)
        if each.kind is Kind.NUMBER:
            return self.dialect.functions["number"].format(cell)
        label = f"NULLIF(TRIM(CAST({cell} AS VARCHAR)), '')"
        cases = [f"WHEN {self.text(a)} THEN {self.text(b)}" for a, b in respellings(type_).items()]
        return _case(*cases, f"ELSE {label}", subject=label) if cases else label


def _schedule(program: Program, late: bool) -> dict[str, int]:
    """An assignment's stage is the first after those that it reads, or else as late as can be."""
    stage_of = {each.variable: 0 for each in program.inputs}
    for each in program.assignments:
        stage_of[each.variable] = 1 + max((stage_of[name] for name in each.reads), default=0)
    latest: dict[str, int] = {}
    for each in reversed(program.assignments) if late else ():
        stage = stage_of[each.variable] = latest.get(each.variable, stage_of[each.variable])
        latest.update({name: min(latest.get(name, stage), stage - 1) for name in each.reads})
    return stage_of


def _stages(model: Model, program: Program, dialect: Dialect, style: Style) -> list[dict[str, str]]:
    """Each variable's SQL. Where each tree has a column, it is made only just before its sum."""
    printer, stage_of = _Printer(program, dialect), _schedule(program, late=style.is_wide)
    stages = {0: {x.variable: printer.reading(x, model.inputs[x.column]) for x in program.inputs}}
    for each in program.assignments:
        style.check()
        # PostgreSQL would take a number that is always NULL for text.
        is_typed = isinstance(each.expression, Apply) or each.variable in program.labelled
        value = printer.value(each.expression) + ("" if is_typed else dialect.cast)
        stages.setdefault(stage_of[each.variable], {})[each.variable] = value
    return [stages[at] for at in sorted(stages)]


def _passed_on(program: Program, stages: list[dict[str, str]]) -> list[set[str]]:
    """Per stage, the variables from before it that are still needed after it."""
    reads = {each.variable: each.reads for each in program.assignments}
    needed, passed = {ref.column for ref in program.outputs.values()}, []
    for stage in reversed(stages):
        passed.append(needed - stage.keys())
        needed = passed[-1].union(*(reads.get(variable, ()) for variable in stage))
    return passed[::-1]


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n" + _indented(",\n".join(columns), 2) + f"\nFROM {source}"


def _step(number: int, select: str, manner: str = "") -> str:
    return f"step_{number} AS {manner}(\n{_indented(select, 2)}\n)"


def _assigned(stage: Mapping[str, str]) -> list[str]:
    return [f"{value} AS {_variable(name)}" for name, value in stage.items()]


def _outputs(program: Program) -> list[str]:
    return [f"{_variable(ref.column)} AS {_name(name)}" for name, ref in program.outputs.items()]


def _streamed(program: Program, stages: list[dict[str, str]], _dialect: Dialect) -> str:
    """For DuckDB. Of two columns with one name the first keeps it, so the new ones come first."""

    def all_but(names: set[str]) -> str:
        listed = fill(", ".join(map(_variable, sorted(names))), _LINE)
        return f"* EXCLUDE ({listed})" if names else "*"

    source, steps, held = TABLE, [], set[str]()
    for number, (stage, passed) in enumerate(zip(stages, _passed_on(program, stages), strict=True)):
        steps.append(
            _step(number + 1, _select([*_assigned(stage), all_but(held - passed)], source))
        )
        source, held = f"step_{number + 1}", passed | stage.keys()
    # RENAME passes over a column that is absent, and ignores capitals.
    taken = {name.lower(): name for name in program.outputs}.values()
    renamed = ", ".join(f"{_name(name)} AS {_name(name + '_input')}" for name in taken)
    own = f"{all_but(held)}\nRENAME ({renamed})"
    return "WITH " + ",\n".join(steps) + "\n" + _select([own, *_outputs(program)], source)


def _materialised(
    program: Program, stages: list[dict[str, str]], dialect: Dialect, first: str, source: str
) -> str:
    """A stage passes on only what later ones read, since the database limits its columns."""
    selects = []
    for number, (stage, passed) in enumerate(zip(stages, _passed_on(program, stages), strict=True)):
        columns = [_ROW if number else first, *map(_variable, sorted(passed)), *_assigned(stage)]
        if dialect.most_columns and len(columns) > dialect.most_columns:
            raise InputError(
                f"This model needs {len(columns):,} columns at once, and {dialect.name} holds "
                f"{dialect.most_columns:,}. Use fewer predictors, or choose DuckDB or Python."
            )
        selects.append(_select(columns, f"step_{number}" if number else source))
    # Unless it is materialised, each use of a column would work it out again.
    return ",\n".join(_step(at, each, "MATERIALIZED ") for at, each in enumerate(selects, 1))


def _joined_by_row(program: Program, stages: list[dict[str, str]], dialect: Dialect) -> str:
    """For SQLite."""
    numbered = _step(0, _select([f"ROW_NUMBER() OVER () AS {_ROW}", "*"], TABLE), "MATERIALIZED ")
    steps = [numbered, _materialised(program, stages, dialect, _ROW, f"step_0 AS {TABLE}")]
    last = f"step_{len(stages)}"
    outputs = [f"{last}.{each}" for each in _outputs(program)]
    # In a subquery, the later of two columns with one name gets a number.
    result = _select([*outputs, "step_0.*"], f"step_0 JOIN {last} USING ({_ROW})")
    ordered = f"SELECT * FROM (\n{_indented(result, 2)}\n) ORDER BY {_ROW}"
    return "WITH " + ",\n".join(steps) + "\n" + ordered


def _cut(name: str, size: int = _LONGEST_NAME) -> str:
    return name.encode()[:size].decode(errors="ignore")


def _with_whole_row(program: Program, stages: list[dict[str, str]], dialect: Dialect) -> str:
    """For PostgreSQL, where a row of the input can go through the stages as one value."""
    seen: dict[str, str] = {}
    for each in program.inputs:
        if (other := seen.setdefault(_cut(each.column), each.column)) != each.column:
            raise InputError(
                f"PostgreSQL keeps {_LONGEST_NAME} bytes of a name, so it cannot tell "
                f"{quoted(other)} from {quoted(each.column)}. Shorten one in your file."
            )
    named = {
        name if _cut(name) == name else f"{_cut(name, _LONGEST_NAME - 4)}_{at}": ref
        for at, (name, ref) in enumerate(program.outputs.items())
    }
    # Inside a function, the star is the row, even if a column has the table's name.
    steps = _materialised(program, stages, dialect, f"COALESCE({TABLE}.*) AS {_ROW}", TABLE)
    outputs = _outputs(replace(program, outputs=named))
    return (
        "SET jit = off;  -- compiling a long query takes far longer than running it\n"
        f"WITH {steps}\n{_select([f'({_ROW}).*', *outputs], f'step_{len(stages)}')}"
    )


_QUERIES = {DUCKDB.name: _streamed, SQLITE.name: _joined_by_row, POSTGRESQL.name: _with_whole_row}


def as_sql(model: Model, dialect: Dialect = DUCKDB, progress: Progress | None = None) -> str:
    style = Style(
        _DEEPEST,
        is_wide=not dialect.most_columns,  # DuckDB plans a sum of names much faster than of trees
        most_splits=dialect.most_splits,
        language=f"SQL for {dialect.name}",
        alternative=" The Python function takes more.",
        check=(progress or Progress()).check,
    )
    program, _ = scoring(model, style)
    stages = _stages(model, program, dialect, style)
    query = _QUERIES[dialect.name](program, stages, dialect).replace(_BREAK, "\n")
    return (
        f"-- Predictions of {model.name!r} for {model.roles.target!r}.\n"
        f"-- Written by Leafwise {VERSION} for {dialect.name}.\n"
        f"-- Make {TABLE} a table or a view of the rows to score, with NULL for what is missing.\n"
        "-- The result has its columns and the predictions.\n"
        f"{query};\n"
    )
