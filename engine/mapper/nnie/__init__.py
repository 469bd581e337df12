"""Mapping for HiSilicon's NNIE: logarithmic codes, segments, and a `.rwk` package."""

from pathlib import Path

from ruyi.engine.formats.package import write_package
from ruyi.engine.graph import Model
from ruyi.engine.mapper.nnie.checking import check
from ruyi.engine.mapper.nnie.logs import LOG, write_logs
from ruyi.engine.mapper.nnie.mapping import map_model

__all__ = ["SUFFIX", "check", "map_model", "write"]

SUFFIX = ".rwk"


def write(model: Model, path: Path) -> None:
    """With the logs that its configuration asked for, if it was just mapped. A failure leaves the old package."""
    if LOG in model.extras:
        write_logs(model, model.extras[LOG], path)
    write_package(model, path)
