import numpy as np
import pytest

from ruyi.engine.formats.inputs import Preprocessing
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.inputs.stored_pixels import stored_pixels
from ruyi.engine.graph import Quantization, Tensor

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(1, 70, 90, 3), (2, 3, 70, 90), (1, 70, 90, 1), (1, 70, 90), (70, 90, 3)])
@pytest.mark.parametrize(
    ("dtype", "quantization"),
    [
        *((name, None) for name in ("float16", "float32", "float64", "uint8", "int32")),
        ("int8", Quantization.of(0.021, -14)),
        ("uint8", Quantization.of(0.005, 128)),
        ("int16", Quantization.of(1e-4)),
    ],
)
@pytest.mark.parametrize("levels", [None, np.sqrt(np.arange(256) * 255).tolist()])
def test_a_table_gives_what_each_pixel_s_own_arithmetic_does(shape, dtype, quantization, levels):
    tensor = Tensor("image", shape, np.dtype(dtype), quantization=quantization)
    slot = ImageSlot.of(tensor)
    mean, scale = (123.7, 116.3, 103.5)[: slot.channels], (0.017, 0.019, 0.5)[: slot.channels]
    pixels = RANDOM.integers(0, 256, (70, 90, slot.channels), np.uint8)
    real = (np.float32(pixels if levels is None else np.take(levels, pixels)) - np.float32(mean)) * np.float32(scale)
    real = real.transpose(2, 0, 1) if slot.planar else real
    expected = tensor.from_real(np.broadcast_to(real, shape) if len(shape) == 4 else real.reshape(shape))
    found = stored_pixels(pixels, Preprocessing(mean=mean, scale=scale), slot, tensor, levels)
    np.testing.assert_array_equal(found, expected, strict=True)


def test_a_mean_image_and_a_scale_for_each_channel_are_heeded():
    pixels, mean = RANDOM.integers(0, 256, (70, 90, 3), np.uint8), RANDOM.integers(0, 99, (70, 90, 3)).astype("f")
    plain = Tensor("image", (1, 70, 90, 3), np.dtype(np.float32))
    found = stored_pixels(pixels, Preprocessing(scale=(1,), mean_image=mean), ImageSlot.of(plain), plain)
    np.testing.assert_array_equal(found[0], pixels - mean)
    coded = Tensor("image", (1, 3, 70, 90), np.dtype(np.int16), quantization=Quantization.of([1, 0.5, 0.25], 0, 1))
    found = stored_pixels(pixels, Preprocessing(scale=(1,)), ImageSlot.of(coded), coded)
    np.testing.assert_array_equal(found[0].transpose(1, 2, 0), pixels * np.array([1, 2, 4]))
