"""Panels that share one tab: as its pages, or side by side."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from ruyi.widgets.panel import PanelHost


class Group(QWidget):
    """A member that shows a file of the moment has no place in it until it is asked for."""

    turned = Signal()

    def __init__(self, hosts: Sequence[PanelHost]) -> None:
        super().__init__()
        self.spec, self._hosts = hosts[0].spec, {host.spec.id: host for host in hosts}
        self._asked_for: set[str] = set()
        self._pages = QTabWidget(tabBarAutoHide=True) if self.spec.area == "centre" else None
        holder = QSplitter(childrenCollapsible=False) if self._pages is None else self._pages
        for host in hosts:
            host.setParent(holder)
        if isinstance(holder, QSplitter):
            holder.setSizes([1000] * len(hosts))
        else:
            holder.currentChanged.connect(self.turned)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(holder)
        self.reset()

    def offered(self) -> list[str]:
        return [name for name, host in self._hosts.items() if host.spec.comes_back or name in self._asked_for]

    def in_view(self) -> list[str]:
        pages = self._pages
        return [name for name in self.offered() if pages is None or pages.currentWidget() is self._hosts[name]]

    def bring(self, name: str) -> None:
        self._asked_for.add(name)
        self._place()
        if self._pages is not None:
            self._pages.setCurrentWidget(self._hosts[name])

    def reset(self) -> None:
        self._asked_for.clear()
        self._place()

    def _place(self) -> None:
        for name, host in self._hosts.items():
            offered = name in self.offered()
            if self._pages is None:
                host.setVisible(offered)
            elif offered and self._pages.indexOf(host) < 0:
                self._pages.addTab(host, host.spec.shown_title)
            elif not offered:
                self._pages.removeTab(self._pages.indexOf(host))
                host.hide()
