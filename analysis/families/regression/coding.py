"""Learning a formula's terms from training rows: base levels, bands, knots and fills."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import InputError
from analysis.core.wording import exact, listed, quoted, rounded
from analysis.data.table import Kind
from analysis.families.regression.formula import Formula, Product, Shape, Use, is_main_effect
from analysis.families.regression.terms import Basis, Factor, FactorKind, Term
from analysis.prepare.encoding import Predictor
from analysis.tree.rules import Condition, cut_text

MOST_COEFFICIENTS = 5_000
MOST_PENALISED = 60_000  # in all equations together, which need no matrix of their pairs
_FAR_FOR_POWERS, _FAR_FOR_PRODUCTS = 5, 10_000  # standard deviations from zero
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_NUMBER_SHAPES = (Shape.POLY, Shape.SPLINE, Shape.BANDS, Shape.RANGE)


def _median(x: np.ndarray) -> float:
    """It reorders `x`. NumPy's takes five times as long, by selecting three places and not one."""
    half = len(x) // 2
    x.partition(half)
    return x[half] if len(x) % 2 else (x[:half].max() + x[half]) / 2


def learn_fills(predictors: Sequence[Predictor], values: np.ndarray) -> np.ndarray:
    """What stands in for a missing value: the median, or the most frequent level."""
    fills = np.zeros(len(predictors))
    for at, (predictor, x) in enumerate(zip(predictors, values, strict=True)):
        if len(known := x[~np.isnan(x)]):
            coded = predictor.kind is Kind.CATEGORY
            fills[at] = np.bincount(known.astype(np.intp)).argmax() if coded else _median(known)
    return fills


def expand(formula: Formula, predictors: Sequence[Predictor], degree: int) -> list[Product]:
    """The terms on these predictors: main effects in the predictors' order, then interactions."""
    order = {predictor.name: at for at, predictor in enumerate(predictors)}
    products = [p for p in formula.products if all(use.column in order for use in p)]
    shaped = {product[0].column for product in products if is_main_effect(product)}
    for predictor in predictors if formula.every else ():
        if predictor.name not in shaped:
            curved = degree > 1 and predictor.kind is not Kind.CATEGORY
            use = Use.of(predictor.name, Shape.POLY, [degree]) if curved else Use(predictor.name)
            products.append((use,))
    products = [p for p in products if all(use.shape is not Shape.OMIT for use in p)]
    return sorted(products, key=lambda p: (len(p), order[p[0].column] if len(p) == 1 else 0))


def _centred(predictor: Predictor, x: np.ndarray) -> tuple[float, str]:
    """A round number near the mean, and the name of the column less that."""
    centre = round(float(x.mean()), -math.floor(math.log10(x.std())))
    if not centre:
        return 0.0, predictor.name
    text = cut_text(predictor, centre) if predictor.kind is Kind.DATE else exact(abs(centre))
    sign = "+" if centre < 0 and predictor.kind is not Kind.DATE else "−"
    return centre, f"({predictor.name} {sign} {text})"


def _powers(predictor: Predictor, x: np.ndarray, degree: int, crossed: bool) -> list[Factor]:
    """Far from zero, a column's raw powers or products are too alike to tell apart."""
    first, centre, stem = Factor(FactorKind.POWER, predictor.name), 0.0, predictor.name
    if degree == 1 and not crossed:
        return [first]
    distance = abs(x.mean()) / (x.std() or math.inf)
    degree = min(degree, len(np.unique(x)) - 1) if degree > 1 else 1
    if distance > _FAR_FOR_POWERS or (distance and degree > 5):
        centre, stem = _centred(predictor, x)
    if crossed and distance > _FAR_FOR_PRODUCTS:
        first = Factor(FactorKind.POWER, stem, 1, centre)
    return [first] + [
        Factor(FactorKind.POWER, stem + str(power).translate(_SUPERSCRIPTS), power, centre)
        for power in range(2, degree + 1)
    ]


