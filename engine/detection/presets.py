"""The decoders that come with Ruyi, in `resources/decoders/`."""

from functools import cache
from typing import cast

from ruyi.engine.detection.settings import Settings
from ruyi.engine.support.shipped import resource_table, resource_tables


@cache
def preset_names() -> tuple[str, ...]:
    return tuple(resource_tables("decoders"))


def find_preset(name: str) -> str | None:
    """`YOLOv5`, `yolo_v5` and `yolo-v5` are one name."""

    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    return next((preset for preset in preset_names() if bare(preset) == bare(name)), None)


@cache
def read_preset(name: str) -> Settings:
    own = resource_table("decoders", name)
    return cast(Settings, {**read_preset(own.pop("extends")), **own} if "extends" in own else own)
