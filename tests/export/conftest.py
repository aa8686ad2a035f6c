"""Models of every shape that can be exported, and raw rows with all that can be wrong in them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from analysis.core.progress import Progress
from analysis.data.table import Table, category_column, number_column
from analysis.models.fitting import Request, fit_model
from analysis.prepare.steps import columns, rows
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
    model, table = _MAKERS[name]()
    return model, _spoilt(table)


@pytest.fixture(params=_MAKERS)
def case(request):
    return _case(request.param)


@pytest.fixture(scope="session")
def regressions():
    return {name: _case(name) for name in _MAKERS if "tree" not in name and name != "bare root"}
