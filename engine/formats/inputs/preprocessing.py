"""From an image to a network's input, and from input pixels back to the image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ruyi.engine.graph import Array, Model, Tensor
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

Order = Literal["rgb", "bgr"]
Resize = Literal["stretch", "letterbox", "crop"]
ORDERS: tuple[Order, ...] = ("rgb", "bgr")
RESIZES: tuple[Resize, ...] = ("stretch", "letterbox", "crop")
LETTERBOX_GREY = 114
SCALING = "input-scaling"
"""The cause of a warning that pictures may be scaled wrongly."""


@dataclass(frozen=True)
class ImageOptions:
    """What the user has said about preprocessing; None leaves the choice to the model."""

    order: Order | None = None
    mean: tuple[float, ...] | None = None
    scale: tuple[float, ...] | None = None
    resize: Resize | None = None

    def over(self, base: "ImageOptions") -> "ImageOptions":
        return ImageOptions(
            self.order or base.order, self.mean or base.mean, self.scale or base.scale, self.resize or base.resize
        )


@dataclass(frozen=True)
class ImageSlot:
    """How a tensor holds an image."""

    height: int
    width: int
    channels: int
    planar: bool = False
    """Channels first even in the engine's layout, as in TFLite files that come from PyTorch."""

    @classmethod
    def of(cls, tensor: Tensor) -> "ImageSlot | None":
        shape = tensor.shape
        if len(shape) == 4 and shape[3] in {1, 3}:
            return cls(shape[1], shape[2], shape[3])
        if len(shape) == 4 and shape[1] in {1, 3}:
            return cls(shape[2], shape[3], shape[1], planar=True)
        if len(shape) == 3 and shape[0] == 1 and min(shape[1:]) > 1:
            return cls(shape[1], shape[2], 1)
        if len(shape) == 3 and shape[2] == 3:
            return cls(shape[0], shape[1], 3)
        return None

    def for_picture(self, image: Array, tensor: Tensor, model: Model) -> "ImageSlot":
        """Where only the width is open, as for a line of text, the picture keeps its proportions."""
        sizes, width = model.open_sizes, max(round(image.shape[1] * self.height / image.shape[0]), 1)
        if sizes is None or sizes.admits(tensor.name, self.resized(tensor, self.height + 1, width).source_shape):
            return self
        fits = sizes.admits(tensor.name, self.resized(tensor, self.height, width).source_shape)
        return replace(self, width=width) if fits else self

    def resized(self, tensor: Tensor, height: int, width: int) -> Tensor:
        """The tensor that this describes, for a picture of another size."""
        shape = tensor.shape
        first = 0 if len(shape) == 3 and shape[0] != 1 else 1 + self.planar
        return replace(tensor, shape=(*shape[:first], height, width, *shape[first + 2 :]))


