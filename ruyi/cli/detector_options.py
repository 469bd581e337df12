"""The arguments that `detect` and `eval` share."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.cli import output
from ruyi.engine.detection.settings import parse_anchors
from ruyi.engine.project import Project
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.files import read_text

_BOXES = "Boxes"
_MOST_PROBLEMS = 20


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


def with_decoder(project: Project, decoder: str | None, anchors: str | None, **settings: Any) -> Project:
    """Flags beat the project's values. A file named here is relative to the working directory."""
    if decoder is not None and decoder.lower().endswith((".py", ".toml")):
        decoder = str(Path(decoder).absolute())
    if anchors is not None:
        is_file = anchors.lower().endswith((".txt", ".cfg", ".anchors"))
        settings["anchors"] = parse_anchors(read_text(Path(anchors)) if is_file else anchors)
    given = {key: value for key, value in settings.items() if value is not None}
    return replace(project, decoder=decoder or project.decoder, decoder_settings={**project.decoder_settings, **given})


def tell_some_problems(problems: Iterable[Problem]) -> None:
    """A large label file may have thousands."""
    distinct = list(dict.fromkeys(problems))
    boxes = [problem for problem in distinct if problem.cause == "bad-box"]
    output.tell_problems([*boxes[:_MOST_PROBLEMS], *(problem for problem in distinct if problem.cause != "bad-box")])
    if boxes[_MOST_PROBLEMS:]:
        output.tell(f"{len(boxes) - _MOST_PROBLEMS} more boxes have such faults; --json lists them all.")
