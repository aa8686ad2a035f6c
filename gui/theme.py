"""Colours, spacing and type. Light and dark follow the system unless the user chooses."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

GAP = 8
MARGIN = 12
TEXT_PIXELS = 13

# Okabe and Ito's palette, which colour-blind readers can tell apart, then three of Paul Tol's.
_SERIES = "#3d8fd1 #e69f00 #009e73 #cc79a7 #d55e00 #56b4e9 #c9bb2c #8f7fd6 #aa4499 #999933".split()  # noqa: SIM905


@dataclass(frozen=True)
class Colors:
    window: str
    base: str
    stripe: str
    button: str
    line: str
    branch: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    warning: str
    warning_fill: str
    error: str
    error_fill: str


LIGHT = Colors(
    window="#f3f5f4",
    base="#ffffff",
    stripe="#f7f9f8",
    button="#fcfdfc",
    line="#d3d9d6",
    branch="#a3afa9",
    text="#1c2421",
    muted="#5c6863",
    accent="#17694f",
    on_accent="#ffffff",
    selection="#d3ebe0",
    warning="#8a5300",
    warning_fill="#fdf3dc",
    error="#a3261b",
    error_fill="#fce9e6",
)
DARK = Colors(
    window="#222725",
    base="#181c1a",
    stripe="#1d2220",
    button="#333a37",
    line="#414a46",
    branch="#56625d",
    text="#e6ebe8",
    muted="#a0aca6",
    accent="#62cfa4",
    on_accent="#0f1f19",
    selection="#274a3d",
    warning="#f0c069",
    warning_fill="#3b3018",
    error="#ffa196",
    error_fill="#47231f",
)

_current = LIGHT


def colors() -> Colors:
    return _current


def series(index: int) -> QColor:
    return QColor(_SERIES[index % len(_SERIES)]).darker(100 + 35 * (index // len(_SERIES) % 3))


def class_color(code: int, event: int | None = None) -> QColor:
    """Of two classes, the event is always the warm one."""
    return series(code if event is None else int(code == event))


def blend(start: QColor | str, end: QColor | str, share: float) -> QColor:
    first, last = QColor(start), QColor(end)
    return QColor.fromRgbF(
        first.redF() + share * (last.redF() - first.redF()),
        first.greenF() + share * (last.greenF() - first.greenF()),
        first.blueF() + share * (last.blueF() - first.blueF()),
    )


def ramp(share: float) -> QColor:
    """From cool at 0, through grey, to warm at 1."""
    return blend("#b9bcba", series(share > 0.5), abs(2 * share - 1))


def font(pixels: float = TEXT_PIXELS, bold: bool = False) -> QFont:
    sized = QFont(QApplication.font())
    sized.setPixelSize(round(pixels))
    sized.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return sized


def _palette(shades: Colors) -> QPalette:
    palette, role = QPalette(QColor(shades.button), QColor(shades.window)), QPalette.ColorRole
    for color, roles in (
        (shades.base, (role.Base, role.ToolTipBase)),
        (shades.stripe, (role.AlternateBase,)),
        (shades.selection, (role.Highlight,)),
        (shades.accent, (role.Link, role.Accent)),
        (shades.muted, (role.PlaceholderText,)),
        (shades.line, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in (
        role.Text,
        role.WindowText,
        role.ButtonText,
        role.HighlightedText,
        role.ToolTipText,
    ):
        palette.setColor(each, QColor(shades.text))
        palette.setColor(
            QPalette.ColorGroup.Disabled, each, blend(shades.text, shades.window, 0.55)
        )
    return palette


# Fusion outlines a box in a darker shade of the window, which vanishes on a dark one.
_DARK_BOXES = f"""
    QCheckBox::indicator:unchecked, QAbstractItemView::indicator:unchecked,
    QRadioButton::indicator:unchecked {{
        border: 1px solid {DARK.muted}; background: {DARK.base}; width: 12px; height: 12px;
    }}
    QRadioButton::indicator:unchecked {{ border-radius: 7px; }}
    QLineEdit {{ border: 1px solid {DARK.branch}; border-radius: 2px; padding: 2px 1px; }}
    QLineEdit:focus {{ border-color: {DARK.accent}; }}
    QAbstractSpinBox QLineEdit {{ border: none; padding: 0; }}
