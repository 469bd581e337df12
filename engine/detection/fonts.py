"""A font for labels in saved images: one of the system's that has Chinese, where a label needs it."""

import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ruyi.engine.support.errors import log_skipped

_CJK_FILES = (
    "msyh.ttc", "pingfang.ttc", "hiragino sans gb.ttc", "notosanscjk-regular.ttc", "notosanscjksc-regular.otf",
    "notosanscjk-vf.ttc", "notosanssc-regular.otf", "notosanssc-regular.ttf", "sourcehansans-regular.ttc",
    "sourcehansanssc-regular.otf", "sourcehansanscn-regular.otf", "wqy-microhei.ttc", "wqy-zenhei.ttc", "simhei.ttf",
    "stheiti medium.ttc", "simsun.ttc", "droidsansfallbackfull.ttf", "arial unicode.ttf",
)  # fmt: skip
_WESTERN_FILES = ("dejavusans.ttf", "arial.ttf", "liberationsans-regular.ttf")


@cache
def _installed() -> dict[str, Path]:
    home = Path.home()
    folders = (
        Path(os.environ.get("WINDIR", "C:/Windows")) / "Fonts",
        *map(Path, ("/System/Library/Fonts", "/Library/Fonts", "/usr/share/fonts", "/usr/local/share/fonts")),
        *(home / own for own in ("Library/Fonts", ".local/share/fonts", ".fonts")),
    )
    return {path.name.lower(): path for folder in folders if folder.is_dir() for path in folder.rglob("*.[ot]t[cf]")}


def _first(names: tuple[str, ...]) -> Path | None:
    return next((_installed()[name] for name in names if name in _installed()), None)


def _needs_cjk(text: str) -> bool:
    return any(char >= "\u2e80" for char in text)


def can_draw(text: str) -> bool:
    return not _needs_cjk(text) or _first(_CJK_FILES) is not None


def font_for(text: str, size: int) -> Any:
    if text.isascii():
        return _load(None, size)
    return _load(_first(_CJK_FILES if _needs_cjk(text) else _WESTERN_FILES), size)


@lru_cache(maxsize=16)
def _load(path: Path | None, size: int) -> Any:
    from PIL import ImageFont

    try:
        return ImageFont.load_default(size) if path is None else ImageFont.truetype(path, size)
    except OSError as error:
        log_skipped(f"the font {path}", error)
        return ImageFont.load_default(size)
