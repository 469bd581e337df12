"""One sample in memory, ready to be shown to any model."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ruyi.engine.formats.inputs.feed import Wiring
from ruyi.engine.formats.inputs.preprocessing import ImageSlot, Placement, Preprocessing
from ruyi.engine.formats.inputs.stored_pixels import stored_pixels
from ruyi.engine.graph import Array, Model, Shape, Tensor, format_shape
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.support.errors import RuyiError


@dataclass(frozen=True, eq=False)
class Sound:
    """A whole recording, and where its frames lie. Lengths are in audio samples."""

    waveform: Array
    rate: int
    length: int = 0
    hop: int = 0
    lead: int = 0
    """The silence before it with which the first frame begins."""

    def seconds(self, frame: int) -> tuple[float, float]:
        start = frame * self.hop - self.lead
        return max(start, 0) / self.rate, min(start + self.length, len(self.waveform)) / self.rate


@dataclass(frozen=True, eq=False)
class State:
    """What a model brings to a sample from those before it."""

    carried: Mapping[int, Array] = field(default_factory=dict)
    """Real values by input slot; zero where there are none."""
    variables: Mapping[Hashable, Any] = field(default_factory=dict)
    """The interpreter's."""


Step = Callable[["Stimulus", State], State]
"""Runs one sample from a state, and gives the next."""


class Past(Protocol):
    """The samples before one, in a sequence."""

    starts: Sequence[int]
    """For each position, that at which its sequence begins."""

    def state_before(self, stimulus: "Stimulus", runner: object, step: Step) -> State: ...

    def reference_state(self, stimulus: "Stimulus") -> State: ...


