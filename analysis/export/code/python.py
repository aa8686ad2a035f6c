"""A model as one Python function that needs only the standard library."""

import ast
import re

from analysis import VERSION
from analysis.core.progress import Progress
from analysis.data.reading import MISSING_MARKERS
from analysis.data.table import Kind
from analysis.export.code.scoring import scoring
from analysis.models.program import (
    Assignment,
    Input,
    Style,
    Walk,
    is_never_missing,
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
    children,
)

# The exported file gets those of these that it uses.
_SUPPORT = '''
def _missing(value):
    return value != value


def _first(*values):
    return next((value for value in values if not _missing(value)), MISSING)


def _apply(function, *values):
    """Missing if an argument is, or if the result is no finite number."""
    if any(map(_missing, values)):
        return MISSING
    try:
        result = float(function(*values))
    except (ArithmeticError, ValueError):
        return MISSING
    return result if math.isfinite(result) else MISSING


def _choose(condition, then, otherwise):
    return MISSING if _missing(condition) else then if condition else otherwise


def _and(left, right):
    return 0.0 if 0 in (left, right) else _apply(lambda *_: 1, left, right)


def _or(left, right):
    return 1 - _and(_apply(operator.not_, left), _apply(operator.not_, right))


def _look_up(value, cases, otherwise):
    return MISSING if _missing(value) else cases.get(value, otherwise)


def _band(value, edges, results):
    return MISSING if _missing(value) else results[sum(value > edge for edge in edges)]


def _band_from(value, starts, results):
    return MISSING if _missing(value) else results[sum(value >= start for start in starts)]


def _add_trees(trees, values):
    """A tree is the way in, then its splits. A way is a split's position, or a leaf's value."""
    total = 0.0
    for tree in trees:
        way = tree[0]
        while isinstance(way, int):
            place, test, operand, if_so, if_not = tree[way]
            x = values[place]
            if test == "marked_in":  # the operand has a 1 for each level that passes
                passes = x < len(operand) and operand[int(x)] == "1"
            else:
                passes = x < operand if test == "<" else x >= operand
            way = if_so if passes else if_not
        total += way
    return total


def _label(value):
    if _missing(value):
        return MISSING
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value)


def _join(left, right):
    return MISSING if _missing(left) or _missing(right) else left + right


def _date(days):
    return datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=round(days * 864e5))


def _is_blank(cell):
    return cell is None or str(cell).strip() in MARKS_OF_MISSING


def _read_number(row, name):
    if _is_blank(row[name]):
        return MISSING
    try:
        return _apply(float, float(row[name]))
    except ValueError:
        raise ValueError(f"{name} must be a number, not {row[name]!r}") from None


def _read_label(row, name, levels={}):
    """`levels` has those that look like a missing value, or that arrive as a truth or a number."""
    label = _label(row[name])
    return levels.get(label) or (MISSING if _is_blank(row[name]) else label.strip())


def _read_date(row, name):
    if _is_blank(row[name]):
        return MISSING
    moment = datetime.datetime.fromisoformat(str(row[name]).strip())
    moment = moment.replace(tzinfo=None) - (moment.utcoffset() or datetime.timedelta())  # in UTC
    return (moment - datetime.datetime(1970, 1, 1)) / datetime.timedelta(days=1)
'''
_APPLIED = {
    "/": "operator.truediv",
    "^": "math.pow",
    "<": "operator.lt",
    "<=": "operator.le",
    ">": "operator.gt",
    ">=": "operator.ge",
    "=": "operator.eq",
    "!=": "operator.ne",
    "mod": "operator.mod",
    "abs": "abs",
    "number": "float",
    "sign": "lambda x: (x > 0) - (x < 0)",
    "pnorm": "lambda x: math.erfc(-x / math.sqrt(2)) / 2",
    **{
        name: f"math.{name}"
        for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "atan", "floor")
    },
    **{name: f"lambda days: _date(days).{name}" for name in ("year", "month", "day")},
}
_CALLED = {"and": "_and", "or": "_or", "coalesce": "_first", "label": "_label", "concat": "_join"}
_READERS = {Kind.NUMBER: "_read_number", Kind.DATE: "_read_date"}
_LINE = 70
STYLE = Style(has_loops=True, most_splits=3_000_000, language="Python")


def _literal(value: Scalar) -> str:
    return "MISSING" if value is None else repr(value if isinstance(value, str) else float(value))


def _bracketed(opening: str, parts: list[str], closing: str, separator: str = ", ") -> str:
    line = f"{opening}{separator.join(parts)}{closing}"
    if len(line) <= _LINE:
        return line
    body = (separator.rstrip() + "\n").join(parts).replace("\n", "\n    ")
    return f"{opening}\n    {body}\n{closing}"


