"""Where a sliding window goes, for convolution and pooling."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Window:
    """Each pair is (rows, columns)."""

    size: tuple[int, int]
    strides: tuple[int, int]
    dilations: tuple[int, int]
    before: tuple[int, int]
    """Padding at the top and on the left."""
    after: tuple[int, int]
    output: tuple[int, int]


def window_steps(attrs: Mapping[str, Any], size: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Strides and dilations. Raises ValueError unless they and the size are positive."""
    strides = (int(attrs.get("stride_h", 1)), int(attrs.get("stride_w", 1)))
    dilations = (int(attrs.get("dilation_h_factor", 1)), int(attrs.get("dilation_w_factor", 1)))
    if min(*strides, *dilations, *size) < 1:
        raise ValueError(f"its window {size}, strides {strides} and dilations {dilations} must all be positive")
    return strides, dilations


def sliding_window(attrs: Mapping[str, Any], plane: tuple[int, int], size: tuple[int, int]) -> Window:
    """Raises ValueError where the attributes make no sense.

    `padding` is TFLite's SAME or VALID, or our EXPLICIT, for which `pads` is (top, left, bottom, right).
    """
    strides, dilations = window_steps(attrs, size)
    spans = [(size[axis] - 1) * dilations[axis] + 1 for axis in (0, 1)]
    padding = attrs.get("padding", "SAME")
    if padding == "SAME":
        needed = [max((-(-plane[a] // strides[a]) - 1) * strides[a] + spans[a] - plane[a], 0) for a in (0, 1)]
        pads = [needed[0] // 2, needed[1] // 2, needed[0] - needed[0] // 2, needed[1] - needed[1] // 2]
    elif padding == "VALID":
        pads = [0, 0, 0, 0]
    elif padding == "EXPLICIT" and len(attrs.get("pads", ())) == 4 and min(attrs["pads"]) >= 0:
        pads = [int(pad) for pad in attrs["pads"]]
    else:
        raise ValueError(f"its padding {padding} {attrs.get('pads', '')} is not valid")
    rows, columns = ((plane[a] + pads[a] + pads[a + 2] - spans[a]) // strides[a] + 1 for a in (0, 1))
    if min(rows, columns) < 1:
        raise ValueError(f"its {spans[0]}x{spans[1]} window does not fit its {plane[0]}x{plane[1]} input")
    return Window(size, strides, dilations, (pads[0], pads[1]), (pads[2], pads[3]), (rows, columns))
