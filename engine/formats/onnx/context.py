"""What the translation of one ONNX node is given, and the table of those translations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ruyi.engine.formats.onnx.steps import SourceNode
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import Emitter, LayerError, Operand, UnsupportedError, Value
from ruyi.engine.graph import Array


class RunTimeValueError(UnsupportedError):
    """The node can be translated only once the values of one input are known."""

    def __init__(self, what: str, slot: int) -> None:
        super().__init__(what)
        self.slot = slot


@dataclass(frozen=True)
class NodeContext:
    out: Emitter
    step: SourceNode
    inputs: Sequence[Operand | None]
    opset: int
    wanted: int
    """How many of its outputs count: later ones are never read."""

    @property
    def op(self) -> str:
        return self.step.op

    @property
    def attrs(self) -> Mapping[str, Any]:
        return self.step.attrs

    @cached_property
    def x(self) -> Value:
        return self.out.value(self.operand(0))

    def optional(self, slot: int) -> Operand | None:
        return self.inputs[slot] if slot < len(self.inputs) else None

    def operand(self, slot: int) -> Operand:
        found = self.optional(slot)
        if found is None:
            raise LayerError(f"its input {slot} is missing")
        return found

    def operands(self) -> list[Operand]:
        return [self.operand(slot) for slot in range(max(len(self.inputs), 1))]

    def constant(self, slot: int) -> Array:
        found = self.operand(slot)
        if isinstance(found, Value):
            raise RunTimeValueError(f"'{self.step.inputs[slot]}' computed at run time", slot)
        return found

    def optional_constant(self, slot: int) -> Array | None:
        return None if self.optional(slot) is None else self.constant(slot)

    def setting(self, name: str, slot: int) -> list[Any]:
        """Numbers that older opsets give as an attribute and newer ones as an input. Empty where there are none."""
        if name in self.attrs:
            value = self.attrs[name]
            return list(value) if isinstance(value, tuple) else [value]
        return [] if self.optional(slot) is None else list(self.constant(slot).reshape(-1).tolist())

    def axis(self, default: int) -> int:
        return layout.axis_of(self.attrs.get("axis", default), self.operand(0).ndim)


Translate = Callable[[NodeContext], Value | Sequence[Value]]
TRANSLATIONS: dict[str, Translate] = {}


def translates(*ops: str) -> Callable[[Translate], Translate]:
    """Register a function that returns the outputs of nodes of these types."""

    def register(translate: Translate) -> Translate:
        TRANSLATIONS.update(dict.fromkeys(ops, translate))
        return translate

    return register