def middle_knot(knots: Sequence[float]) -> int:
    return (len(knots) - 1) // 2


def knot_text(predictor: Predictor, knot: float) -> str:
    return cut_text(predictor, knot) if predictor.kind is Kind.DATE else rounded(knot)


def _splines(predictor: Predictor, x: np.ndarray, count: int) -> list[Factor]:
    """The curves of R's ns(). A coefficient is the height at a knot, above the middle knot's."""
    from scipy.interpolate import CubicSpline

    count = min(count, len(np.unique(x)) - 1)
    knots = np.unique(np.quantile(x, np.linspace(0, 1, count + 1)))
    factors = []
    for at, (knot, heights) in enumerate(zip(knots, np.eye(len(knots)), strict=True)):
        if at == middle_knot(knots.tolist()):
            continue
        spline = CubicSpline(knots, heights, bc_type="natural")
        before, after = ([heights[end], float(spline(knots[end], 1)), 0, 0] for end in (0, -1))
        pieces = np.vstack([before, spline.c[::-1].T, after]).tolist()
        label = f"{predictor.name} curve at {knot_text(predictor, knot)}"
        factor = Factor(FactorKind.SPLINE, label, knots=tuple(knots.tolist()))
        factors.append(replace(factor, pieces=tuple(map(tuple, pieces))))
    return factors


def _band(predictor: Predictor, low: float, high: float) -> Factor:
    label = Condition(replace(predictor, two_valued=False), low=low, high=high).text()
    ends = [end if math.isfinite(end) else None for end in (low, high)]
    return Factor(FactorKind.BAND, label, low=ends[0], high=ends[1])


def _levels(predictor: Predictor, codes: Sequence[int]) -> Factor:
    labels = listed([predictor.levels[code] for code in codes], 6, "or")
    return Factor(FactorKind.LEVELS, f"{predictor.name} = {labels}", levels=tuple(codes))


