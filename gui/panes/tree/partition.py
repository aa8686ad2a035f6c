"""The two-variable view of a tree."""

from functools import partial

import numpy as np

from analysis.families.tree.regions import Regions, regions
from analysis.tree.importance import columns_read
from gui.panes.tree.explorer import Explorer, TreeView
from gui.plots.regions import RegionsPlot
from gui.widgets.basic import Picker, column, label, row


class Partition(TreeView):
    shows_any_tree = False

    def __init__(self, explorer: Explorer) -> None:
        super().__init__(explorer)
        self._chosen: list[int] = []
        self._regions: Regions | None = None
        self.axes = [
            Picker(name, partial(self._choose, at), help_="The predictor on this axis.")
            for at, name in enumerate(("Across", "Up"))
        ]
        self.plot = RegionsPlot(self.state)
        self.plot.dragged.connect(self._pick)
        self._note = label(look="muted", wrap=True)
        controls = row(label("Across"), self.axes[0], label("Up"), self.axes[1], (self._note, 1))
        self.setLayout(column(controls, (self.plot, 1), margin=4))

    def _choose(self, axis: int, index: int) -> None:
        if self._chosen[1 - axis] == index:
            self._chosen.reverse()
        self._chosen[axis] = index
        self.refresh()

    def _pick(self, x: float, y: float) -> None:
        """The region clicked or, where other variables divide it, the nearest row's leaf."""
        found, fitted = self._regions, self.explorer.fitted
        node = found.node_at(x, y) if found else None
        if found and node is not None and not fitted.is_leaf[node] and len(found.points):
            gaps = (found.points - (x, y)) / np.ptp(found.bounds, axis=1)
            node = int(fitted.home[found.leaves[np.sum(gaps**2, axis=1).argmin()]])
        self.explorer.select(node)

    def _main_columns(self) -> list[int]:
        """The two whose own splits gain the most."""
        tree, count = self.explorer.fitted.tree, len(self.explorer.model.predictors)
        return list(dict.fromkeys([*columns_read(tree, count).tolist(), *range(count)]))[:2]

    def show_tree(self) -> None:
        explorer, study = self.explorer, self.explorer.study
        model, fitted = explorer.model, explorer.fitted
        if self.is_new("axes", model.predictors):
            self._chosen = self._main_columns()
        self.plot.setVisible(len(self._chosen) == 2)
        for picker in self.axes:
            picker.setEnabled(len(self._chosen) == 2)
        if len(self._chosen) < 2:
            for picker in self.axes:
                picker.offer([], None)
            self._note.setText("This view needs a model with two predictors or more.")
            return
        columns = (self._chosen[0], self._chosen[1])
        for picker, index in zip(self.axes, columns, strict=True):
            picker.offer(enumerate(each.name for each in model.predictors), index)
        self._regions = found = (
            self.bench.derived(
                "regions", None, (fitted, columns), lambda _: regions(study, fitted, columns)
            )
            if study
            else None
        )
        self.plot.setEnabled(found is not None)
        node = explorer.node
        branch = (node, int(fitted.grown.tree.ends[node])) if node else None
        if found is None:
            self._note.setText("Updating…")
        elif self.is_new("plot", found, branch, model.event):
            self.plot.show_regions(found, model, branch)
        if found:
            partly = " Dashed cuts hold for only some rows." if len(found.partial_cuts) else ""
            self._note.setText(f"Click a region to select it.{partly}")
