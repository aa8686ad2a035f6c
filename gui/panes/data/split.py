"""The shares of rows that are held out, and the seed that picks them."""

from dataclasses import replace

from PySide6.QtWidgets import QGridLayout, QSpinBox

from analysis.prepare.partition import Partition
from gui.widgets.basic import label, tip
from gui.widgets.view import View
from gui.workbench import Workbench


class SplitControls(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        self.test = self._add(layout, 0, "Test", 90, "Held out to report how a model does.")
        self.validation = self._add(
            layout, 1, "Validation", 90, "Held out to choose a tree's size."
        )
        self.seed = self._add(
            layout, 2, "Seed", 2**31 - 1, "The same seed gives the same split and folds."
        )
        for box in (self.test, self.validation):
            box.setSuffix("%")
            box.setSingleStep(5)
        self.test.valueChanged.connect(lambda value: self._change(test_share=value / 100))
        self.validation.valueChanged.connect(
            lambda value: self._change(validation_share=value / 100)
        )
        self.seed.valueChanged.connect(lambda value: self._change(seed=value))

    def _add(
        self, layout: QGridLayout, position: int, name: str, most: int, help_: str
    ) -> QSpinBox:
        box = QSpinBox()
        box.setAccessibleName(name)
        box.setToolTip(tip(help_))
        box.setRange(0, most)
        box.setKeyboardTracking(False)
        layout.addWidget(label(name, "muted"), 0, position)
        layout.addWidget(box, 1, position)
        return box

    def _change(self, **changes: float) -> None:
        def changed(partition: Partition) -> Partition:
            return replace(partition, **changes)  # type: ignore[arg-type]

        gesture = ("split", *changes)
        self.state.edit(
            "Change split", lambda p: replace(p, partition=changed(p.partition)), gesture
        )

    def refresh(self) -> None:
        partition = self.bench.project.partition
        values = (100 * partition.test_share, 100 * partition.validation_share, partition.seed)
        for box, value in zip((self.test, self.validation, self.seed), values, strict=True):
            box.blockSignals(True)
            box.setValue(min(round(value), box.maximum()))
            box.blockSignals(False)