@dataclass(frozen=True, eq=False)
class Coder:
    predictors: Sequence[Predictor]
    values: np.ndarray  # filled
    fills: np.ndarray
    # A predictor's values in the rows that all the project's models share. The most frequent level
    # is counted there, so that a frequency model and a severity model have the same base.
    shared_values: Callable[[int], np.ndarray]
    first_is_base: bool = False  # as in glmnet's model.matrix, where the base changes the fit

    def _commonest(self, at: int, counts: np.ndarray, cuts: np.ndarray | None = None) -> int:
        """Its place among the levels or bands that have rows here."""
        x = self.shared_values(at)
        x = x[~np.isnan(x)]
        codes = x.astype(np.intp) if cuts is None else np.searchsorted(cuts, x, "right")
        return int(np.bincount(codes, minlength=len(counts))[counts > 0].argmax())

    def _category(self, at: int, use: Use) -> tuple[list[Factor], int | None]:
        predictor = self.predictors[at]
        counts = np.bincount(self.values[at].astype(np.intp), minlength=len(predictor.levels))
        code_of = {level: code for code, level in enumerate(predictor.levels) if counts[code]}
        if use.shape is Shape.LEVELS:
            groups = [[code_of.pop(v) for v in group if v in code_of] for group in use.arguments]
            groups = [group for group in (*groups, list(code_of.values())) if group]
            base = len(groups) - 1
        else:
            chosen = use.arguments[0][0] if use.shape is Shape.BASE else predictor.base
            first = self.first_is_base and not predictor.pooled
            usual = 0 if first else self._commonest(at, counts)
            base = list(code_of).index(chosen) if chosen in code_of else usual
            groups = [[code] for code in code_of.values()]
        # A level with no row here is scored like a missing one.
        absent = tuple(np.flatnonzero(counts == 0).tolist())
        factors = [_levels(predictor, group) for group in groups]
        return [
            replace(f, levels=f.levels + absent) if self.fills[at] in f.levels else f
            for f in factors
        ], base

    def _number(self, at: int, use: Use, crossed: bool) -> tuple[list[Factor], int | None]:
        predictor, x = self.predictors[at], self.values[at]
        if use.shape is Shape.RANGE:
            return [_band(predictor, *use.numbers)], None
        if use.shape is Shape.BANDS:
            cuts = np.unique(use.numbers)
            # A cut with no row between it and the one before would make an empty band.
            counts = np.bincount(np.searchsorted(cuts, x, "right"), minlength=len(cuts) + 1)
            edges = [-math.inf, *cuts[np.flatnonzero(counts)[:-1]].tolist(), math.inf]
            bands = [_band(predictor, *ends) for ends in itertools.pairwise(edges)]
            return bands, self._commonest(at, counts, cuts)
        size = int(use.numbers[0]) if use.arguments else 1
        if use.shape is Shape.SPLINE:
            return _splines(predictor, x, size), None
        return _powers(predictor, x, size, crossed), None

    def _basis(self, at: int, use: Use, with_base: bool, crossed: bool) -> Basis:
        if use.shape is Shape.MISSING:
            return Basis(at, (Factor(FactorKind.MISSING, f"{use.column} is missing"),))
        coded = self.predictors[at].kind is Kind.CATEGORY
        if use.shape is not Shape.PLAIN and coded == (use.shape in _NUMBER_SHAPES):
            raise InputError(
                f"The term {use.text} needs {'numbers' if coded else 'a category'}, but "
                f"{quoted(use.column)} holds {'categories' if coded else 'numbers'}."
            )
        if np.ptp(self.values[at]) == 0:
            return Basis(at, ())
        # Centring only renames the model if the rest of the term is there to make up for it.
        movable = crossed and not with_base
        factors, base = self._category(at, use) if coded else self._number(at, use, movable)
        if base is None or (with_base and use.shape is not Shape.LEVELS):
            return Basis(at, tuple(factors))
        return Basis(at, (*factors[:base], *factors[base + 1 :]), factors[base].label)

    def terms(self, products: Sequence[Product]) -> tuple[tuple[Term, ...], list[str]]:
        """Also the columns whose terms have no coefficient, because they do not vary."""
        position = {predictor.name: at for at, predictor in enumerate(self.predictors)}
        present = {frozenset(), *(frozenset(u.column for u in product) for product in products)}
        known: dict[tuple[Use, bool, bool], Basis] = {}
        terms, constant = [], []
        for product in products:
            bases = []
            for use in product:
                # As in R, a category keeps all its levels if the rest of the term is absent.
                rest = frozenset(u.column for u in product if u != use)
                key = (use, rest not in present, bool(rest))
                if key not in known:
                    known[key] = self._basis(position[use.column], *key)
                bases.append(known[key])
                constant += [] if known[key].factors else [use.column]
            if all(basis.factors for basis in bases):
                names = (
                    b.factors[0].label
                    if not is_main_effect(product)
                    and len(b.factors) == 1
                    and use.shape is not Shape.PLAIN
                    else use.column
                    for use, b in zip(product, bases, strict=True)
                )
                terms.append(Term(" × ".join(names), tuple(bases)))
        return tuple(terms), list(dict.fromkeys(constant))


def widest(terms: Sequence[Term]) -> str:
    ranked = sorted(terms, key=lambda term: -term.width)[:3]
    return listed([f"{quoted(term.label)} ({term.width:,})" for term in ranked])


def refuse_too_many(terms: Sequence[Term], equations: int, penalised: bool = False) -> None:
    width = 1 + sum(term.width for term in terms)
    most = min(MOST_COEFFICIENTS * equations, MOST_PENALISED) if penalised else MOST_COEFFICIENTS
    if width * equations > most:
        each = f", in each of {equations:,} equations" if equations > 1 else ""
        raise InputError(
            f"This model would have {width * equations:,} coefficients, and the limit is "
            f"{most:,}. The most come from {widest(terms)}{each}. Pool rare levels, "
            "leave out terms, or fit a tree."
        )
