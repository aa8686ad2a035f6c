"""A regression as one table of coefficients for each term, and the link's inverse."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from analysis.families.regression.links import LARGEST_EXPONENT, LINKS, TINY
from analysis.families.regression.results.coefficients import linear
from analysis.families.regression.results.figures import description
from analysis.families.regression.tables import Axis, FactorTable, columns_named, factor_name
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term, spans
from analysis.models.class_code import softmax
from analysis.models.program import Predictions, Program, Rated, Rating, Style, joined
from analysis.models.protocol import Model
from analysis.prepare.encoding import Predictor
from analysis.prepare.expression import Bands, Constant, Expression, IfElse, Lookup, Ref, call

_LARGEST_RELATIVITY = 50.0  # as a coefficient; products of larger ones could overflow


def _rated(rating: Rating, subject: Expression, by_name: bool = False) -> Rated:
    keys: list[float | str] = [
        labels[0] if by_name else float(row) for row, labels in enumerate(rating.labels, 1)
    ]
    cases = tuple(zip(keys, rating.values, strict=True))
    return Rated(subject, cases, Constant(None), rating=rating)


def _exp(x: Expression) -> Expression:
    return call("exp", call("min", x, LARGEST_EXPONENT))


def _negated(x: Expression) -> Expression:
    return call("-", 0.0, x)


_INVERSES: dict[str, Callable[[Expression], Expression]] = {
    "identity": lambda eta: eta,
    "log": _exp,
    "logit": lambda eta: call("/", 1.0, call("+", 1.0, _exp(_negated(eta)))),
    "probit": lambda eta: call("pnorm", eta),
    "cloglog": lambda eta: call("-", 1.0, call("exp", _negated(_exp(eta)))),
    "cauchit": lambda eta: call("+", 0.5, call("/", call("atan", eta), math.pi)),
    "inverse": lambda eta: call("/", 1.0, eta),
    "sqrt": lambda eta: call("*", eta, eta),
    "inverse_square": lambda eta: call("^", eta, -0.5),
}


def _curve(program: Program, factor: Factor, x: Ref) -> Expression:
    if factor.kind is FactorKind.POWER:
        shifted = call("-", x, factor.centre) if factor.centre else x
        return program.assign(
            factor.label, call("^", shifted, float(factor.power)) if factor.power != 1 else shifted
        )
    piece = program.assign(
        f"piece of {factor.label}", joined("+", [call(">=", x, knot) for knot in factor.knots])
    )

    def of_piece(values: Sequence[float]) -> Expression:
        return Lookup(
            piece, tuple((float(at), value) for at, value in enumerate(values)), Constant(None)
        )

    t = program.assign(
        f"place in {factor.label}", call("-", x, of_piece([factor.knots[0], *factor.knots]))
    )
    *lower, cubic = (of_piece(each) for each in zip(*factor.pieces, strict=True))
    for coefficient in reversed(lower):
        cubic = call("+", coefficient, call("*", t, cubic))
    return program.assign(factor.label, cubic)


def _is_in_band(band: Factor, x: Ref) -> Expression:
    ends = ((">=", band.low), ("<", band.high))
    return joined("*", [call(sign, x, end) for sign, end in ends if end is not None])


def _is_there(predictor: Predictor, value: Ref) -> Expression:
    if not predictor.levels:
        return call("not", call("is_missing", value))
    known = Lookup(value, tuple((level, 1.0) for level in predictor.levels), Constant(0.0))
    return call("coalesce", known, 0.0)


def _filled(program: Program, predictor: Predictor, value: Ref, fill: float) -> Ref:
    title = f"{predictor.name}, filled"
    if not predictor.levels:
        return program.assign(title, call("coalesce", value, fill))
    usual = Constant(predictor.levels[int(fill)])
    return program.assign(title, IfElse(_is_there(predictor, value), value, usual))


class _Terms:
    def __init__(
        self, program: Program, model: Model, raw: Sequence[Ref], multiplies: bool
    ) -> None:
        self.program, self.model, self.raw, self.multiplies = program, model, raw, multiplies
        columns = zip(model.predictors, raw, linear(model).form.fills.tolist(), strict=True)
        self.values = [_filled(program, *each) for each in columns]
        self.choices, self.place = cache(self._choices), cache(self._place)

    def _place(self, axis: Axis) -> Ref:
        """The row's cell, counted from 1."""
        predictor, x, gap = (
            self.model.predictors[axis.predictor],
            self.raw[axis.predictor],
            axis.gap + 1.0,
        )
        cell: Expression = Bands(x, axis.cuts, tuple(map(float, range(1, axis.size))), starts=True)
        if axis.groups:
            groups = enumerate(axis.groups, 1)
            cases = tuple((predictor.levels[code], float(at)) for at, own in groups for code in own)
            cell = Lookup(x, cases, Constant(gap))
        return self.program.assign(f"row for {predictor.name}", call("coalesce", cell, gap))

    def looked_up(self, title: str, table: FactorTable) -> Expression:
        scale, predictors = linear(self.model).scale, self.model.predictors
        used = tuple(slice(None if axis.missing is None else -1) for axis in table.axes)
        grid = (
            scale.shown(table.values[used]) if self.multiplies or scale.step else table.values[used]
        )
        axes = zip(table.axes, used, strict=True)
        labels = itertools.product(*(x.labels(predictors[x.predictor], 200)[at] for x, at in axes))
        headings = tuple(predictors[at].name for at in table.key)
        values = tuple(grid.ravel().tolist())
        rating = Rating(title, headings, tuple(labels), values, self.multiplies, bool(scale.step))
        *down, across = map(self.place, table.axes)
        above = [call("*", call("-", each, 1.0), float(grid.shape[1])) for each in down]
        return _rated(rating, joined("+", [*above, across]))

    def _choices(self, basis: Basis) -> list[tuple[Expression, Expression | None]]:
        """The places, from 0, that a row takes in the basis's table, each with its multiplier.

        Flags have one place, where 0 is the base. Curves have all of theirs.
        """
        program, predictor = self.program, self.model.predictors[basis.predictor]
        x, numbered = self.values[basis.predictor], list(enumerate(basis.factors, 1))
        if basis.factors[0].kind is FactorKind.LEVELS:
            cases = tuple(
                (predictor.levels[code], float(at)) for at, f in numbered for code in f.levels
            )
            place: Expression = Lookup(x, cases, Constant(0.0))
        elif basis.factors[0].kind is FactorKind.MISSING:
            place = call("-", 1.0, _is_there(predictor, self.raw[basis.predictor]))
        elif basis.is_flags:
            place = joined("+", [call("*", float(at), _is_in_band(f, x)) for at, f in numbered])
        else:
            if predictor.levels:
                ranks = tuple((level, float(at)) for at, level in enumerate(predictor.levels))
                x = program.assign(f"rank of {predictor.name}", Lookup(x, ranks, Constant(None)))
            return [(Constant(at - 1.0), _curve(program, f, x)) for at, f in numbered]
        return [(program.assign(f"row for {predictor.name}", place), None)]

    def _by_level(self, title: str, basis: Basis, grid: np.ndarray) -> Expression:
        predictor = self.model.predictors[basis.predictor]
        places = basis.flagged(np.arange(len(predictor.levels))) + 1
        labels = tuple((level,) for level in predictor.levels)
        rating = Rating(
            title, (predictor.name,), labels, tuple(grid[places].tolist()), self.multiplies
        )
        return _rated(rating, self.values[basis.predictor], by_name=True)

    def effect(self, title: str, term: Term, coefficients: np.ndarray) -> Expression:
        """What the term adds to the linear predictor or, with relativities, multiplies by."""
        bases = term.bases
        grid = coefficients.reshape([len(basis.factors) for basis in bases])
        grid = np.pad(grid, [(int(basis.is_flags), 0) for basis in bases])
        multiplies = self.multiplies and all(basis.is_flags for basis in bases)
        grid = np.exp(grid) if multiplies else grid
        if len(bases) == 1 and bases[0].factors[0].kind is FactorKind.LEVELS:
            return self._by_level(title, bases[0], grid)
        axes = [
            ([b.base or "other"] if b.is_flags else []) + [f.label for f in b.factors]
            for b in bases
        ]
        headings = tuple(self.model.predictors[basis.predictor].name for basis in bases)
        labels = tuple(itertools.product(*axes))
        rating = Rating(title, headings, labels, tuple(grid.ravel().tolist()), multiplies)
        strides, parts = [math.prod(grid.shape[at + 1 :]) for at in range(len(bases))], []
        for chosen in itertools.product(*map(self.choices, bases)):
            first, moving = 1.0, []
            for stride, (place, _) in zip(strides, chosen, strict=True):
                if isinstance(place, Constant):
                    first += stride * float(place.value or 0)
                else:
                    moving.append(call("*", place, float(stride)) if stride > 1 else place)
            value = _rated(rating, joined("+", [Constant(first), *moving]))
            parts.append(joined("*", [value, *(curve for _, curve in chosen if curve)]))
        total = joined("+", parts)
        return call("exp", total) if self.multiplies and not multiplies else total


