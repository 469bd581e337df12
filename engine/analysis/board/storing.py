"""Mistakes in filling an input that leave too little of its values to fit a line to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ruyi.engine.analysis.board import limits
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.support.phrases import phrase

_TOO_LARGE = ((255.0, 0.0), (127.5, 0.0), (127.5, 127.5), (32768.0, 0.0))
_TOO_SMALL = ((1 / 255, 0.0), (1 / 127.5, -1.0), (1 / 32768, 0.0))
"""Gain and offset, for normalizing never and twice."""


@dataclass(frozen=True)
class Stored:
    cause: str
    sentence: str
    gain: float = 1.0
    offset: float = 0.0


def storing_mistake(tensor: Tensor, wanted: Array, sent: Array) -> Stored | None:
    """Both hold stored values."""
    real, quantization = tensor.to_real(wanted), tensor.quantization
    if wanted.dtype.itemsize > 1 and np.array_equal(sent.byteswap(), wanted):
        return Stored("layout", phrase("The bytes of each value are in the other order."))
    if quantization is None:
        return None
    if quantization.scale <= limits.COARSE_SCALE and np.abs(sent - real).max() <= 1.001:
        said = phrase(
            "The real values were cast to {0} without using the {1}.", tensor.type_name, quantization.describe()
        )
        return Stored("zero-point", said)
    if np.mean(sent == wanted) >= limits.SAME_INTEGERS:
        wrapped = np.abs(sent.astype(np.int64) - wanted) > np.iinfo(tensor.dtype).max
        if wrapped.any() and quantization.saturated(wanted)[wrapped].all():
            said = phrase("{0:,} values wrapped round to the other end, for want of a clamp.", int(wrapped.sum()))
            return Stored("zero-point", said)
        return None
    if _are_floats(tensor, wanted, sent):
        return Stored(
            "zero-point", phrase("The bytes of float32 values were copied into the {0} input.", tensor.type_name)
        )
    is_constant = not np.ptp(sent.astype(np.int64))
    tried = (
        (mistake, values)
        for mistake, values in _scalings(tensor, real)
        if mistake.gain < 1 or not is_constant or quantization.saturated(sent).all()
    )
    shares = [(float(np.mean(values == sent)), mistake) for mistake, values in tried]
    share, mistake = max(shares, key=lambda tried: tried[0])
    if is_constant and mistake.gain < 1:
        said = phrase("All are the same: they were normalized once too often, or the buffer was never filled.")
        mistake = replace(mistake, sentence=said)
    return mistake if share >= limits.SAME_INTEGERS else None


def _are_floats(tensor: Tensor, wanted: Array, sent: Array) -> bool:
    data = sent.tobytes()
    floats = np.frombuffer(data, np.float32, len(data) // 4)
    first = tensor.to_real(wanted).reshape(-1)[: floats.size]
    with np.errstate(all="ignore"):
        return floats.size >= limits.FEW_VALUES and bool(np.corrcoef(floats, first)[0, 1] > limits.CONFINED)


def _scalings(tensor: Tensor, real: Array) -> Iterator[tuple[Stored, Array]]:
    quantization = tensor.quantization
    assert quantization is not None
    for gain, offset in (*_TOO_LARGE, *_TOO_SMALL):
        steps = np.clip((real * gain + offset) / quantization.scale, -(2**31), 2**31)
        values = tensor.from_real(real * gain + offset)
        said = phrase("Nearly all of them overflow the input's range.")
        if gain < 1:
            said = phrase(
                "They were normalized once too often, so only {0} of the input's levels are used.",
                np.unique(values).size,
            )
        elif (
            np.mean(quantization.saturated(values)) < limits.MOST_OF_A_TENSOR
            and np.unique(values).size > limits.FEW_VALUES
        ):
            continue
        mistake = Stored("input-scale", said, gain, offset)
        yield mistake, values
        for rounded in (np.rint(steps), np.trunc(steps)):
            yield mistake, (rounded.astype(np.int64) + quantization.zero_point).astype(tensor.dtype)
