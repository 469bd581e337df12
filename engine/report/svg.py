"""A small SVG drawing with axes, in the subset that both browsers and Qt render."""

import base64
import html
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.support.names import printable

FONT_SIZE = 11
CHARACTER_WIDTH = 6.5
_TICKS = 6


@dataclass(frozen=True)
class Inks:
    text: str = "#1f2328"
    muted: str = "#656d76"
    border: str = "#d0d7de"
    accent: str = "#1769c2"
    error: str = "#c4320a"


@dataclass(frozen=True)
class Scale:
    """From values to pixels."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Iterable[float], start: float, end: float) -> "Scale":
        known = list(values) or [0.0]
        low, high = min(known), max(known)
        margin = (high - low) * 0.04 or abs(high) or 1.0
        return cls(low - margin if low else 0.0, high + margin, start, end)

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[float]:
        rough = (self.high - self.low) / _TICKS
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def marked_up(text: str) -> str:
    """As HTML, with what stands between backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))


def data_uri(image: Array, kind: str = "png") -> str:
    from ruyi.engine.support.opencv import cv2

    _, data = cv2.imencode(f".{kind}", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    return f"data:image/{kind};base64,{base64.b64encode(data.tobytes()).decode('ascii')}"


class Drawing:
    """All text is escaped here, so callers may pass names from files."""

    def __init__(self, width: int, height: int, inks: Inks, title: str) -> None:
        self.width, self.height, self.inks = width, height, inks
        self._parts: list[str] = []
        self.text(width / 2, 13, title, width - 8, color=inks.text)

    def shape(self, tag: str, **attributes: float | str) -> None:
        self._parts.append(f"<{tag}{_attributes(attributes)}/>")

    def text(
        self, x: float, y: float, text: str, room: float, anchor: str = "middle", color: str = "", turn: bool = False
    ) -> None:
        most = max(int(room / CHARACTER_WIDTH), 2)
        shown = printable(text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}")
        rotation = {"transform": f"rotate(-90 {x:.1f} {y:.1f})"} if turn else {}
        attributes = _attributes({"x": x, "y": y, "text_anchor": anchor, "fill": color or self.inks.muted, **rotation})
        self._parts.append(f"<text{attributes}>{html.escape(shown)}</text>")

    def line(self, x1: float, y1: float, x2: float, y2: float, color: str, dashed: bool = False) -> None:
        self.shape("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=color, **({"stroke_dasharray": "5,3"} if dashed else {}))

    def image(self, x: float, y: float, width: float, height: float, pixels: Array) -> None:
        # Enlarged here, because Qt smooths what it enlarges.
        factor = max(int(width // pixels.shape[1]), 1)
        enlarged = np.repeat(np.repeat(pixels, factor, axis=0), factor, axis=1)
        self.shape("image", x=x, y=y, width=width, height=height, **{"xlink:href": data_uri(enlarged)})

    def y_axis(self, scale: Scale, left: float, right: float, *, powers: bool = False) -> None:
        for tick in scale.ticks():
            if not powers or float(tick).is_integer():
                self.line(left, scale(tick), right, scale(tick), self.inks.border)
                self.text(left - 4, scale(tick) + 4, f"1e{tick:.0f}" if powers else f"{tick:.3g}", left + 10, "end")

    def x_axis(self, scale: Scale, y: float) -> None:
        self.line(scale.start, y, scale.end, y, self.inks.muted)
        for tick in scale.ticks():
            self.text(scale(tick), y + 13, f"{tick:.4g}", 80)

    def finish(self) -> str:
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'viewBox="0 0 {self.width} {self.height}" width="{self.width}" height="{self.height}" '
            f'font-family="sans-serif" font-size="{FONT_SIZE}">{"".join(self._parts)}</svg>'
        )


def _attributes(attributes: dict[str, float | str]) -> str:
    return "".join(
        f' {name.replace("_", "-")}="{html.escape(value) if isinstance(value, str) else format(value, ".1f")}"'
        for name, value in attributes.items()
    )
