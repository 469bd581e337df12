"""The files that come with Ruyi."""

import hashlib
import tomllib
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any


def resource(*parts: str) -> Path:
    return Path(str(resources.files("ruyi.resources")), *parts)


def manual_folder() -> Path:
    """`docs/` lies beside `resources/`, in a checkout as in an installation."""
    return resource().parent / "docs"


def resource_table(folder: str, name: str) -> dict[str, Any]:
    return tomllib.loads(resource(folder, f"{name}.toml").read_text("utf-8"))


def resource_tables(folder: str) -> list[str]:
    """The names that `resource_table` takes, sorted."""
    return sorted(file.stem for file in resource(folder).glob("*.toml"))


@cache
def source_digest(folder: Path) -> str:
    """Tells one state of the code from the next, which an install from the repository has one version number for."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))).hexdigest()
