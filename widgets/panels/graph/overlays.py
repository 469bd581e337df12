"""Overlays that are worked out only once they are chosen: each comparison metric, time, size and segment."""

from PySide6.QtCore import QObject

from ruyi.engine.views.comparison import metric_overlay
from ruyi.engine.views.costs import cost_overlay
from ruyi.engine.views.state import Changes
from ruyi.widgets.parts.quantities import metrics
from ruyi.widgets.workbench import Workbench

_METRIC = "metric:"


class OverlayMaker(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench.window)
        self._bench = bench
        # The two SQNRs are always on offer.
        self._metrics = {key: each.name for key, each in metrics().items() if not key.endswith("sqnr_db")}
        bench.store.subscribe(self._follow, "session", "outcome", "overall", "tabulate_all", "overlay")

    def offers(self) -> dict[str, str]:
        """Name -> title, of those that can be made now."""
        state = self._bench.state
        if state.session is None or state.model is None or not state.layers:
            return {}
        offers = {_METRIC + key: title for key, title in self._metrics.items()} if state.comparison else {}
        if state.outcome and state.session.sides[-1].runs_spans and not state.callers:
            offers["host-time"] = self.tr("Time on this computer")
        offers |= {"macs": self.tr("MACs"), "memory": self.tr("Live arena bytes")}
        offers |= {"output-bytes": self.tr("Output bytes"), "weight-bytes": self.tr("Weight bytes")}
        return offers | ({"segments": self.tr("Segment")} if state.model.format == "rwk" else {})

    def _follow(self, changed: Changes) -> None:
        state, store = self._bench.state, self._bench.store
        name, title = state.overlay, self.offers().get(state.overlay)
        if changed != {"overlay"}:
            store.update(overlays={n: o for n, o in state.overlays.items() if not n.startswith(_METRIC)})
        if title is None or state.session is None or name in store.state.overlays:
            return
        comparison = state.tabulated
        if name.startswith(_METRIC) and comparison and state.model:
            store.set_overlay(name, metric_overlay(title, state.model.graph, comparison, name.removeprefix(_METRIC)))
        else:
            self._bench.worker.submit(
                "overlay",
                self.tr("Measuring the layers"),
                lambda progress: cost_overlay(state, name, title, progress),
                lambda overlay: store.set_overlay(name, overlay),
            )