"""


def _style_sheet(c: Colors) -> str:
    return f"""
    QLabel[look="title"] {{ font-size: 28px; font-weight: 600; }}
    QLabel[look="heading"] {{ font-weight: 600; }}
    QLabel[look="muted"] {{ color: {c.muted}; }}
    QLabel[look="warning"] {{ color: {c.warning}; }}
    QFrame[look="notice"] {{ background: {c.warning_fill}; border-radius: 5px; }}
    QFrame[look="news"] {{ background: {c.selection}; border-radius: 5px; }}
    Banner[floats="true"] {{ border: 1px solid {c.branch}; }}
    QStatusBar Banner QLabel {{ font-size: 12px; }}
    QStatusBar::item {{ border: none; }}
    QFrame[look="error"] {{ background: {c.error_fill}; border-radius: 5px; }}
    QFrame[look="error"] QLabel {{ color: {c.error}; }}
    QFrame[look="sidebar"] {{ border-right: 1px solid {c.line}; }}
    QPushButton[look="primary"] {{
        background: {c.accent}; color: {c.on_accent}; font-weight: 600;
        border: 2px solid {c.accent}; border-radius: 5px; padding: 4px 18px;
    }}
    QPushButton[look="primary"]:hover, QPushButton[look="primary"]:focus {{
        border-color: {c.text};
    }}
    QPushButton[look="primary"]:disabled {{
        background: {c.line}; border-color: {c.line}; color: {c.muted};
    }}
    QPushButton[look="card"] {{
        background: {c.base}; border: 1px solid {c.line}; border-radius: 8px;
    }}
    QPushButton[look="card"]:disabled {{ background: {c.window}; }}
    QPushButton[look="card"]:hover, QPushButton[look="card"]:focus {{ border-color: {c.accent}; }}
    QTableView, QListWidget, QPlainTextEdit {{ border: 1px solid {c.line}; }}
    QAbstractItemView[look="flat"] {{ background: transparent; border: 1px solid transparent; }}
    QTableView:focus, QListWidget:focus, QPlainTextEdit:focus {{ border-color: {c.accent}; }}
    QAbstractItemView[look="flat"]:focus {{ border-color: transparent; }}
    QTableView[wordWrap="false"], QListWidget {{ qproperty-textElideMode: ElideMiddle; }}
    QAbstractItemView[look="flat"] QScrollBar {{ background: {c.window}; width: 9px; }}
    QAbstractItemView[look="flat"] QScrollBar::handle {{
        background: {c.branch}; border-radius: 4px; min-height: 24px;
    }}
    QAbstractItemView[look="flat"] QScrollBar::add-page, QAbstractItemView[look="flat"]
    QScrollBar::sub-page {{ background: {c.window}; }}
    QAbstractItemView[look="flat"] QScrollBar::add-line, QAbstractItemView[look="flat"]
    QScrollBar::sub-line {{ width: 0; height: 0; }}
    QAbstractItemView[look="flat"]::item {{ padding: 5px 4px; }}
    QAbstractItemView[look="flat"]::item:selected {{ background: {c.selection}; color: {c.text}; }}
    QTableView::item {{ padding: 0 4px; }}
    QHeaderView {{ background: {c.base}; }}
    QHeaderView::section {{
        background: {c.window}; color: {c.muted}; border: none; padding: 3px 7px;
    }}
    QHeaderView::section:horizontal {{ color: {c.text}; border-bottom: 1px solid {c.line}; }}
    QTableCornerButton::section {{ background: {c.window}; border: none; }}
    QTableView::item:selected {{ background: {c.selection}; color: {c.text}; }}
    {_DARK_BOXES if c is DARK else ""}
    QScrollArea, QScrollArea > #qt_scrollarea_viewport > QWidget {{ background: transparent; }}
    QTabWidget::pane {{ background: {c.base}; border: 1px solid {c.line}; top: -1px; }}
    QTabBar::tab {{ color: {c.muted}; padding: 4px 11px; border-bottom: 2px solid transparent; }}
    QTabBar::tab:hover, QTabBar::tab:selected {{ color: {c.text}; }}
    QTabBar::tab:selected {{ border-bottom-color: {c.accent}; }}
    QTabBar::tab:selected:focus {{ background: {c.selection}; }}
    QProgressBar {{ background: {c.line}; border: none; border-radius: 3px; max-height: 6px; }}
    QProgressBar::chunk {{ background: {c.accent}; border-radius: 3px; }}
    QToolTip {{ background: {c.base}; color: {c.text}; border: 1px solid {c.line}; padding: 4px; }}
    """


def apply(choice: str = "system") -> None:
    """`choice` is system, light or dark."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    wanted = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    if app.styleSheet() == _style_sheet(wanted):
        return
    if not app.styleSheet():
        app.setStyle("Fusion")
    _current = wanted
    app.setPalette(_palette(wanted))
    app.setStyleSheet(_style_sheet(wanted))
    # Last, since a new style brings back the fonts of Windows and macOS for tables and menus.
    app.setFont(font())
