"""The ways from a claim count to a price, as entries for any menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from analysis.families.pricing.combining import is_frequency, likely_products
from analysis.families.pricing.fitted import KIND
from analysis.models.protocol import Model
from analysis.project.severity import likely_pairs
from gui.widgets.basic import no_shortcut
from gui.workbench import Workbench

MOST_ENTRIES = 6  # of each kind; the Models pane offers every product
HELP = "Fit a model of the average claim, or multiply a frequency model by one"


def add_pricing(menu: QMenu, bench: Workbench, model: Model | None) -> None:
    """For that model or, with none, for the target that is chosen."""
    project = bench.project
    products = [pair for pair in likely_products(project.models) if model in (None, *pair)]
    for frequency, severity in products[:MOST_ENTRIES]:
        text = f"Frequency × severity: {frequency.name} × {severity.name}"
        multiply = partial(bench.combine, KIND, [frequency.name, severity.name])
        menu.addAction(no_shortcut(text), multiply)
    if model and not is_frequency(model):
        return
    target = model.roles.target if model else project.choices.target
    for amount, claims in likely_pairs(project, target or "")[:MOST_ENTRIES]:
        text = f"{amount} ÷ {claims}" if claims else f"{amount}, with one claim a row"
        predictors = model.roles.predictors if model and model.predictors else None
        fit = partial(bench.fit_severity, amount, claims, predictors)
        menu.addAction(no_shortcut(f"Severity model: {text}"), fit)


def fill_pricing(menu: QMenu, bench: Workbench, model: Model | None) -> None:
    """As a menu of its own, which says why if it has nothing to offer."""
    menu.clear()
    add_pricing(menu, bench, model)
    if menu.isEmpty():
        text = "This takes a claim count or an amount as the target, and the other in the table"
        menu.addAction(text).setEnabled(False)
