"""One sample in memory, ready to be shown to any model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs.preprocessing import ImageSlot, Placement, Preprocessing
from ruyi.engine.graph import Array, Model, Shape, Tensor, format_shape
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.support.errors import RuyiError


@dataclass(frozen=True, eq=False)
class Stimulus:
    name: str
    path: Path
    preprocessing: Preprocessing
    image: Array | None = None
    """The original picture, where the sample is one."""
    arrays: tuple[Array, ...] = ()
    """Otherwise one array for each input: real values, or the stored values of `stored_as`."""
    stored_as: tuple[Tensor, ...] = ()
    index: int = 0
    """Its place in its sample set."""

    @classmethod
    def from_inputs(cls, model: Model, arrays: Sequence[Array]) -> "Stimulus":
        """The very values that this model was given."""
        return cls(model.name, model.path or Path(), Preprocessing(), arrays=tuple(arrays), stored_as=model.inputs)

    def inputs(self, model: Model) -> list[Array]:
        """What `Interpreter.run` takes: each input in its source's layout and type."""
        if self.image is not None:
            return self._from_image(self.image, model)
        if len(self.arrays) != len(model.inputs):
            cause = f"it holds {len(self.arrays)} arrays, but {model.name} has {len(model.inputs)} inputs"
            raise RuyiError(cause, "Give a .npz file with one array for each input, under the input's name.", self.path)
        return [self._from_array(slot, tensor, model) for slot, tensor in enumerate(model.inputs)]

    def placement(self, model: Model) -> Placement:
        """Where the picture lies in the model's input; without a picture, the input stands for it."""
        _, slot = self._image_input(model)
        if self.image is None:
            return Placement.fit((slot.width, slot.height), (slot.width, slot.height), "stretch")
        return self.preprocessing.placement(self.image, slot)

    def _image_input(self, model: Model) -> tuple[Tensor, ImageSlot]:
        for tensor in model.inputs:
            if slot := ImageSlot.of(tensor):
                return tensor, slot
        wanted = ", ".join(tensor.describe() for tensor in model.inputs)
        cause = f"{model.name} takes {wanted}, which is not an image"
        raise RuyiError(cause, "Give a .npy file of its input values, or a raw buffer.", self.path)

    def _from_image(self, image: Array, model: Model) -> list[Array]:
        target, slot = self._image_input(model)
        pixels = self.preprocessing.pixels(image, slot)
        if len(levels := model.notes.get("pixel_levels", ())) == 256:
            # A chip with its own preprocessing stage rounds the pixels to its number format first.
            pixels = np.array(levels, np.float32)[pixels]
        real = self.preprocessing.normalize(pixels)
        real = real.transpose(2, 0, 1) if slot.planar else real
        real = np.broadcast_to(real, target.shape) if len(target.shape) == 4 else real.reshape(target.shape)
        return [
            tensor.to_source(tensor.from_real(real if tensor is target else _companion(tensor, slot)))
            for tensor in model.inputs
        ]

    def _from_array(self, slot: int, tensor: Tensor, model: Model) -> Array:
        array = self.arrays[slot]
        if self.stored_as and not _same_encoding(self.stored_as[slot], tensor):
            array = tensor.from_real(self.stored_as[slot].to_real(array))
        elif not self.stored_as:
            array = tensor.from_real(array)
        fitted = fit_input(array, tensor)
        if fitted is None:
            cause = f"a sample is {format_shape(array.shape)}, but {model.name} takes {tensor.describe()}"
            raise RuyiError(cause, "Check that the models and the samples belong together.", self.path)
        return fitted


def _same_encoding(one: Tensor, other: Tensor) -> bool:
    same_steps = one.quantization.same_as(other.quantization) if one.quantization else other.quantization is None
    return one.dtype == other.dtype and same_steps


def _companion(tensor: Tensor, slot: ImageSlot) -> Array:
    """An input beside the image: Faster R-CNN's image size, or state that starts at zero."""
    if tensor.name == "im_info" and tensor.size == 3:
        return np.array([slot.height, slot.width, 1], np.float32).reshape(tensor.shape)
    return np.zeros(tensor.shape, np.float32)


def fit_input(array: Array, tensor: Tensor) -> Array | None:
    """As `fit_shape`. An input with a fixed batch also takes one sample, which fills every place in it."""
    shape = tensor.source_shape
    if (whole := fit_shape(array, shape)) is not None or len(shape) < 2:
        return whole
    # With fewer than four axes, the first may as well be time.
    batched = len(shape) > 3 or (squeezed(array.shape) == shape[1:] and shape[0] < max(shape[1:]))
    one = fit_shape(array, shape[1:]) if batched else None
    return None if one is None else np.broadcast_to(one, shape)


def fit_shape(array: Array, shape: Shape) -> Array | None:
    """The array in this shape, where that takes only adding or dropping ones, unflattening, or moving channels."""
    if array.size != np.prod(shape, dtype=np.int64):
        return None
    have, want = squeezed(array.shape), squeezed(shape)
    if have == want or len(have) == 1 or len(want) == 1:
        return array.reshape(shape)
    if len(have) == 3:
        for axes in ((1, 2, 0), (2, 0, 1)):
            if tuple(have[axis] for axis in axes) == want:
                return array.reshape(have).transpose(axes).reshape(shape)
    return None