@dataclass(frozen=True)
class Placement:
    """Where an image lies in the network's input. Sizes are (width, height)."""

    image_size: tuple[int, int]
    input_size: tuple[int, int]
    scaled_size: tuple[int, int]
    offset: tuple[int, int]
    """Of the scaled image's corner: positive for a letterbox, negative for a crop."""

    @classmethod
    def fit(cls, image_size: tuple[int, int], input_size: tuple[int, int], resize: Resize) -> "Placement":
        scaled = input_size
        if resize != "stretch":
            pick = min if resize == "letterbox" else max
            ratio = pick(input_size[0] / image_size[0], input_size[1] / image_size[1])
            scaled = (max(round(image_size[0] * ratio), 1), max(round(image_size[1] * ratio), 1))
        offset = (int((input_size[0] - scaled[0]) / 2), int((input_size[1] - scaled[1]) / 2))
        return cls(image_size, input_size, scaled, offset)

    def to_image(self, points: Array) -> Array:
        """Input pixels to image pixels. The last axis alternates x and y, so boxes work too."""
        pairs = np.asarray(points, np.float64).reshape(-1, 2)
        return np.reshape((pairs - self.offset) * self.image_size / self.scaled_size, np.shape(points))

    def to_input(self, points: Array) -> Array:
        pairs = np.asarray(points, np.float64).reshape(-1, 2)
        return np.reshape(pairs * self.scaled_size / self.image_size + self.offset, np.shape(points))

    def apply(self, image: Array) -> Array:
        from ruyi.engine.support.opencv import cv2

        scaled = cv2.resize(image, self.scaled_size, interpolation=cv2.INTER_LINEAR)
        if self.scaled_size == self.input_size:
            return scaled
        (width, height), (x, y) = self.input_size, self.offset
        visible = scaled[max(-y, 0) :, max(-x, 0) :][:height, :width]
        canvas = np.full((height, width, 3), LETTERBOX_GREY, np.uint8)
        canvas[max(y, 0) :, max(x, 0) :][: visible.shape[0], : visible.shape[1]] = visible
        return canvas


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """value = (pixel - mean) * scale, with one number for all channels or one for each, in `order`."""

    order: Order = "rgb"
    mean: tuple[float, ...] = (0.0,)
    scale: tuple[float, ...] = (1 / 255,)
    resize: Resize = "stretch"
    mean_image: Array | None = None
    """Rows x columns x channels, subtracted besides `mean`. A larger one than the input is cropped at its centre."""
    source: str = phrase("the default")
    """Where `mean` and `scale` came from, in words."""
    in_corner: bool = False
    """All of a letterbox's padding is right of and below the picture."""
    is_guessed: bool = False
    """Nobody has said that `mean` and `scale` are right, and a quantized model's ranges rest on them."""

    @property
    def slip(self) -> Problem | None:
        """A mean as torchvision's Normalize takes it, beside a deviation, its inverse or a scale for pixels."""
        if not all(0 < mean < 1 for mean in self.mean):
            return None
        scale = [max(one, 1 / one) / 255 if one > 1 / 32 else one for one in self.scale]
        flags = as_flags([255 * mean for mean in self.mean], scale)
        hint = phrase("If these numbers are for pixels from 0 to 1, as in torchvision, give {0}.", flags)
        return Problem(
            "warning", phrase("the mean is under 1, but is taken from pixels of 0 to 255"), hint, cause=SCALING
        )

    def placement(self, image: Array, slot: ImageSlot) -> Placement:
        fitted = Placement.fit((image.shape[1], image.shape[0]), (slot.width, slot.height), self.resize)
        return replace(fitted, offset=(0, 0)) if self.in_corner and self.resize == "letterbox" else fitted

    def pixels(self, image: Array, slot: ImageSlot) -> Array:
        """The bytes that the network is shown: rows x columns x its channels, in its order."""
        from ruyi.engine.support.opencv import cv2

        fitted = self.placement(image, slot).apply(image)
        if slot.channels == 1:
            return cv2.cvtColor(fitted, cv2.COLOR_RGB2GRAY)[..., None]
        return cv2.cvtColor(fitted, cv2.COLOR_RGB2BGR) if self.order == "bgr" else fitted

    def normalize(self, pixels: Array) -> Array:
        """Real values from rows x columns x channels pixels."""
        height, width, channels = pixels.shape
        for name, numbers in (("mean", self.mean), ("scale", self.scale)):
            if len(numbers) not in {1, channels}:
                cause = f"the {name} has {len(numbers)} numbers, but the model's input has {channels} channels"
                raise RuyiError(cause, "Give one number, or one for each channel.")
        centred = pixels.astype(np.float32) - np.array(self.mean, np.float32)
        if self.mean_image is not None:
            top, left = (self.mean_image.shape[0] - height) // 2, (self.mean_image.shape[1] - width) // 2
            if min(top, left) < 0 or self.mean_image.shape[2] != channels:
                cause = f"the mean image is {self.mean_image.shape}, which does not cover the input {pixels.shape}"
                raise RuyiError(cause, "Use the mean file that the model was trained with.")
            centred -= self.mean_image[top : top + height, left : left + width]
        return centred * np.array(self.scale, np.float32)

    def describe(self) -> str:
        mean, scale = (",".join(f"{number:.6g}" for number in numbers) for numbers in (self.mean, self.scale))
        mean = mean if self.mean_image is None else "image"
        resize = phrase("letterbox at the top left") if self.in_corner and self.resize == "letterbox" else self.resize
        return phrase("order {0}, mean {1}, scale {2}, resize {3} ({4})", self.order, mean, scale, resize, self.source)


def as_flags(mean: Sequence[float], scale: Sequence[float]) -> str:
    scales = (f"1/{1 / one:.6g}" if 0 < one < 1 else f"{one:.6g}" for one in scale)
    return f"--mean {','.join(f'{one:.6g}' for one in mean)} --scale {','.join(scales)}"
