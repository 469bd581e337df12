"""Targets are data: one TOML file each in `resources/targets/`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from ruyi.engine.mapper.target_settings import TargetSettings
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.shipped import resource_table, resource_tables

DEFAULT_TARGET = "tflite-int8"


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    family: str
    """Which folder of the mapper checks and maps for it."""
    description: str
    settings: TargetSettings
    """The whole file, over the one that it `extends`."""


@cache
def read_settings(stem: str) -> dict[str, Any]:
    """A file in `resources/targets/`. Files without a `description` are parts that targets share."""
    settings = resource_table("targets", stem)
    return _merged(read_settings(settings["extends"]), settings) if "extends" in settings else settings


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def target_names() -> list[str]:
    return [stem for stem in resource_tables("targets") if "description" in read_settings(stem)]


def load_target(name: str) -> Target:
    stem = name.strip().lower()
    if stem not in target_names():
        raise RuyiError(f"there is no target '{name}'", f"Choose one of {', '.join(target_names())}.")
    settings = read_settings(stem)
    return Target(stem, settings["family"], settings["description"], cast(TargetSettings, settings))
