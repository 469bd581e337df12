"""What an application must do differently to use a mapped model in place of its source."""

from ruyi.engine.graph import Model, Tensor
from ruyi.engine.support.phrases import phrase

_MOST_LISTED = 6


def interface_changes(source: Model, mapped: Model) -> tuple[str, ...]:
    """A sentence for each output and input whose type or layout has changed. An NNIE package has its own interface."""
    if mapped.format == "rwk":
        return ()
    changes = []
    for kind, theirs, ours in (
        (phrase("Output"), source.outputs, mapped.outputs),
        (phrase("Input"), source.inputs, mapped.inputs),
    ):
        named = {tensor.name: tensor for tensor in theirs}
        pairs = [(named[tensor.name], tensor) for tensor in ours if tensor.name in named]
        found = [_change(kind, old, new) for old, new in pairs if old.dtype != new.dtype or _moved(old, new)]
        more = [phrase("So have {0} more changed.", len(found) - _MOST_LISTED)] if len(found) > _MOST_LISTED else []
        changes += found[:_MOST_LISTED] + more
    return tuple(changes)


def _moved(old: Tensor, new: Tensor) -> bool:
    return old.source_shape != new.source_shape or (new.source_axes is None and old.source_axes is not None)


def _change(kind: str, old: Tensor, new: Tensor) -> str:
    form = new.describe()
    if _moved(old, new):
        form = phrase("{0}, channels last", form) if len(new.shape) == 4 else phrase("{0}, with its axes moved", form)
    if new.quantization is not None:
        form = phrase("{0} ({1})", form, new.quantization.describe())
    return phrase("{0} '{1}' was {2}, and is {3}.", kind, new.name, old.describe(), form)
