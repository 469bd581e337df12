"""Building the user's C plugins from the window."""

from collections.abc import Sequence
from pathlib import Path

import platformdirs

from ruyi.engine.simulator.compiler import build_plugin
from ruyi.engine.simulator.plugin_process import describe_ending
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.progress import Progress

__all__ = ["describe_ending"]


def build_plugins(sources: Sequence[Path], progress: Progress) -> list[tuple[Path | None, list[Problem]]]:
    """For each source, its library if it built, and what the compiler said."""
    results = []
    for done, source in enumerate(sources):
        progress(source.name, done, len(sources))
        results.append(build_plugin(source, platformdirs.user_cache_path("ruyi") / "plugins"))
    return results
