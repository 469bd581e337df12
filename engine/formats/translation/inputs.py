"""Input shapes that the user gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ruyi.engine.graph.validity import shape_fault
from ruyi.engine.support.errors import RuyiError


def shape_option(name: str, shape: Sequence[int | str] = (1, 3, "H", "W")) -> str:
    return f"--input-shape {name}={','.join(map(str, shape))}"


def check_input_shapes(
    given: Mapping[str, Sequence[int]], inputs: Sequence[str], path: Path, *, empty: bool = False
) -> None:
    """With `empty` a size may be 0, as that of a cache is at first."""
    for name, shape in given.items():
        if name not in inputs:
            hint = f"Its inputs are {', '.join(map(repr, inputs)) or 'none'}."
            raise RuyiError(f"a shape is given for '{name}', which is not an input", hint, path)
        if fault := shape_fault(shape) or ("has a size of 0" if 0 in shape and not empty else None):
            raise RuyiError(f"the shape given for '{name}' {fault}", "Give positive sizes that fit in memory.", path)
