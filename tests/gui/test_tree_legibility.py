"""Whatever is drawn of a tree can be read. The evidence is what the painter was told to write."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QFontMetricsF, QPainter

from analysis.data.roles import RoleChoices
from analysis.families.tree.narration import Narrator
from analysis.families.tree.study import study_tree
from analysis.project import edits
from analysis.project.project import Project
from gui import theme
from gui.navigation import Pane
from gui.plots.tree.cards import Cards, Detail
from gui.plots.tree.pages import IN_REPORT, PAPERS, Pages
from tests.tables import fit, table_of

ROWS = 6000
NAMES = {
    "long": (
        "Number of claims in the five years before the policy began",
        "previous_insurer_distribution_channel_description_at_inception",
    ),
    "korean": (
        "고객의 최근 십이 개월 평균 이용 금액",
        "거주하는시군구의행정구역이름과우편번호앞자리",
    ),
    "31 levels": ("x", "make"),
}
LEVELS = {
    "long": [f"Sold by a broker outside the home region, tier {at}" for at in range(5)],
    "korean": [f"서울특별시 강남구 테헤란로 {at}길" for at in range(9)],
    "31 levels": [f"Make number {at}" for at in range(31)],
}
EVENTS = {"long": ("Cancelled before the first renewal", "Stayed"), "korean": ("해지함", "유지함")}


class Written(NamedTuple):
    text: str
    box: QRectF
    points: float


@pytest.fixture
def written(monkeypatch):
    """Each text that is painted, where it lands on its device."""
    found, draw = [], QPainter.drawText

    def record(painter, spot, text, *more):
        if more:  # a plot's axis
            return draw(painter, spot, text, *more)
        metrics, way = QFontMetricsF(painter.font()), painter.transform()
        box = QRectF(spot.x(), spot.y() - 9, metrics.horizontalAdvance(text), 11)
        found.append(
            Written(text, way.mapRect(box), painter.font().pixelSize() * way.m22() * 72 / 96)
        )
        return draw(painter, spot, text)

    monkeypatch.setattr(QPainter, "drawText", record)
    return found


@cache
def whole_tree(labels, kind="tree"):
    rng, (number, category), levels = np.random.default_rng(0), NAMES[labels], LEVELS[labels]
    x, code = rng.normal(size=ROWS), rng.integers(0, len(levels), ROWS)
    y = x + 1.5 * (code % 2) + 0.3 * code * (kind == "chaid") + rng.logistic(size=ROWS)
    y = np.where(y + rng.normal(0, 5, ROWS) > 1, *EVENTS[labels]) if labels in EVENTS else y
    table = table_of(**{number: x, category: np.take(levels, code), "y": y})
    large = {"cp": 0, "minbucket": 1, "minsplit": 2, "folds": 0, "prune": "none"}
    return table, fit(
        table, "y", kind, **(large if kind == "tree" else {"alpha_merge": 0.5, "alpha_split": 1})
    )


def assert_legible(texts, within):
    assert min(each.points for each in texts) >= 9 - 1e-9
    assert all(within.contains(each.box) for each in texts)
    assert not any("…" in each.text for each in texts)
    assert not any(a.box.intersects(b.box) for a, b in combinations(texts, 2))


def words_in(box, texts):
    return "".join(each.text for each in texts if box.contains(each.box)).replace(" ", "")


def assert_whole(drawing, texts):
    narrator, entries = drawing.cards.narrator, range(len(drawing.blocks))
    assert not any(
        drawing.bounds(a).intersects(drawing.bounds(b)) for a, b in combinations(entries, 2)
    )
    for entry, node in enumerate(drawing.layout.nodes):
        card, around = drawing.card(entry), drawing.bounds(entry)
        assert narrator.figure(node).replace(" ", "") in words_in(card, texts)
        above, below = QRectF(around), QRectF(around)
        above.setBottom(card.top())
        below.setTop(card.bottom())
        if entry:
            assert words_in(above, texts).startswith(
                narrator.branch(node).items[0].replace(" ", "")
            )
        if node in drawing.opened:
            assert words_in(below, texts) == narrator.variable(node).replace(" ", "")
        elif narrator.tree.is_link[node]:
            assert f"+{len(narrator.tree.branches(node))}branches" in words_in(card, texts)
        elif not narrator.fitted.is_leaf[node]:
            assert f"+{len(narrator.fitted.leaves_under(node)):,}leaves" in words_in(card, texts)


def show(app, table, model):
    project = Project("synthetic", table, choices=RoleChoices("y"), partition=model.partition)
    app.state.open(edits.add_models(project, [model]))
    app.window.resize(1280, 720)
    app.workspace.go_to(Pane.TREE)
    app.settle()
    return app.tree.diagram.canvas


def repaint(canvas, written):
    """The drawing's texts, in its own coordinates."""
    written.clear()
    image = canvas.blank_pixmap(*canvas.drawing.extent)
    with QPainter(image) as painter:
        canvas.drawing.paint(painter, QRectF(0, 0, *canvas.drawing.extent), canvas.marks)
    return [each for each in written if each.text != "!"]


