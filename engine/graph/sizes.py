"""The sizes that a file leaves open, such as the length of a sentence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from ruyi.engine.graph.tensor import Array, Shape

Sizes = tuple[int | str, ...]
"""In the file's own axes. A size that is open is its name, or `?`."""

UNTOLD = "dynamic-shape"
"""The cause of the problem that a model has while one of its sizes is only guessed."""

ModelType = TypeVar("ModelType")
Variant = Callable[[ModelType], ModelType]
"""Makes the model ready for other sizes. Its nodes and tensors keep their indices."""


@dataclass(frozen=True)
class Sizing:
    """What a model is read for, by input."""

    fixed: Mapping[str, Sequence[int | None]] = field(default_factory=dict)
    """These sizes are no longer open. None leaves one as it is."""
    usual: Mapping[str, Shape] = field(default_factory=dict)
    """The graph shows these, and a run may bring others."""
    values: Mapping[str, int] = field(default_factory=dict)
    """The graph shows the branches that these choose, and a run may bring others."""


@dataclass(frozen=True, eq=False)
class OpenSizes(ABC, Generic[ModelType]):
    format: ClassVar[str] = "onnx"
    in_file: Mapping[str, Sizes]
    """For each input of which the file leaves a size open."""
    declared: Mapping[str, Sizes]
    """For those that still have one, with what `sizing` fixes."""
    guessed: tuple[str, ...]
    """The inputs that have a size which nothing has told yet."""
    deciding: tuple[str, ...]
    """The inputs of one integer that choose a branch, as a sample rate may."""
    sizing: Sizing

    @abstractmethod
    def read(self, sizing: Sizing) -> ModelType:
        """The file's model again."""

    @abstractmethod
    def for_inputs(self, inputs: Mapping[str, Array]) -> Variant[ModelType] | None:
        """None where the model serves as it is."""

    @abstractmethod
    def for_tensors(self, shapes: Mapping[str, Shape], likely: Variant[ModelType] | None) -> Variant[ModelType] | None:
        """That of an earlier run in which the tensors of these names had these shapes."""

    def admits(self, name: str, shape: Shape) -> bool:
        sizes = self.declared.get(name)
        return sizes is not None and fits(sizes, shape)

    def beside(self, name: str, shapes: Mapping[str, Shape]) -> Sizes:
        """An input's sizes, with those settled that share their name with a size of these other inputs."""
        pairs = (
            pair for other, shape in shapes.items() for pair in zip(self.declared.get(other, ()), shape, strict=False)
        )
        known = {size: number for size, number in pairs if isinstance(size, str) and size != "?"}
        return tuple(known.get(str(size), size) for size in self.declared[name])

    def varies(self, name: str) -> bool:
        """In more than its batch."""
        sizes = self.declared.get(name, ())
        return any(isinstance(size, str) for size in (sizes if len(sizes) == 1 else with_batch_of_one(sizes)))

    def sample_shape(self, name: str, shape: Shape) -> Shape | None:
        """The input's shape for one sample of this shape, which may lack the batch or have its channels last."""
        if not self.varies(name):
            return None
        sizes = self.declared[name]
        sizes = sizes if len(sizes) == 1 else with_batch_of_one(sizes)
        whole = [shape, *((*shape[:axis], 1, *shape[axis:]) for axis, size in enumerate(sizes) if size == 1)]
        turned = [(one[0], one[3], one[1], one[2]) for one in whole if len(one) == 4]
        return next((one for one in whole + turned if fits(sizes, one)), None)


def fits(sizes: Sizes, shape: Shape) -> bool:
    return len(sizes) == len(shape) and all(isinstance(a, str) or a == b for a, b in zip(sizes, shape, strict=True))


def with_batch_of_one(sizes: Sizes) -> Sizes:
    """The batch is the size whose name says so, or else the first."""
    named = [axis for axis, size in enumerate(sizes) if isinstance(size, str) and "batch" in size.lower()]
    return tuple(1 if isinstance(size, str) and axis in (named or [0]) else size for axis, size in enumerate(sizes))


def format_sizes(sizes: Sizes) -> str:
    return " x ".join(map(str, sizes))