def _call(node: Apply) -> str:
    if node.function in ("+", "-", "*"):
        return _bracketed("(", [_value(each) for each in run_of(node)], ")", f" {node.function} ")
    arguments = [_value(each) for each in node.arguments]
    if node.function == "is_missing":
        return f"float(_missing({arguments[0]}))"
    if node.function in _CALLED:
        return _bracketed(f"{_CALLED[node.function]}(", arguments, ")")
    return _bracketed("_apply(", [_APPLIED[node.function], *arguments], ")")


def _value(node: Expression) -> str:
    match node:
        case Ref():
            return node.column
        case Constant():
            return _literal(node.value)
        case Apply():
            return _call(node)
        case IfElse():
            return _bracketed("_choose(", [_value(each) for each in children(node)], ")")
        case Lookup(subject=Constant(value=key)) if key in dict(node.cases):
            return _literal(next(value for each, value in node.cases if each == key))
        case Lookup():
            pairs = [f"{_literal(key)}: {_literal(value)}" for key, value in node.cases]
            subject, other = _value(node.subject), _value(node.otherwise or node.subject)
            return _bracketed("_look_up(", [subject, _bracketed("{", pairs, "}"), other], ")")
    assert isinstance(node, Bands)
    lists = [
        _bracketed("[", [_literal(each) for each in of], "]") for of in (node.edges, node.values)
    ]
    return _bracketed(
        "_band_from(" if node.starts else "_band(", [_value(node.subject), *lists], ")"
    )


def _statement(variable: str, node: Expression, indent: str) -> str:
    def line(text: str) -> str:
        return indent + text.replace("\n", f"\n{indent}") + "\n"

    if not (isinstance(node, IfElse) and is_never_missing(node.condition)):
        return line(f"{variable} = {_value(node)}")
    then, otherwise = (
        _statement(variable, each, indent + "    ") for each in (node.then, node.otherwise)
    )
    return line(f"if {_value(node.condition)}:") + then + line("else:") + otherwise


def _support_for(code: str) -> list[str]:
    functions = {
        each.name: ast.get_source_segment(_SUPPORT, each) or ""
        for each in ast.parse(_SUPPORT).body
        if isinstance(each, ast.FunctionDef)
    }
    needed, waiting = set[str](), [code]
    while waiting:
        found = set(re.findall(r"\b_\w+", waiting.pop())) & functions.keys() - needed
        needed |= found
        waiting += [functions[name] for name in found]
    return [text for name, text in functions.items() if name in needed]


def _reading(each: Input, model: Model) -> str:
    type_, arguments = model.inputs[each.column], ["row", repr(each.column)]
    levels = {mark: mark for mark in MISSING_MARKERS if mark in type_.levels} | respellings(type_)
    if levels:
        arguments.append(_bracketed("{", [f"{a!r}: {b!r}" for a, b in levels.items()], "}"))
    call = _bracketed(f"{_READERS.get(each.kind, '_read_label')}(", arguments, ")")
    return f"    {each.variable} = " + call.replace("\n", "\n    ") + "\n"


def _assignment(each: Assignment) -> str:
    if not isinstance(each, Walk):
        return _statement(each.variable, each.expression, "    ")
    values = _bracketed("[", [_value(x) for x in children(each.expression)], "]").replace(
        "\n", "\n    "
    )
    return f"    {each.variable} = _add_trees(TREES_{each.variable}, {values})\n"


def _trees(walk: Walk) -> list[str]:
    """As JSON, which loads in a fraction of the time and memory that literals take."""
    lines = (f"    json.loads('{table}'),\n" for table in walk.tables)
    return [f"\n\nTREES_{walk.variable} = [\n", *lines, "]\n"]


def as_python(model: Model, progress: Progress | None = None) -> str:
    program, _ = scoring(model, STYLE._replace(check=(progress or Progress()).check))
    reads = [_reading(each, model) for each in program.inputs]
    steps = [_assignment(each) for each in program.assignments]
    outputs = "".join(f"        {name!r}: {ref.column},\n" for name, ref in program.outputs.items())
    predict = (
        "def predict(row):\n"
        '    """From a dict of a row\'s values to one of results. None is a missing value."""\n'
        f"{''.join(reads + steps)}    results = {{\n{outputs}    }}\n"
        "    return {name: None if _missing(value) else value for name, value in results.items()}"
    )
    body = "\n\n\n".join([predict, *_support_for(predict)])
    trees = [line for x in program.assignments if isinstance(x, Walk) for line in _trees(x)]
    imports = "".join(
        f"import {name}\n"
        for name in ("datetime", "json", "math", "operator")
        if f"{name}." in body or name == "math" or (name == "json" and trees)
    )
    # A name in one of the first two lines could pass for a declaration of the file's encoding.
    about = (
        f"# Written by Leafwise {VERSION}.\n#\n# Predictions of {model.name!r} for "
        f"{model.roles.target!r}."
    )
    constants = f"MISSING = math.nan\nMARKS_OF_MISSING = {('', *MISSING_MARKERS)!r}"
    return "".join([f"{about}\n\n{imports}\n{constants}\n\n\n{body}\n", *trees])
