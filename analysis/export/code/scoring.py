"""The whole way from a raw row to a model's prediction, as a program."""

from collections.abc import Mapping

from analysis.core.errors import InputError
from analysis.data.table import ColumnType, Kind
from analysis.models.class_code import corrected, likeliest
from analysis.models.program import MISSING, Predictions, Program, Style, joined
from analysis.models.protocol import Model
from analysis.models.registry import family_of
from analysis.models.scoring import FLAG_COLUMN
from analysis.prepare.expression import (
    Constant,
    Expression,
    IfElse,
    Lookup,
    Ref,
    call,
    mapped,
)
from analysis.prepare.recipe import Recipe, as_expressions, trace_back

MOST_CLASSES = 100


def after_steps(
    program: Program, steps: Recipe, types: Mapping[str, ColumnType], before: Mapping[str, Ref]
) -> dict[str, Ref]:
    """Each column's variable, once those steps have run."""
    current = dict(before)

    def renamed(node: Expression) -> Expression:
        return current[node.column] if isinstance(node, Ref) else mapped(node, renamed)

    for column, expression in as_expressions(steps, types):
        current[column.name] = program.assign(column.name, renamed(expression))
    return current


def predictor_values(
    program: Program, model: Model, columns: Mapping[str, Ref]
) -> tuple[list[Ref], list[Ref]]:
    """Each predictor's variable, before and after its levels are pooled."""
    given = [
        program.assign(
            each.name, call("label" if each.kind is Kind.CATEGORY else "number", columns[each.name])
        )
        for each in model.predictors
    ]
    return given, [
        program.assign(f"{each.name}, pooled", each.level_of(value)) if each.pooled else value
        for each, value in zip(model.predictors, given, strict=True)
    ]


def _class_outputs(
    program: Program, model: Model, shares: list[Expression], chosen: Expression | None
) -> dict[str, Expression]:
    classes = model.outcome.classes
    shares = corrected(program, shares, model.correction)
    named = {
        label: program.assign(f"p_{label}", p) for label, p in zip(classes, shares, strict=True)
    }
    if model.outcome.binary:
        event, other = classes[model.event], classes[1 - model.event]
        chosen = IfElse(call(">=", named[event], model.cutoff), Constant(event), Constant(other))
    elif chosen is None:
        chosen = likeliest(program, classes, list(named.values()))
    return {"prediction": chosen} | {f"p_{label}": p for label, p in named.items()}


def _add_flag(program: Program, model: Model, values: list[Ref]) -> None:
    """Names the first category, of those that matter, whose level the model has not seen."""
    used = {name for each in program.needed().assignments for name in each.reads}
    flags = [
        Lookup(
            value,
            tuple((level, None) for level in each.seen_levels),
            Constant(f"unseen level of {each.name}"),
        )
        for each, value in zip(model.predictors, values, strict=True)
        if each.levels and value.column in used
    ]
    if flags:
        program.outputs[FLAG_COLUMN] = program.assign(FLAG_COLUMN, joined("coalesce", flags))


def scoring(model: Model, style: Style) -> tuple[Program, Predictions]:
    """Its outputs are named as the columns that `leafwise score` adds."""
    if (write := family_of(model.kind).code) is None:
        raise InputError(
            f"{model.name} cannot be written as code. Trees, regressions and their ensembles can."
        )
    if len(model.outcome.classes) > MOST_CLASSES:
        raise InputError(
            f"Code is written for up to {MOST_CLASSES} classes, and {model.name} has more."
        )
    program = Program()
    read = {name: program.read(name, type_.kind) for name, type_ in model.inputs.items()}
    steps = trace_back(model.recipe, model.scoring_columns)[0]
    columns = after_steps(program, steps, model.inputs, read)
    given, values = predictor_values(program, model, columns)
    own = write(program, model, values, style)
    if model.outcome.classes:
        outputs = _class_outputs(program, model, own.values, own.chosen)
    elif model.roles.exposure is None:
        outputs = {"prediction": own.values[0]}
    else:
        exposure = program.assign(
            model.roles.exposure, call("number", columns[model.roles.exposure])
        )
        rate = program.assign("rate", own.values[0])
        outputs = {
            "prediction": IfElse(call(">=", exposure, 0.0), call("*", rate, exposure), MISSING)
        }
    outputs |= own.labels
    program.outputs = {name: program.assign(name, each) for name, each in outputs.items()}
    _add_flag(program, model, given)
    return program.needed(), own