@dataclass(frozen=True, eq=False)
class Stimulus:
    name: str
    path: Path
    preprocessing: Preprocessing
    image: Array | None = None
    """The original picture, where the sample is one."""
    arrays: tuple[Array, ...] = ()
    """Otherwise one array for each input that the samples feed: real values, or the stored values of `stored_as`."""
    stored_as: tuple[Tensor, ...] = ()
    index: int = 0
    """Its place in its sample set."""
    wiring: Wiring = field(default_factory=Wiring)
    sound: Sound | None = None
    frame: int = 0
    """Its place in its file."""
    past: Past | None = None
    position: int = 0
    """Its place among all the samples of `past`."""
    _pixels: dict[ImageSlot, Array] = field(default_factory=dict, init=False, repr=False)
    """Both models of a pair are shown them, and so is every trial."""

    @classmethod
    def from_inputs(cls, model: Model, arrays: Sequence[Array]) -> "Stimulus":
        """The very values that this model was given."""
        return cls(model.name, model.path or Path(), Preprocessing(), arrays=tuple(arrays), stored_as=model.inputs)

    def inputs(self, model: Model, state: State | None = None) -> list[Array]:
        """What `Interpreter.run` takes: each input in its source's layout and type.

        Without a `state`, state inputs get the reference's. To run a model as it would be deployed, use `prepare`.
        """
        wiring = self.wiring
        if state is None:
            state = self.past.reference_state(self) if self.past and wiring.links else State()
        rate = {wiring.rate_slot: np.array(self.sound.rate)} if self.sound and wiring.rate_slot is not None else {}
        given = {**dict.fromkeys(wiring.links, np.zeros(())), **state.carried, **wiring.fixed, **rate}
        slots = wiring.slots(model)
        fed = sorted(slot for slot in slots if slot not in given)
        if self.image is None and len(self.arrays) != len(fed):
            cause = f"it holds {len(self.arrays)} arrays, but {model.name} has {len(fed)} inputs"
            raise RuyiError(cause, "Give a .npz file with one array for each input, under the input's name.", self.path)
        pictured = None if self.image is None else self._from_image(self.image, model)
        held = {
            place: pictured[place] if pictured else self._from_array(fed.index(slot), model.inputs[place], model)
            for place, slot in enumerate(slots)
            if slot not in given
        }
        shapes = {model.inputs[place].name: array.shape for place, array in held.items()}
        return [
            held[place] if place in held else self._from_given(given[slot], _beside(tensor, shapes, model), model)
            for place, (slot, tensor) in enumerate(zip(slots, model.inputs, strict=True))
        ]

    def prepare(self, interpreter: Interpreter) -> list[Array]:
        """Give the interpreter the state that its own model has at this sample, and return the inputs to run it on."""
        state = self.state_in(interpreter)
        interpreter.reset()
        interpreter.variables = state.variables
        return self.inputs(interpreter.model, state)

    def state_in(self, interpreter: Interpreter) -> State:
        def step(earlier: Stimulus, state: State) -> State:
            interpreter.reset()
            interpreter.variables = state.variables
            trace = interpreter.run(*earlier.inputs(interpreter.model, state))
            return State(earlier.carried_by(trace, interpreter.model), interpreter.variables)

        return self.past.state_before(self, interpreter, step) if self.past else State()

    def carrying(self, carried: Mapping[int, Array]) -> "Stimulus":
        """This sample alone, with these values for its state inputs."""
        fixed = {**self.wiring.fixed, **carried}
        return replace(self, wiring=replace(self.wiring, fixed=fixed), past=None)

    def carried_by(self, trace: Trace, model: Model) -> dict[int, Array]:
        """What this run's outputs hand to the next one's inputs."""
        blobs = {slot: trace[self.wiring.output_for(slot, model)] for slot in self.wiring.links}
        return {slot: blob.tensor.to_source(blob.values) for slot, blob in blobs.items()}

    def _from_given(self, values: Array, tensor: Tensor, model: Model) -> Array:
        shape = tensor.source_shape
        fitted = np.broadcast_to(values.reshape(()), shape) if values.size == 1 else fit_shape(values, shape)
        if fitted is None:
            cause = f"'{tensor.name}' is {tensor.describe()}, but gets {format_shape(values.shape)}"
            raise RuyiError(cause, "Check that the two models take the same inputs.", model.path)
        return np.array(tensor.from_real(fitted)).reshape(shape)

    def placement(self, model: Model) -> Placement:
        """Where the picture lies in the model's input; without a picture, the input stands for it."""
        _, slot = self._image_input(model)
        if self.image is None:
            return Placement.fit((slot.width, slot.height), (slot.width, slot.height), "stretch")
        return self.preprocessing.placement(self.image, slot)

    def image_tensor(self, model: Model) -> Tensor:
        return self._image_input(model)[0]

    def _image_input(self, model: Model) -> tuple[Tensor, ImageSlot]:
        for tensor in model.inputs:
            if slot := ImageSlot.of(tensor):
                return tensor, slot if self.image is None else slot.for_picture(self.image, tensor, model)
        wanted = ", ".join(tensor.describe() for tensor in model.inputs)
        cause = f"{model.name} takes {wanted}, which is not an image"
        raise RuyiError(cause, "Give a .npy file of its input values, or a raw buffer.", self.path)

    def _from_image(self, image: Array, model: Model) -> list[Array]:
        target, slot = self._image_input(model)
        if (pixels := self._pixels.get(slot)) is None:
            pixels = self._pixels[slot] = self.preprocessing.pixels(image, slot)
        # A chip with its own preprocessing stage rounds the pixels to its number format first.
        levels = model.notes.get("pixel_levels", ())
        stored = stored_pixels(pixels, self.preprocessing, slot, target, levels if len(levels) == 256 else None)
        return [
            tensor.to_source(stored if tensor is target else tensor.from_real(_companion(tensor, slot)))
            for tensor in model.inputs
        ]

    def _from_array(self, slot: int, tensor: Tensor, model: Model) -> Array:
        array = self.arrays[slot]
        if self.stored_as and not _same_encoding(self.stored_as[slot], tensor):
            array = tensor.from_real(self.stored_as[slot].to_real(array))
        elif not self.stored_as:
            array = tensor.from_real(array)
        fitted = fit_input(array, model.sized_for(tensor, array.shape))
        if fitted is None and array.size == tensor.size and len(sizes := squeezed(array.shape)) == 2:
            # A recording that the other model takes with its channels on the other side of time.
            fitted = fit_input(array.reshape(sizes).T, tensor)
        if fitted is None:
            cause = f"a sample is {format_shape(array.shape)}, but {model.name} takes {tensor.describe()}"
            hint = "Check that the models and the samples belong together."
            if model.open_sizes and model.open_sizes.in_file and not model.open_sizes.declared:
                hint = "Its open sizes have been fixed, as mapping to TFLite or NNIE needs. Give samples of that size."
            raise RuyiError(cause, hint, self.path)
        return fitted


def _beside(tensor: Tensor, shapes: Mapping[str, Shape], model: Model) -> Tensor:
    """A mask of one fixed value is as long as the sentence that it goes with."""
    if model.open_sizes is None or tensor.name not in model.open_sizes.declared:
        return tensor
    sizes = zip(model.open_sizes.beside(tensor.name, shapes), tensor.source_shape, strict=True)
    return tensor.with_source_shape(tuple(own if isinstance(size, str) else size for size, own in sizes))


def _same_encoding(one: Tensor, other: Tensor) -> bool:
    same_steps = one.quantization.same_as(other.quantization) if one.quantization else other.quantization is None
    return one.dtype == other.dtype and same_steps


def takes_image_size(tensor: Tensor) -> bool:
    """As in Faster R-CNN."""
    return tensor.name == "im_info" and tensor.size == 3


def _companion(tensor: Tensor, slot: ImageSlot) -> Array:
    """For an input beside the image."""
    if takes_image_size(tensor):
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
    if array.size != math.prod(shape):
        return None
    have, want = squeezed(array.shape), squeezed(shape)
    if have == want or len(have) == 1 or len(want) == 1:
        return array.reshape(shape)
    if len(have) == 3:
        for axes in ((1, 2, 0), (2, 0, 1)):
            if tuple(have[axis] for axis in axes) == want:
                return array.reshape(have).transpose(axes).reshape(shape)
    return None
