"""What every panel is built on, and the host that builds it when it is first seen."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from PySide6.QtCore import QCoreApplication, QSize, Qt
from PySide6.QtWidgets import QScrollArea, QStackedLayout, QVBoxLayout, QWidget

from ruyi.engine.views.state import FIELDS, Changes, State
from ruyi.widgets.parts.controls import hint_label
from ruyi.widgets.parts.text import translate
from ruyi.widgets.parts.veil import Veil
from ruyi.widgets.workbench import Workbench

Area = Literal["centre", "left", "left-lower", "right", "right-lower", "bottom"]


def awaited_sample(state: State) -> str:
    """Why a sample's numbers are dimmed, if they are."""
    return translate("Panel", "Still the previous sample") if state.awaits_sample else ""


class Panel(QWidget):
    """Add widgets to `body`, name the state's fields in `follows`, and show them in `refresh`."""

    follows: ClassVar[Changes] = frozenset()

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self._hint = hint_label()
        content = QWidget()
        self.body = QVBoxLayout(content)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(0)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(content)
        self._pages.addWidget(self._hint)
        self.veil = Veil(content)

    def refresh(self, changed: Changes) -> None:
        """Called while the panel is on screen; changes that it missed come in one call, and the first has all."""
        raise NotImplementedError

    def heightForWidth(self, width: int) -> int:
        """The least that will do. With a wrapped label in it, Qt would scroll to give every table its wish."""
        return self._hint.heightForWidth(width) if self.hint else self.body.minimumHeightForWidth(width)

    def minimumSizeHint(self) -> QSize:
        """A hint does not scroll for the sake of the body behind it."""
        return QSize(0, 0) if self.hint else super().minimumSizeHint()

    def why_outdated(self) -> str:
        """Asked after every change of the state. With a reason, the body is dimmed."""
        return awaited_sample(self.bench.state) if "outcome" in self.follows else ""

    @property
    def hint(self) -> str:
        return self._hint.text()

    def set_hint(self, text: str) -> None:
        """Say what to do next in place of the body. No text brings the body back."""
        if text != self.hint:
            self._hint.setText(text)
            self._pages.setCurrentIndex(1 if text else 0)
            self.updateGeometry()


@dataclass(frozen=True)
class PanelSpec:
    id: str
    title: str
    """Marked with `QT_TRANSLATE_NOOP("Panels", ...)`."""
    area: Area
    """Panels of one area share it as tabs."""
    factory: str | Callable[[Workbench], Panel]
    """`module:name`, imported when the panel is first seen."""
    setup: str | Callable[[Workbench], None] | None = None
    """Called once at start-up, for commands and overlays that must exist before the panel does. Keep it light."""
    open: bool = True
    """False leaves it closed until it is asked for."""
    comes_back: bool = True
    """False for one that shows a file of the moment, and would be empty in a layout that is restored."""
    within: str = ""
    """An earlier panel whose tab it shares: as another page in the centre, and beside it in a dock."""
    group_title: str = ""
    """The tab's, if it is shared and is not named after this one."""

    @property
    def shown_title(self) -> str:
        return QCoreApplication.translate("Panels", self.title)

    @property
    def tab_title(self) -> str:
        return QCoreApplication.translate("Panels", self.group_title or self.title)


def resolve(target: str | Callable[[Workbench], Any]) -> Callable[[Workbench], Any]:
    found: Callable[[Workbench], Any] = pkgutil.resolve_name(target) if isinstance(target, str) else target
    return found


class PanelHost(QScrollArea):
    """Stands in for its panel until that is seen, and spares it all work while it is out of sight.

    A panel that lacks room scrolls, so that it neither widens the window nor paints over its neighbours.
    """

    def __init__(self, spec: PanelSpec, bench: Workbench) -> None:
        super().__init__()
        self.spec = spec
        self.panel: Panel | None = None
        self._bench = bench
        self._seen = False
        self._missed = FIELDS
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        bench.store.subscribe(self._follow)

    def set_seen(self, seen: bool) -> None:
        self._seen = seen
        if seen:
            self.build()
        self._follow(frozenset())

    def build(self) -> None:
        if self.panel is None:
            self.panel = resolve(self.spec.factory)(self._bench)
            self.setWidget(self.panel)
            self.panel.show()

    def _follow(self, changed: Changes) -> None:
        self._missed |= changed
        if self._seen and self.panel is not None:
            missed, self._missed = self._missed, frozenset()
            if missed == FIELDS or missed & (self.panel.follows | {"theme"}):
                self.panel.refresh(missed)
            self.panel.veil.set_reason(self.panel.why_outdated())
