"""Takes the user back to the sample and layer that were in view, after a reload or on another day."""

from ruyi.engine.graph import Model
from ruyi.engine.views.state import Changes
from ruyi.widgets.services.freshness import loaded_model
from ruyi.widgets.workbench import Workbench


class LastSelection:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._sample = self._layer = ""
        self._loaded: Model | None = None
        self._returning = False
        bench.memory.keep("place", lambda: {"sample": self._sample, "layer": self._layer}, self._restore)
        bench.store.subscribe(self._follow, "session", "sample", "selected")
        bench.worker.busy_changed.connect(self._go_back)

    def _restore(self, value: dict[str, str] | None) -> None:
        self._sample, self._layer = (str(value["sample"]), str(value["layer"])) if value else ("", "")

    def _follow(self, changed: Changes) -> None:
        state = self._bench.state
        if (loaded := loaded_model(state)) is not self._loaded:
            self._loaded, self._returning = loaded, True
        # The first layer is selected for want of a better one, and must not displace one that goes wrong.
        elif not (self._returning or state.callers or "session" in changed):
            self._layer = state.layer.name if state.layer and state.selected else ""
            if state.samples:
                self._sample = state.samples.samples[state.sample].name

    def _go_back(self, busy: bool) -> None:
        """Once opening, mapping and the first run are over, because each of them may select."""
        if self._returning and not busy:
            self._bench.worker.when_free(self._return)

    def _return(self) -> None:
        if not self._returning:
            return
        bench, state = self._bench, self._bench.state
        layer = next((layer.index for layer in state.layers if layer.name == self._layer), None)
        names = [sample.name for sample in state.samples.samples] if state.samples and state.outcome else []
        if state.position is None:
            if layer is not None:
                bench.store.select(layer)
            if self._sample in names and (sample := names.index(self._sample)) != state.sample:
                bench.controller.show_sample(sample)
        self._returning = False
