"""Every stored format has a version, and a file from a newer Ruyi is refused by name."""

from pathlib import Path

from ruyi.engine.support.errors import RuyiError


def refuse_newer(kind: str, version: float, readable: int, path: Path | None) -> None:
    if version > readable:
        cause = f"a newer Ruyi wrote this {kind} (version {version}; this one reads up to {readable})"
        raise RuyiError(cause, "Upgrade Ruyi.", path)
