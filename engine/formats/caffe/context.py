"""What the translation of one Caffe layer is given, and the table of those translations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ruyi.engine.formats.caffe.network import CaffeLayer
from ruyi.engine.formats.prototext import Message
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import Emitter, LayerError, Value, checked_shape, require
from ruyi.engine.graph import Array, Shape, format_shape
from ruyi.engine.graph.tensor import squeezed


class WeightsError(LayerError):
    """The caffemodel does not fit the layer."""


@dataclass
class LayerContext:
    out: Emitter
    layer: CaffeLayer
    bottoms: list[Value]
    image: Shape
    """The shape of the network's first input."""
    blobs: Sequence[Array]
    """What the caffemodel has for the layer."""
    blobs_taken: int = 0
    lacks_weights: bool = False
    """A blob that it needs is a placeholder."""
    filled: bool = False
    """A blob that it needs came from its filler."""
    blocks: list[Message] = field(default_factory=list)
    """The parameter blocks that were consulted."""

    @property
    def x(self) -> Value:
        return self.bottom(0)

    def bottom(self, slot: int) -> Value:
        require(slot < len(self.bottoms), f"it has {len(self.bottoms)} bottoms and needs at least {slot + 1}")
        return self.bottoms[slot]

    def feature_map(self, slot: int = 0) -> Value:
        """As in Caffe, a blob with fewer than four axes has ones for the rest."""
        x = self.bottom(slot)
        return layout.feature_map(self.out, layout.reshape(self.out, x, x.shape + (1,) * (4 - x.ndim)))

    def param(self, *names: str) -> Message:
        """The `<name>_param` block, under the first of its spellings that is there."""
        message = self.layer.message
        self.blocks.append(message.message(next((f"{n}_param" for n in names if f"{n}_param" in message), "")))
        return self.blocks[-1]

    def axis(self, param: Message, default: int = 1) -> int:
        return layout.axis_of(param.integer("axis", default), self.x.ndim)

    def blob(self, shape: Sequence[int], filler: Message | None = None, default: float | None = None) -> Array:
        """The layer's next blob. Without one, a filler that is not random stands in, or else a placeholder."""
        shape = checked_shape(shape)
        slot, self.blobs_taken = self.blobs_taken, self.blobs_taken + 1
        if not self.blobs:
            return self._unstored(shape, filler, default)
        if slot >= len(self.blobs):
            raise WeightsError(f"it needs more than the {len(self.blobs)} blobs that the weights file has for it")
        stored = self.blobs[slot]
        if squeezed(stored.shape) != squeezed(shape):
            found = format_shape(stored.shape)
            raise WeightsError(f"its blob {slot} must be {format_shape(shape)}, but the weights file has {found}")
        return stored.reshape(shape)

    def _unstored(self, shape: Shape, filler: Message | None, default: float | None) -> Array:
        values: Array | float | None = default
        if filler is not None and filler.fields:
            kind = filler.text("type", "constant")
            values = filler.number("value", 0) if kind == "constant" else None
            if kind == "bilinear" and len(shape) == 4:
                values = np.outer(_bilinear_taps(shape[2]), _bilinear_taps(shape[3]))
        self.filled |= values is not None
        self.lacks_weights |= values is None
        return np.broadcast_to(np.asarray(0 if values is None else values, np.float32), shape)


def _bilinear_taps(size: int) -> Array:
    factor = (size + 1) // 2
    return np.asarray(1 - np.abs(np.arange(size) - (size - 1) / 2) / factor)


Translate = Callable[[LayerContext], Value | Sequence[Value]]
TRANSLATIONS: dict[str, Translate] = {}


def translates(*types: str) -> Callable[[Translate], Translate]:
    """Register a function that returns the tops of layers of these types."""

    def register(translate: Translate) -> Translate:
        TRANSLATIONS.update(dict.fromkeys(types, translate))
        return translate

    return register
