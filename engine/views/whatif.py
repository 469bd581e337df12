"""What can be tried on the selected layer, and the what-if's own operations."""

from ruyi.engine.mapper.job import LayerOverride, Precision
from ruyi.engine.session.whatif.whatif import (
    KeptWhatIf,
    can_keep,
    can_try,
    is_remapped,
    kept,
    output_sqnrs,
    over_all_samples,
    range_of,
    reference_blob,
    setting_of,
    trials_of,
    tried,
    undone,
)
from ruyi.engine.views.state import State

__all__ = [
    "KeptWhatIf", "LayerOverride", "Precision", "can_keep", "is_remapped", "kept", "output_sqnrs", "over_all_samples",
    "range_of", "reference_blob", "setting_of", "trials_of", "tried", "undone",
]  # fmt: skip


def can_try_layer(state: State) -> bool:
    return can_try(state.session) and bool(state.layer and state.outcome) and not state.callers


def substitutable(state: State) -> int | None:
    """The tensor in focus, or else the layer's output, if the reference has it too."""
    if state.session is None or state.comparison is None or state.callers or not state.session.sides[-1].runs_spans:
        return None
    tensors = (state.tensor, *(state.layer.outputs if state.layer else ()))
    return next((t for t in tensors if t is not None and t in state.comparison.of_candidate and state.has_run(t)), None)


def can_undo(state: State) -> bool:
    return not state.callers and bool(trials_of(state.session) or (state.outcome and state.outcome.edits))


def changed_layers(state: State) -> list[str]:
    """The labels of those that were given another setting, or other values."""
    edited = (state.layer_of(tensor) for tensor in (state.outcome.edits if state.outcome else ()))
    labels = [trial.label for trial in trials_of(state.session)]
    return list(dict.fromkeys([*labels, *(state.layers[layer].label for layer in edited if layer is not None)]))