@pytest.mark.parametrize("labels", NAMES)
def test_trees_of_3_to_2000_leaves_at_1280_by_720(app, written, labels):
    table, model = whole_tree(labels)
    canvas = show(app, table, model)
    assert (app.window.width(), app.window.height()) == (1280, 720)
    assert model.fitted.tree.leaf_count >= 2000
    for sideways in ("Top down", "Left to right"):
        app.pick(app.tree.diagram.direction, sideways)
        for leaves in (3, 8, 20, 60, 300, 2000, 9999):
            app.tree.explorer.prune_to(model.fitted.with_at_most(leaves).step)
            app.settle()
            drawing, texts = canvas.drawing, repaint(canvas, written)
            assert_legible(texts, QRectF(0, 0, *drawing.extent))
            assert_whole(drawing, texts)
            assert all(canvas.rect().contains(canvas.box(n).toRect()) for n in drawing.layout.nodes)
            assert not any(bar.isVisible() for bar in canvas.bars) and len(drawing.opened) >= 2 - (
                leaves < 8
            )
    flow = app.tab("Flow").canvas
    written.clear()
    with QPainter(image := flow.blank_pixmap(flow.width(), flow.height())) as painter:
        flow.flow.paint(painter)
    assert_legible(written, QRectF(image.rect()))
    assert flow.flow.is_leaf.sum() >= 2000


@pytest.mark.parametrize("labels", NAMES)
def test_many_ways_with_every_detail_are_whole_too(app, written, labels):
    canvas = show(app, *whole_tree(labels, "chaid"))
    app.tree.explorer.choose(details=frozenset(Detail))
    app.tree.explorer.open(0, wholly=True)
    texts = repaint(canvas, written)
    assert max(map(len, canvas.drawing.opened.values())) > 3
    assert_legible(texts[:600], QRectF(0, 0, *canvas.drawing.extent))
    assert_whole(canvas.drawing, texts)


def test_branches_without_room_share_a_card_that_opens(app, written):
    rng = np.random.default_rng(0)
    code = rng.integers(0, 24, ROWS)
    table = table_of(make=np.take(LEVELS["31 levels"], code), y=code + rng.normal(0, 0.1, ROWS))
    model = fit(table, "y", "chaid")
    canvas, tree = show(app, table, model), model.fitted.grown.tree
    assert len(tree.branches(0)) >= 23
    seen = set()
    for _ in range(4):
        drawing = canvas.drawing
        assert_whole(drawing, repaint(canvas, written))
        assert not any(bar.isVisible() for bar in canvas.bars)
        assert tree.nodes["rows"][list(drawing.opened[0])].sum() == tree.nodes["rows"][0]
        bundle = next(x for x in drawing.opened[0] if tree.is_link[x] and x not in seen)
        seen.add(bundle)
        app.click(canvas, canvas.box(bundle).center().toPoint())
        app.settle()
        assert not canvas.drawing.shows(bundle) and canvas.drawing.shows(tree.branches(bundle)[0])
    written.clear()
    Pages(Cards(Narrator(model), None, theme.LIGHT), IN_REPORT).overview().encoded(".svg")
    rows = [int(x.text[:-5].replace(",", "")) for x in written if x.text.endswith(" rows")]
    assert sum(rows[1:]) == rows[0]


@pytest.mark.parametrize("paper", [*PAPERS, IN_REPORT], ids=lambda paper: paper.title)
@pytest.mark.parametrize(("labels", "kind"), [("korean", "tree"), ("31 levels", "chaid")])
def test_pages_hold_every_leaf_once_in_legible_type(qapp, written, paper, labels, kind):
    table, model = whole_tree(labels, kind)
    model = replace(model, fitted=model.fitted.with_at_most(70))
    cards = Cards(
        Narrator(model), study_tree(model, table), theme.LIGHT, frozenset({Detail.NUMBER})
    )
    every = []
    for page in Pages(cards, paper):
        written.clear()
        page.encoded(".svg")
        assert_legible(written, QRectF(0, 0, *paper.size.toTuple()))
        assert (
            page.size == paper.size or page.size.boundedTo(paper.size + QSizeF(0, 1)) == page.size
        )
        every += [each.text for each in written]
    tree = model.fitted.grown.tree
    assert all(every.count(f"node {tree.number(leaf)}") == 1 for leaf in model.fitted.leaves)
    promised = {text.removeprefix("see p") for text in every if text.startswith("see part")}
    assert promised and promised == {
        text[1:].split(":")[0] for text in every if text.startswith("Part ") and ":" in text
    }
