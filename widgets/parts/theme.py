"""Every colour and icon in the window comes from here, and the colours from resources/themes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QIcon, QPalette

from ruyi.engine.support.shipped import resource, resource_table

THEMES = ("light", "dark")

_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base, _Role.ToolTipBase, _Role.Light),
    "alternate": (_Role.AlternateBase, _Role.Midlight),
    "button": (_Role.Button,),
    "border": (_Role.Mid, _Role.Dark, _Role.Shadow),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
    "muted": (_Role.PlaceholderText,),
    "selection": (_Role.Highlight,),
    "accent": (_Role.Link, _Role.Accent),
}
_STYLE = """
QMainWindow::separator {{ background: {window}; width: 5px; height: 5px; }}
QMainWindow::separator:hover, QSplitter::handle:hover {{ background: {accent}; }}
QSplitter::handle {{ background: {window}; }}
QToolBar {{ background: {window}; border: none; border-bottom: 1px solid {border}; padding: 2px 4px; spacing: 2px; }}
QToolBar::separator {{ background: {border}; width: 1px; margin: 5px 6px; }}
QDockWidget::title {{ background: {window}; padding: 4px 6px; }}
QLabel#dockTitle {{ font-weight: bold; color: {muted}; padding: 5px 3px 3px 3px; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {border}; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ background: {window}; color: {muted}; padding: 4px 10px; border-bottom: 2px solid transparent; }}
QTabBar::tab:hover {{ color: {text}; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QTabBar::tab:focus {{ background: {selection}; }}
QTabBar::close-button {{ image: url("{close}"); border-radius: 3px; }}
QTabBar::close-button:hover {{ background: {border}; }}
QToolButton#morePanels {{ color: {muted}; border: none; padding: 3px 14px 3px 8px; }}
QToolButton#morePanels::menu-indicator {{ subcontrol-position: right center; }}
QToolButton#layoutButton {{ color: {muted}; border: none; border-radius: 3px; padding: 1px 5px; }}
QToolButton#layoutButton:hover, QToolButton#morePanels:hover {{ color: {text}; background: {border}; }}
QToolButton#layoutButton:checked, QToolButton#morePanels:focus {{ color: {text}; background: {selection}; }}
QFrame#palette {{ border: 1px solid {edge}; }}
QFrame#palette QLineEdit {{ padding: 6px; }}
QLabel#formStatus {{ background: {alternate}; border: 1px solid {border}; border-radius: 4px; padding: 8px; }}
QHeaderView::section {{ background: {alternate}; color: {muted}; border: none; border-bottom: 1px solid {border};
    padding: 3px 6px; }}
QLabel#hint {{ background: {alternate}; border: 1px solid {border}; }}
QTreeView, QTableView, QPlainTextEdit {{ border: 1px solid {border}; }}
QCheckBox::indicator:unchecked {{ width: 12px; height: 12px; border: 1px solid {disabled}; background: {base}; }}
QRadioButton::indicator {{ width: 12px; height: 12px; border: 1px solid {disabled}; border-radius: 7px;
    background: {base}; }}
QRadioButton::indicator:checked {{ width: 6px; height: 6px; border: 4px solid {accent}; }}
QRadioButton::indicator:checked:disabled {{ border-color: {disabled}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QScrollBar {{ background: {alternate}; border: none; }}
QAbstractScrollArea::corner {{ background: {alternate}; border: none; }}
QScrollBar:vertical {{ width: 11px; }}
QScrollBar:horizontal {{ height: 11px; }}
QScrollBar::handle {{ background: {border}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::handle:hover {{ background: {edge}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QLineEdit {{ background: {base}; border: 1px solid {border}; border-radius: 3px; padding: 2px; }}
QLineEdit:focus {{ border-color: {accent}; }}
QLineEdit:disabled {{ background: {window}; color: {disabled}; }}
QAbstractSpinBox QLineEdit {{ border: none; padding: 0; }}
QProgressBar {{ background: {border}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QStatusBar::item {{ border: none; }}
QLabel[muted="true"] {{ color: {muted}; }}
QToolTip {{ background: {base}; color: {text}; border: 1px solid {border}; padding: 3px; }}
"""

ICONS = {"good": "check-circle-outline", "note": "information-outline", "warning": "alert", "error": "close-circle"}


class Theme:
    def __init__(self, name: str) -> None:
        table = resource_table("themes", name)
        self.name = name
        self._colors: dict[str, str] = table["colors"]
        self._ramps = {ramp: _interpolate(stops) for ramp, stops in table["ramps"].items()}
        self._made: dict[tuple[str, float], QColor] = {}
        self._icons: dict[tuple[str, str], QIcon] = {}

    def color(self, name: str, opacity: float = 1.0) -> QColor:
        """Shared, so copy it before changing it."""
        if (color := self._made.get((name, opacity))) is None:
            self._made[name, opacity] = color = QColor(self._colors[name])
            color.setAlphaF(opacity)
        return color

    def tone_icon(self, tone: str) -> QIcon:
        """For a severity, or for `good`."""
        return self.icon(ICONS[tone], tone)

    def ramp(self, name: str) -> NDArray[np.uint8]:
        """256 rows of red, green and blue."""
        return self._ramps[name]

    def ramp_color(self, name: str, level: float, opacity: float = 1.0) -> QColor:
        red, green, blue = self._ramps[name][round(255 * min(max(level, 0), 1))].tolist()
        return QColor(red, green, blue, round(255 * opacity))

    def ink_on(self, background: QColor) -> QColor:
        """Whichever of the text and base colours reads better on `background`."""
        inks = (self.color("text"), self.color("base"))
        return max(inks, key=lambda ink: abs(_luma(ink) - _luma(background)))

    def icon(self, name: str, color: str = "text") -> QIcon:
        """A Material Design icon by name, such as `play`."""
        import qtawesome  # Loads its fonts, which the first frame need not wait for.

        if (name, color) not in self._icons:
            colors = {"color": self.color(color), "color_disabled": self.color("disabled")}
            self._icons[name, color] = qtawesome.icon(f"mdi6.{name}", **colors)
        return self._icons[name, color]

    def palette(self) -> QPalette:
        palette = QPalette(self.color("button"), self.color("window"))
        for name, roles in _ROLES.items():
            for role in roles:
                palette.setColor(role, self.color(name))
        for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.color("disabled"))
        return palette

    def style_sheet(self) -> str:
        close = resource("icons", "close.svg").as_posix()
        return _STYLE.format(close=close, **self._colors)


@cache
def load_theme(name: str) -> Theme:
    return Theme(name)


def application_icon() -> QIcon:
    return QIcon(str(resource("icons", "ruyi.svg")))


def _luma(color: QColor) -> float:
    return 0.299 * color.redF() + 0.587 * color.greenF() + 0.114 * color.blueF()


def _interpolate(stops: list[str]) -> NDArray[np.uint8]:
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    places = np.linspace(0, 255, len(stops))
    return np.stack([np.interp(np.arange(256), places, channel) for channel in channels], 1).round().astype(np.uint8)
