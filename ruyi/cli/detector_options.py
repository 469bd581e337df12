"""The arguments that say how outputs become boxes."""

from enum import StrEnum
from typing import Annotated

import typer

_BOXES = "Boxes"


class BoxOrderChoice(StrEnum):
    xyxy = "xyxy"
    xxyy = "xxyy"


DecoderName = Annotated[
    str | None,
    typer.Option("--decoder", metavar="NAME|FILE", help="A preset, a .toml or a .py file.", rich_help_panel=_BOXES),
]
Anchors = Annotated[
    str | None,
    typer.Option(metavar="W,H,…|FILE", help="A YOLO's anchors, or its Darknet .cfg.", rich_help_panel=_BOXES),
]
Iou = Annotated[
    float | None, typer.Option(min=0, max=1, help="Suppress boxes that overlap more.", rich_help_panel=_BOXES)
]
Agnostic = Annotated[
    bool | None, typer.Option("--agnostic/--per-class", help="Suppress across classes.", rich_help_panel=_BOXES)
]
BoxOrder = Annotated[
    BoxOrderChoice | None, typer.Option(help="Of a _detResult.txt that does not show it.", rich_help_panel=_BOXES)
]
