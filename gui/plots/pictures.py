"""Copying and saving anything that can be painted, as PNG, SVG or PDF."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QMimeData, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from analysis.core.errors import InputError
from analysis.core.files import replacing
from analysis.core.wording import quoted
from analysis.project.report import Snapshot
from gui.state import State
from gui.widgets import file_dialogs

FORMATS = {"PNG image": (".png",), "SVG drawing": (".svg",), "PDF": (".pdf",)}
DPI = 96
PRINT_SCALE = 3
LONGEST_SIDE = 19_000  # PDF readers stop at 200 inches, and painters at 32,767 pixels
MOST_PIXELS = 40e6


@dataclass(frozen=True)
class Picture:
    size: QSizeF
    paint: Callable[[QPainter], None]

    def _paint_with(self, painter: QPainter, scale: float) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(scale, scale)
        painter.fillRect(QRectF(0, 0, self.size.width(), self.size.height()), Qt.GlobalColor.white)
        self.paint(painter)
        painter.restore()

    def _paint_on(self, device: QPaintDevice, scale: float) -> None:
        with QPainter(device) as painter:
            self._paint_with(painter, scale)

    def _largest_scale(self) -> float:
        return LONGEST_SIDE / max(self.size.width(), self.size.height())

    def image(self) -> QImage:
        area = self.size.width() * self.size.height()
        scale = min(PRINT_SCALE, self._largest_scale(), (MOST_PIXELS / area) ** 0.5)
        image = QImage(
            (self.size * scale).toSize().expandedTo(QSizeF(1, 1).toSize()),
            QImage.Format.Format_RGB32,
        )
        image.fill(Qt.GlobalColor.white)
        # As a dense screen rather than a zoom, so that hairlines and legends grow with the rest.
        image.setDevicePixelRatio(max(scale, 1))
        self._paint_on(image, min(scale, 1))
        image.setDevicePixelRatio(1)
        dots_per_metre = round(DPI * max(scale, 1) / 0.0254)  # so that it pastes at its own size
        image.setDotsPerMeterX(dots_per_metre)
        image.setDotsPerMeterY(dots_per_metre)
        return image

    def encoded(self, suffix: str, later_pages: Iterable["Picture"] = ()) -> bytes:
        """Only a PDF has later pages, which are of the same size."""
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        if suffix == ".svg":
            drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
            drawing.setOutputDevice(buffer)
            drawing.setResolution(DPI)
            drawing.setSize(self.size.toSize())
            drawing.setViewBox(QRectF(0, 0, self.size.width(), self.size.height()))
            self._paint_on(drawing, 1)
        elif suffix == ".pdf":
            page, scale = QPdfWriter(buffer), min(1, self._largest_scale())
            page.setResolution(DPI)
            exact = QPageSize.SizeMatchPolicy.ExactMatch
            page.setPageSize(QPageSize(self.size * scale / DPI, QPageSize.Unit.Inch, "", exact))
            page.setPageMargins(QMarginsF())
            with QPainter(page) as painter:
                self._paint_with(painter, scale)
                for later in later_pages:
                    page.newPage()
                    later._paint_with(painter, scale)
        else:
            self.image().save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def copy(self) -> None:
        """Programs that can paste a drawing get one; the others get an image."""
        data = QMimeData()
        data.setData("image/svg+xml", self.encoded(".svg"))
        data.setImageData(self.image())
        QApplication.clipboard().setMimeData(data)

    def save(self, path: Path, later_pages: Iterable["Picture"] = ()) -> None:
        if (path.suffix.lower(),) not in FORMATS.values():
            raise InputError(f"The name {quoted(path.name)} must end in .png, .svg or .pdf.")
        with replacing(path) as file:
            file.write(self.encoded(path.suffix.lower(), later_pages))


def as_png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def save_pages(pages: Iterator[Picture], path: Path) -> None:
    """As one PDF, or else as files of which the later have their page in their name."""
    if path.suffix.lower() == ".pdf":
        next(pages).save(path, pages)
        return
    was_saved_before = path.exists()
    for number, page in enumerate(pages, 1):
        own = path if number == 1 else path.with_stem(f"{path.stem}, page {number}")
        if own.exists() and not was_saved_before:
            raise InputError(f"{quoted(own.name)} is there already. Choose another name.")
        page.save(own)


def add_picture_actions(
    menu: QMenu,
    owner: QWidget,
    state: State,
    name: str,
    make: Callable[[], Picture],
    what: str = "picture",
    at_page_size: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    def save() -> None:
        if path := file_dialogs.ask_to_save(owner, f"Save {what}", FORMATS, name):
            try:
                make().save(path)
            except InputError as error:
                state.fail(str(error))

    def keep() -> None:
        with at_page_size():
            picture = make()
            png, size = np.frombuffer(as_png(picture.image()), np.uint8), picture.size.toSize()
        state.snapshot_taken.emit(name, Snapshot(png=png, size=(size.width(), size.height())))

    menu.addAction(f"Add {what} to the report", keep)
    menu.addAction(f"Copy {what}", lambda: make().copy())
    menu.addAction(f"Save {what}…", save)
