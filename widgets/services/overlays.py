"""The graph's standard overlays: each layer's own error, the error so far, and problems."""

import math

from ruyi.engine.graph.layers import layers_of
from ruyi.engine.views.comparison import CUMULATIVE_DB, Comparison, LayerComparison, Stats
from ruyi.engine.views.counterparts import layer_of_problem
from ruyi.engine.views.diagram import Mark, Overlay
from ruyi.engine.views.state import State, Store
from ruyi.widgets.parts.quantities import metrics
from ruyi.widgets.parts.text import translate

LEVELS = {"ok": 0.0, "warning": 0.5, "error": 1.0}
SIGNS = {"ok": "", "warning": "▲ ", "error": "✖ "}
"""So that colour is never the only signal."""


def condition_text(stats: Stats) -> str:
    texts = {
        "empty": translate("Overlays", "empty"),
        "NaN": "NaN",
        "all zero": translate("Overlays", "all zero"),
        "reference all zero": translate("Overlays", "reference all zero"),
        "candidate all zero": translate("Overlays", "candidate all zero"),
        "checksum differs": translate("Overlays", "differs"),
        "indices differ": translate("Overlays", "other indices"),
    }
    return texts.get(stats.condition, "")


def decibels(stats: Stats) -> str:
    if stats.sqnr_db is None or stats.condition:
        return condition_text(stats)
    return translate("Overlays", "exact") if stats.sqnr_db == math.inf else f"{round(stats.sqnr_db)} dB"


def _own_error(row: LayerComparison) -> Mark:
    verdict, text = row.verdict, decibels(row.isolated or row.cumulative)
    if verdict.channels:
        text = translate("Overlays", "{0} of {1} ch.").format(len(verdict.channels), row.cumulative.channels)
    return Mark(LEVELS[verdict.level], SIGNS[verdict.level] + text)


def _error_so_far(row: LayerComparison) -> Mark:
    sqnr = -math.inf if row.cumulative.condition == "NaN" else row.cumulative.sqnr_db
    level = next((level for level in ("error", "warning") if sqnr is not None and sqnr < CUMULATIVE_DB[level]), "ok")
    return Mark(LEVELS[level], SIGNS[level] + decibels(row.cumulative))


def _overlays(state: State, comparison: Comparison) -> dict[str, Overlay]:
    own: dict[int, Mark] = {}
    so_far: dict[int, Mark] = {}
    layers = layers_of(state.model.graph).of_tensor if state.model else {}
    for row in comparison.layers:
        if layer := layers.get(row.pair.candidate):
            for marks, mark in ((own, _own_error(row)), (so_far, _error_so_far(row))):
                marks[layer.index] = max(marks.get(layer.index, mark), mark, key=lambda each: each.level)
    own_legend = (
        Mark(0, translate("Overlays", "healthy")),
        Mark(LEVELS["warning"], SIGNS["warning"] + translate("Overlays", "noisy")),
        Mark(LEVELS["error"], SIGNS["error"] + translate("Overlays", "wrong")),
    )
    below = translate("Overlays", "below {0:g} dB")
    legend = tuple(
        Mark(LEVELS[level], SIGNS[level] + below.format(CUMULATIVE_DB[level])) for level in ("warning", "error")
    )
    return {
        "isolated": Overlay(metrics()["isolated_sqnr_db"].name, own, own_legend),
        "cumulative": Overlay(metrics()["sqnr_db"].name, so_far, legend),
    }


def _problem_overlay(state: State) -> Overlay | None:
    marks = {
        "error": Mark(LEVELS["error"], SIGNS["error"] + translate("Overlays", "error")),
        "warning": Mark(LEVELS["warning"], SIGNS["warning"] + translate("Overlays", "warning")),
    }
    placed = ((layer_of_problem(state, problem), problem.severity) for problem in reversed(state.all_problems))
    marked = {layer: marks[severity] for layer, severity in placed if layer is not None and severity in marks}
    return Overlay(translate("Overlays", "Problems"), marked, tuple(marks.values())) if marked else None


def offer_error_overlays(store: Store) -> None:
    def follow(_: object) -> None:
        state = store.state
        overlays = _overlays(state, state.comparison) if state.comparison else {}
        others = {name: each for name, each in state.overlays.items() if name not in {"isolated", "cumulative"}}
        store.update(overlays={**state.overlays, **overlays} if overlays else others)

    store.subscribe(follow, "outcome")
    store.subscribe(lambda _: store.set_overlay("problems", _problem_overlay(store.state)), "problems", "failure")
