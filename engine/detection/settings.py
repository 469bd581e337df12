"""A decoder's settings, checked once so that a head can trust them."""

import difflib
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, Final, Literal, TypedDict

import numpy as np

from ruyi.engine.formats.inputs.preprocessing import ORDERS, RESIZES, Order, Resize
from ruyi.engine.support.errors import Problem, RuyiError

CORNER_LETTERBOX: Final = "letterbox-corner"


class UsualInput(TypedDict, total=False):
    order: Order
    resize: Resize | Literal["letterbox-corner"]
    mean: float | list[float]
    scale: float | list[float]


class Settings(TypedDict, total=False):
    """docs/detection.md says what each means."""

    version: int
    head: str
    description: str
    extends: str
    labels: list[str]
    input: UsualInput
    grey_input: UsualInput
    score: float
    iou: float
    agnostic: bool
    strides: list[float]
    anchors: list[Any]
    """Numbers, in up to three levels of lists, as are `min_sizes`."""
    min_sizes: list[Any]
    min_scale: float
    max_scale: float
    aspect_ratios: list[float]
    variances: list[float]
    scale_xy: float | list[float]
    cell_offset: float
    score_range: float
    keypoints: int
    bins: int
    objectness: bool
    squared_sizes: bool
    softmax: bool
    anchors_in_cells: bool
    background: bool
    y_first: bool
    clip_priors: bool
    boxes_first: bool
    masks: bool


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _is_positive(value: Any, depth: int = 3) -> bool:
    if isinstance(value, list | tuple):
        return depth > 0 and bool(value) and all(_is_positive(entry, depth - 1) for entry in value)
    return _is_number(value) and value > 0


def _is_numbers(value: object) -> bool:
    return all(map(_is_number, value)) and bool(value) if isinstance(value, list) else _is_number(value)


def _is_input(value: Any) -> bool:
    rules: dict[str, Callable[[Any], bool]] = {
        "order": lambda word: word in ORDERS,
        "resize": lambda word: word in (*RESIZES, CORNER_LETTERBOX),
        "mean": _is_numbers,
        "scale": _is_numbers,
    }
    return isinstance(value, dict) and all(key in rules and rules[key](entry) for key, entry in value.items())


_Rule = tuple[Callable[[Any], bool], str]
_FLAG: _Rule = (lambda value: isinstance(value, bool), "true or false")
_TEXT: _Rule = (lambda value: isinstance(value, str), "text in quotes")
_SHARE: _Rule = (lambda value: _is_number(value) and 0 <= value <= 1, "a number from 0 to 1")
_POSITIVE: _Rule = (lambda value: _is_positive(value, 0), "a number above 0")
_COUNT: _Rule = (lambda value: type(value) is int and 0 <= value < 1000, "a whole number")
_LIST: _Rule = (lambda value: isinstance(value, list | tuple) and _is_positive(value), "a list of numbers above 0")
_INPUT: _Rule = (_is_input, "a table of order, mean, scale and resize")
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("head", "description", "extends"), _TEXT),
    **dict.fromkeys(("score", "iou", "cell_offset"), _SHARE),
    **dict.fromkeys(("score_range", "min_scale", "max_scale"), _POSITIVE),
    **dict.fromkeys(("version", "keypoints", "bins"), _COUNT),
    **dict.fromkeys(("anchors", "min_sizes", "variances", "aspect_ratios"), _LIST),
    **dict.fromkeys(("input", "grey_input"), _INPUT),
    **dict.fromkeys(("agnostic", "objectness", "squared_sizes", "softmax", "anchors_in_cells"), _FLAG),
    **dict.fromkeys(("background", "y_first", "clip_priors", "boxes_first", "masks"), _FLAG),
    "strides": (lambda value: isinstance(value, list) and _is_positive(value, 1) and min(value) >= 1, "whole numbers"),
    "scale_xy": (lambda value: _is_positive(value, 1), "a number, or one for each head"),
    "labels": (lambda value: isinstance(value, list) and all(isinstance(x, str) for x in value), "a list of names"),
}


def check_settings(settings: Mapping[str, object], name: str) -> list[Problem]:
    """Raises for a value of the wrong kind; a key that means nothing is only a warning."""
    problems = []
    for key, value in settings.items():
        if key not in _RULES:
            hint = "".join(f"Did you mean {close}?" for close in difflib.get_close_matches(key, _RULES, n=1))
            problems.append(Problem("warning", f"the decoder '{name}' has no setting {key}, so it is ignored", hint))
        elif not _RULES[key][0](value):
            raise RuyiError(f"{key} of the decoder '{name}' is {str(value)[:80]}", f"It must be {_RULES[key][1]}.")
    return problems


def parse_anchors(text: str) -> list[float]:
    """Widths and heights as people type them, or the `anchors` line of a Darknet `.cfg`."""
    line = re.search(r"^\s*anchors\s*=(.*)$", text, re.MULTILINE)
    words = re.findall(r"[^\s,;x×，\[\]()]+", re.sub(r"#.*", "", line[1] if line else text))
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) % 2 or not _is_positive(numbers):
        raise RuyiError(f"'{text.strip()[:60]}' is not a list of anchors", "Give widths and heights: 10,13 16,30 33,23")
    return numbers


def anchors_by_head(settings: Settings, heads: int) -> list[Any]:
    """Finest head first, each as anchors x (width, height). One flat list is shared out evenly."""
    given = settings.get("anchors", ())
    if len(given) == heads and all(np.size(group) > 2 or np.ndim(group) == 2 for group in given):
        groups = [np.reshape(group, (-1, 2)) for group in given]
    elif len(given) and np.size(given) % (2 * heads) == 0 and np.ndim(given) < 3:
        groups = list(np.reshape(given, (heads, -1, 2)))
    else:
        raise ValueError(f"it needs `anchors` (--anchors): widths and heights for each of the {heads} outputs")
    return sorted((group.astype(np.float32) for group in groups), key=lambda group: float(group.mean()))
