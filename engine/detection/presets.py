"""The decoders that come with Ruyi, in `resources/decoders/`."""

import tomllib
from functools import cache
from importlib import resources
from typing import Any

from ruyi.engine.detection.settings import Settings


@cache
def preset_names() -> tuple[str, ...]:
    files = (resources.files("ruyi.resources") / "decoders").iterdir()
    return tuple(sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml")))


def find_preset(name: str) -> str | None:
    """`YOLOv5`, `yolo_v5` and `yolo-v5` are one name."""

    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    return next((preset for preset in preset_names() if bare(preset) == bare(name)), None)


@cache
def read_preset(name: str) -> Settings:
    own: dict[str, Any] = tomllib.loads(
        (resources.files("ruyi.resources") / "decoders" / f"{name}.toml").read_text("utf-8")
    )
    return {**read_preset(own.pop("extends")), **own} if "extends" in own else own
