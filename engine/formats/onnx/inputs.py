"""Settling the shapes and layouts of a model's inputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx

from ruyi.engine.formats.onnx.file import declared_shape, text
from ruyi.engine.formats.onnx.steps import Step
from ruyi.engine.formats.translation.emitter import Order, plain_order, usual_order
from ruyi.engine.formats.translation.inputs import check_input_shapes, shape_option
from ruyi.engine.graph import NCHW, Shape
from ruyi.engine.support.errors import Problem, RuyiError

_PREPROCESSING = frozenset(
    {"Add", "Cast", "DequantizeLinear", "Div", "Identity", "Mul", "Pad", "QuantizeLinear", "Sub"}
)
_LONGEST_PREPROCESSING = 16


def input_shapes_of(
    inputs: Sequence[onnx.ValueInfoProto], given: Mapping[str, Sequence[int]], path: Path
) -> dict[str, Shape]:
    """A dynamic batch becomes 1. A size that the user gives settles the others of the same name."""
    declared = {text(entry.name): declared_shape(entry.type) for entry in inputs}
    check_input_shapes(given, list(declared), path, empty=True)
    known: dict[int | str, int] = {}
    for name, shape in given.items():
        sizes = declared[name]
        if sizes is not None and len(sizes) != len(shape):
            cause = f"input '{name}' has {len(sizes)} dimensions, but {len(shape)} were given"
            raise RuyiError(cause, f"Pass {shape_option(name, sizes)}, with numbers.", path)
        known |= {size: n for size, n in zip(sizes or (), shape, strict=False) if isinstance(size, str) and size != "?"}
    shapes, problems = {}, []
    for name, sizes in declared.items():
        sizes = list(given[name]) if name in given else sizes and _with_batch([known.get(n, n) for n in sizes])
        if sizes is None:
            problems.append(Problem("error", f"input '{name}' has no shape", f"Pass {shape_option(name)}."))
        elif open_sizes := [f"{size} (axis {axis})" for axis, size in enumerate(sizes) if isinstance(size, str)]:
            letters = "NCHW" if len(sizes) == 4 else "N" * len(sizes)
            example = [size if isinstance(size, int) else letter for size, letter in zip(sizes, letters, strict=True)]
            message = f"input '{name}' has the dynamic sizes {', '.join(open_sizes)}"
            problems.append(
                Problem("error", message, f"Set them with {shape_option(name, example)}.", cause="dynamic-shape")
            )
        else:
            shapes[name] = tuple(map(int, sizes))
    if problems:
        raise RuyiError.from_problems("the model's input sizes are not fixed", problems, path)
    return shapes


def _with_batch(sizes: list[int | str]) -> list[int | str]:
    named = [axis for axis, size in enumerate(sizes) if isinstance(size, str) and "batch" in size.lower()]
    return [1 if isinstance(size, str) and axis in (named or [0]) else size for axis, size in enumerate(sizes)]


def input_order(name: str, rank: int, readers: Mapping[str, Sequence[Step]]) -> Order:
    """A model from TensorFlow takes its image channels last already, and begins by transposing it."""
    for _ in range(_LONGEST_PREPROCESSING):
        steps = [step for step in readers.get(name, ()) if step.op != "Shape"]
        if steps and steps[0].op == "Transpose" and steps[0].attrs.get("perm") == NCHW:
            return plain_order(rank)
        if not steps or steps[0].op not in _PREPROCESSING:
            break
        name = steps[0].outputs[0]
    return usual_order(rank)
