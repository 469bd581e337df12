"""Bringing one model's tensor into the layout of its counterpart in another."""

import numpy as np

from ruyi.engine.formats.inputs.stimulus import fit_shape
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.gains import gains_of


def aligned(array: Array, given: Tensor, wanted: Tensor) -> Array | None:
    """`array`, a value of `given`, in the engine layout of `wanted`; None where their shapes do not correspond.

    Real values also get the gains that equalization gave `wanted`, in place of those of `given`.
    """
    real = array.dtype.kind == "f"
    if real and (gains := gains_of(given)) is not None and array.shape == given.shape:
        array = array / gains
    moved = _in_layout(array, given, wanted)
    if real and (gains := gains_of(wanted)) is not None and moved is not None and moved.shape == wanted.shape:
        return np.asarray(moved * gains)
    return moved


def _in_layout(array: Array, given: Tensor, wanted: Tensor) -> Array | None:
    if array.shape != given.shape and array.ndim == len(given.shape) and given.source_shape == wanted.source_shape:
        return wanted.from_source(given.to_source(array))  # A sample of another size.
    both_known = given.source_axes and wanted.source_axes and given.source_shape == wanted.source_shape
    if both_known and array.shape == given.shape == wanted.shape:
        return wanted.from_source(given.to_source(array))  # A cube, whose shape does not show how its axes are kept.
    if array.shape != given.shape or array.shape == wanted.shape or not wanted.shape:
        # Where the file leaves a shape to the run, the caller holds the two actual shapes against each other.
        return array
    if given.source_axes is not None or wanted.source_axes is not None:
        flat = sum(length > 1 for length in wanted.shape) <= 1 or sum(length > 1 for length in given.shape) <= 1
        source = given.to_source(array)
        # A dump's name gives a sequence's three axes, which are read as one frame.
        framed = source.shape == (1, *wanted.source_shape) or (1, *source.shape) == wanted.source_shape
        alike = flat or framed or _trimmed(source.shape) == _trimmed(wanted.source_shape)
        if alike and (fitted := fit_shape(source, wanted.source_shape)) is not None:
            return wanted.from_source(fitted)
    return fit_shape(array, wanted.shape)


def _trimmed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """NNIE gives every blob four axes, by adding ones at the end."""
    return _trimmed(shape[:-1]) if shape[-1:] == (1,) else shape


def correspond(one: Tensor, other: Tensor) -> bool:
    if one.shape == other.shape:
        return True
    return one.size == other.size and aligned(np.broadcast_to(False, one.shape), one, other) is not None
