"""Models of every shape that can be exported, and raw rows with all that can be wrong in them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from analysis.core.progress import Progress
from analysis.data.table import Table, category_column, number_column
from analysis.families.ensembles.members import Member, write_members
from analysis.models.fitting import Request, fit_model
from analysis.prepare.steps import columns, rows
from tests.export import postgresql
from tests.factors.shaping import edited_in_every_way
from tests.prepare.recipes import TABLE as DATED
from tests.prepare.recipes import project_with_every_step
from tests.tables import fit, table_of

AWKWARD = (
    "O'Brien",
    "=1+1",
    'say "hi"',
    "<b>",
    "a",
    "A",
    "*",
    "서울",
    "two\nlines",
    "1",
    "01",
    "\\",
)
NAMES = ("<b>", 'a"b', "it's", "=1+1 -- x")
FORMULAS = (
    "x ^ z + z ^ 2 + small ^ 0 + x / (small - 2)",
    "sqrt(x) + log(z) + log10(small) + log(exp(100 * small * small))",
    "round(z * 7, 1) + round(small / 2) + floor(z) + ceiling(z) + mod(z, -0.75) + mod(small, "
    "small)",
    "min(x, z, 0.3) - max(x, 1) + sign(x) * abs(z) + sin(z) + cos(x) + atan(z) + pnorm(3 * z)",
    "(x > 0 and small != 2) + 2 * (x <= 0 or small >= 3) + 4 * not (z < 0)",
    "coalesce(x, small, z) + is_missing(plan) + if(plan = 'A', 1, 5) + number(label(small / 3))",
    "year(when) + quarter(when) + month(when) + day(when) + weekday(when) + hour(when + z)",
    "concat(plan, '-', small)",
    "label(small / 3)",
)
TERMS = "x + poly(z, 3) + spline(weight, 4) + plan * region + x:plan + bands(small, 1.5, 3.5):plan"


def _with_every_step(kind, **settings):
    project = project_with_every_step()
    request = Request(kind, project.roles(), settings)
    return fit_model(project.source, project.recipe, project.partition, request, Progress()), DATED


def _with_awkward_text(kind, **settings):
    rng = np.random.default_rng(3)
    level, x, answer = rng.integers(0, len(AWKWARD), 600), rng.normal(size=600), rng.random(600)
    table = table_of(
        **{
            NAMES[0]: [AWKWARD[at] for at in level],
            NAMES[1]: x,
            NAMES[2]: rng.normal(size=600),
            NAMES[3]: np.array(AWKWARD[:3])[np.digitize(level % 4 + x + 4 * answer, [2.5, 4.5])],
        }
    )
    return fit(table, NAMES[3], kind, **settings), table


def _with_formula(text):
    recipe = (columns.AddFormula(text, "made"),)
    return fit(DATED, "amount", "glm", predictors=["made"], recipe=recipe), DATED


def _plain(target, kind, **settings):
    return fit(DATED, target, kind, **settings), DATED


def _pooled(kind, **settings):
    rng = np.random.default_rng(4)
    level = np.minimum(rng.geometric(0.02, 3000), 400)
    table = table_of(make=[f"m{at}" for at in level], y=level % 3 + rng.normal(size=3000))
    model = fit(table, "y", kind, **settings)
    assert model.predictors[0].pooled
    return model, table


def _edited(target, kind, **settings):
    return edited_in_every_way(fit(DATED, target, kind, **settings)), DATED


_WHOLE = {"cp": 0, "prune": "none", "folds": 0, "minsplit": 2, "minbucket": 1}
_MAKERS = {
    "tree": lambda: _plain("yes", "tree"),
    "deep tree": lambda: _plain("amount", "tree", **_WHOLE),
    "bare root": lambda: _plain("yes", "tree", cp=1),
    "tree with losses": lambda: _plain("grade", "tree", loss="0,1,5;1,0,1;5,1,0"),
    "Poisson tree": lambda: _plain("claims", "tree", exposure="exposure"),
    "tree of dates": lambda: _plain("amount", "tree", predictors=["when", "plan"], **_WHOLE),
    "tree with every step": lambda: _with_every_step("tree", **_WHOLE),
    "tree of awkward text": lambda: _with_awkward_text("tree", **_WHOLE),
    "logit with every step": lambda: _with_every_step("glm"),
    "multinomial of awkward text": lambda: _with_awkward_text("logistic"),
    "undersampled": lambda: _plain(
        "grade", "logistic", recipe=(rows.Resample(rows.Sampling.UNDER),)
    ),
    "Poisson": lambda: _plain("claims", "glm", exposure="exposure", family="poisson"),
    "Poisson with terms": lambda: _plain(
        "claims", "glm", predictors=["x", "z", "small", "plan", "region", "weight"], terms=TERMS
    ),
    "offset": lambda: _plain("claims", "glm", predictors=["x", "z"], offset="z"),
    "flags for missing": lambda: _plain(
        "claims", "glm", terms=". + missing(x) + missing(plan) + missing(x):region"
    ),
    "additive": lambda: _plain(
        "claims", "additive", predictors=["x", "z", "plan", "when"], with_pairs="x:plan + z:when"
    ),
    "additive with every step": lambda: _with_every_step("additive"),
    "scorecard": lambda: _plain("yes", "scorecard"),
    "edited Poisson": lambda: _edited("claims", "glm", exposure="exposure", terms=". + x:plan"),
    "edited scorecard": lambda: _edited("yes", "scorecard"),
    "lasso": lambda: _plain("amount", "elastic_net"),
    "multinomial lasso": lambda: _plain("grade", "elastic_net"),
    **{
        link: lambda link=link: _plain("yes", "glm", link=link)
        for link in ("probit", "cloglog", "cauchit")
    },
    **{
        link: lambda link=link, family=family: _plain("weight", "glm", family=family, link=link)
        for family, link in (("gamma", "inverse"), ("inverse_gaussian", "inverse_square"))
    },
    "sqrt": lambda: _plain(
        "claims", "glm", family="poisson", link="sqrt", predictors=["plan", "weight"]
    ),
    **{f"formula {at}": lambda text=text: _with_formula(text) for at, text in enumerate(FORMULAS)},
}
_UNDER = (rows.Resample(rows.Sampling.UNDER),)
_FEW = {"trees": 4, "minbucket": 5}
_SHORT = {"rounds": 5, "early_stopping": False}
_MIXED = write_members(
    [
        Member("Tree", "tree", {"folds": 0}, ("z", "region")),
        Member("GLM", "glm", predictors=("plan", "x"), weight=2),
        Member("Forest", "forest", {"trees": 2, "minbucket": 1}),
        Member("Boosting", "boosting", _SHORT),
    ]
)
_NESTED = write_members(
    [Member("Voting", "voting", {"members": _MIXED}), Member("Tree", "tree", {"loss": "0,1;4,0"})]
)
_ENSEMBLES = {
    "forest with tied votes": lambda: _plain("yes", "forest", trees=6, minbucket=1),
    "forest of many stumps": lambda: _plain("grade", "forest", trees=120, minbucket=9, maxdepth=1),
    "forest with every step": lambda: _with_every_step("forest", **_FEW),
    "forest of awkward text": lambda: _with_awkward_text("forest", **_FEW),
    "weighted forest": lambda: _plain("yes", "forest", class_weights="balanced", **_FEW),
    "undersampled forest": lambda: _plain("grade", "forest", recipe=_UNDER, **_FEW),
    "forest of rates": lambda: _plain("claims", "forest", exposure="exposure", **_FEW),
    "forest of bare roots": lambda: _plain("amount", "forest", trees=2, minbucket=10**6),
    "bagging of dates": lambda: _plain("amount", "bagging", predictors=["when", "plan"], **_FEW),
    "boosting": lambda: _plain("amount", "boosting", monotone="+x", **_SHORT),
    "boosting of pooled levels": lambda: _pooled("boosting", **_SHORT),
    "undersampled boosting": lambda: _plain("yes", "boosting", recipe=_UNDER, **_SHORT),
    "boosting of classes": lambda: _plain("grade", "boosting", **_SHORT),
    "Poisson boosting": lambda: _plain("claims", "boosting", exposure="exposure", **_SHORT),
    "Gamma boosting": lambda: _plain("weight", "boosting", loss="gamma", **_SHORT),
    "Tweedie boosting": lambda: _plain(
        "weight", "boosting", loss="tweedie", exposure="exposure", **_SHORT
    ),
    "AdaBoost": lambda: _plain("yes", "adaboost", rounds=6),
    "AdaBoost's median": lambda: _plain("amount", "adaboost", rounds=6, maxdepth=3),
    "uncalibrated AdaBoost": lambda: _plain(
        "grade", "adaboost", rounds=6, calibrate=False, recipe=_UNDER
    ),
    "soft vote": lambda: _plain("yes", "voting", members=_MIXED, recipe=_UNDER),
    "hard vote": lambda: _plain("yes", "voting", members=_MIXED, vote="hard"),
    "hard vote of a vote": lambda: _plain("yes", "voting", members=_NESTED, vote="hard"),
    "hard vote of classes": lambda: _plain(
        "grade", "voting", members=_MIXED.replace("glm", "logistic"), vote="hard"
    ),
    "stack": lambda: _plain("amount", "stacking", members=_MIXED, folds=2),
    "stack of classes": lambda: _plain("yes", "stacking", members=_MIXED, folds=2, recipe=_UNDER),
    "stack of rates": lambda: _plain(
        "claims", "stacking", members=_MIXED, folds=2, exposure="exposure"
    ),
}


def _spoilt(table):
    """With missing values, unseen levels, and values far outside the training range."""
    rng, spoilt = np.random.default_rng(5), []
    for column in table.take(np.arange(150)).columns:
        luck = rng.random(len(column))
        if column.coded:
            texts = [column.text(row) or None for row in range(len(column))]
            labels = np.select([luck < 0.1, luck < 0.2], [None, "new"], np.array(texts, object))
            spoilt.append(category_column(column.name, labels))
        elif column.values.dtype == float:
            values = np.select(
                [luck < 0.1, luck < 0.15], [np.nan, -7 * column.values], column.values
            )
            spoilt.append(number_column(column.name, values))
        else:
            dates = np.where(luck < 0.1, np.datetime64("NaT"), column.values)
            spoilt.append(replace(column, values=dates))
    return Table(tuple(spoilt))


@cache
def _case(name):
    model, table = (_MAKERS | _ENSEMBLES)[name]()
    return model, _spoilt(table)


@pytest.fixture(params=[*_MAKERS, *_ENSEMBLES])
def case(request):
    return _case(request.param)


@pytest.fixture(scope="session")
def psql():
    if postgresql.PROGRAMS is None:
        pytest.skip("needs PostgreSQL, which CI installs")
    with postgresql.server() as run:
        yield run


@pytest.fixture(scope="session")
def regressions():
    return {name: _case(name) for name in _MAKERS if "tree" not in name and name != "bare root"}