def regression_predictions(
    program: Program, model: Model, values: Sequence[Ref], style: Style
) -> Predictions:
    form, scale, classes = linear(model).form, linear(model).scale, model.outcome.classes
    multiplies = bool(
        style.as_relativities
        and form.link == "log"
        and np.abs(form.coefficients).max() < _LARGEST_RELATIVITY
    )
    terms, totals = _Terms(program, model, values, multiplies), []
    edited = {edit.columns for edit in model.fitted.edits}
    effects: list[Ref] = []
    for equation, coefficients in enumerate(form.coefficients):
        of = f" for {classes[form.modelled[equation]]}" if len(classes) > 2 else ""
        base = math.exp(coefficients[0]) if multiplies else float(coefficients[0])
        title = ("Base" if multiplies else "Intercept") + of
        if scale.step:
            title, base = "Base points", float(scale.shown(base - scale.origin))
        rating = Rating(title, ("",), (("All rows",),), (base,), multiplies, bool(scale.step))
        own = [program.assign(title, _rated(rating, Constant(1.0)))]
        for term, span in zip(form.terms, spans(form.terms), strict=True):
            if coefficients[span].any():
                title = term.label + of
                own.append(program.assign(title, terms.effect(title, term, coefficients[span])))
        for table in (each for each in form.tables if each.values.any()):
            title = factor_name(table.key, model.predictors)
            title += " (edited)" if columns_named(table.key, model.predictors) in edited else ""
            own.append(program.assign(title, terms.looked_up(title, table)))
        if form.offset is not None:
            offset = terms.values[form.offset]
            own.append(program.assign("Offset", call("exp", offset)) if multiplies else offset)
        effects += own
        title, sign = ("mean", "*") if multiplies else ("linear predictor", "+")
        totals.append(program.assign("score" if scale.step else title + of, joined(sign, own)))
    result = partial(Predictions, effects=effects, description=description(model))
    if scale.step:
        result = partial(result, labels={"score": totals[0]})
        totals = [program.assign(title, call("+", scale.origin, call("*", scale.step, totals[0])))]
    if len(classes) > 2:
        etas = dict(zip(form.modelled, totals, strict=True))
        return result(softmax(program, [etas.get(at, Constant(0.0)) for at in range(len(classes))]))
    eta = call("max", totals[0], TINY**2) if LINKS[form.link].positive else totals[0]
    mean = totals[0] if multiplies else _INVERSES[form.link](eta)
    if not classes:
        return result([mean])
    share = program.assign(
        "probability", call("min", mean, 1.0) if form.link in ("log", "identity") else mean
    )
    both: list[Expression] = [share, call("-", 1.0, share)]
    return result(both[::-1] if form.modelled[0] else both)
