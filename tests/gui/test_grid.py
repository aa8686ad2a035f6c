import numpy as np
from PySide6.QtWidgets import QApplication

from gui.widgets.grid import Grid, numbers, texts


def test_a_table_as_tall_as_its_rows_comes_to_rest_and_shows_them_at_any_width(app, qtbot):
    grid = Grid(app.state, "Models", stretch=0)
    qtbot.addWidget(grid)
    grid.setWordWrap(True)
    names = ["Tuned additive 1", "Tree 1", "A baseline for all"]
    grid.fill([texts("Model", names), *(numbers(x, np.ones(3) / 3) for x in ("Train", "Test"))], 3)
    grid.fit_height()
    grid.show()
    for width in range(150, 330, 3):
        grid.resize(width, grid.height())
        heights = []
        for _ in range(8):
            QApplication.processEvents()
            heights.append(grid.height())
        assert len(set(heights[3:])) == 1
        assert grid.rowViewportPosition(2) + grid.rowHeight(2) <= grid.viewport().height()
