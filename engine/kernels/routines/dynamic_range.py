"""`quantize_rows` of `kernels/dynamic_range.py`, step for step."""

import numpy as np

from ruyi.engine.kernels.native.flow import Memory, Variable, loop, vectors
from ruyi.engine.kernels.native.lanes import LANES, Value
from ruyi.engine.kernels.native.routine import routine
from ruyi.engine.kernels.routines.conversions import nearest_away


@routine
def quantize_images(
    images: Memory, steps: Memory, scales: Memory, count: Value, size: Value, *, asymmetric: bool
) -> None:
    for index in loop(count):
        image = images + index * size
        lowest, highest, poison = (Variable(Value.of(0, np.float32, LANES)) for _ in range(3))
        for part in vectors(size):
            values = part.load(image)
            lowest.value, highest.value = lowest.value.minimum(values), highest.value.maximum(values)
            poison.value = (poison.value.view(np.int32) | (values - values).view(np.int32)).view(np.float32)
        low, high = lowest.value.fold(Value.minimum), highest.value.fold(Value.maximum)
        if asymmetric:
            wide_low, wide_high = low.astype(np.float64), high.astype(np.float64)
            wide = low.equals(high).choose(wide_low.like(1), (high - low).astype(np.float64) / 255)
            below, above = wide_low / wide, wide_high / wide
            nudged = (-below + 128 < above + 127).choose(-below - 128, -above + 127)
            zero_point, scale = nudged.call("round").clamp(-128, 127).astype(np.float32), wide.astype(np.float32)
            gain = scale.like(1) / scale
        else:
            reach = low.equals(high).choose(low.like(127), (-low).maximum(high))
            zero_point, scale, gain = low.like(0), reach / 127, reach.like(127) / reach
        # A value that is not finite spoils the whole image's result.
        scales[index] = scale + poison.value.fold(Value.__add__)
        for part in vectors(size):
            real = part.load(image) * gain
            codes = nearest_away((real > -256).choose(real, -256).clamp(-256, 256)) + zero_point
            bounded = codes.clamp(-128 if asymmetric else -127, 127)
            part.store(steps + index * size, (bounded - zero_point).astype(np.int16))
