"""From a picture's bytes to the stored values of a model's input."""

from collections.abc import Sequence

import numpy as np

from ruyi.engine.formats.inputs.preprocessing import ImageSlot, Preprocessing
from ruyi.engine.graph import Array, Tensor

_OPENCV_TYPES = {1: np.uint8, 2: np.uint16, 4: np.int32}
"""By size in bytes."""
_WORTH_A_TABLE = 2**12


def stored_pixels(
    pixels: Array, steps: Preprocessing, slot: ImageSlot, tensor: Tensor, levels: Sequence[float] | None = None
) -> Array:
    """In the engine's layout, for every place in the tensor's batch. `levels` are what the 256 bytes stand for."""
    shape = slot.resized(tensor, slot.height, slot.width).shape

    def real(given: Array) -> Array:
        return steps.normalize(given if levels is None else np.array(levels, np.float32)[given])

    def arranged(values: Array) -> Array:
        values = values.transpose(2, 0, 1) if slot.planar else values
        return np.broadcast_to(values, shape) if len(shape) == 4 and shape[0] != 1 else values.reshape(shape)

    varies_by_place = steps.mean_image is not None or (tensor.quantization and tensor.quantization.per_channel)
    suits_a_table = pixels.dtype == np.uint8 and tensor.dtype.itemsize in _OPENCV_TYPES
    if varies_by_place or not suits_a_table or pixels.size < _WORTH_A_TABLE:
        return tensor.from_real(arranged(real(pixels)))
    # Normalizing and quantizing each pixel can take as long as running the model.
    every_byte = np.arange(256, dtype=np.uint8)[:, None, None].repeat(slot.channels, axis=2)
    return arranged(_looked_up(tensor.from_real(real(every_byte)), pixels))


def _looked_up(table: Array, pixels: Array) -> Array:
    from ruyi.engine.support.opencv import cv2

    return cv2.LUT(pixels, table.view(_OPENCV_TYPES[table.itemsize])).view(table.dtype).reshape(pixels.shape)
