"""Recipes for other tools. The window imports this as it starts, so the job imports the writers."""

from pathlib import Path

from ruyi.engine.mapper.recipes.tools import TOOLS, Tool
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.progress import Progress
from ruyi.engine.views.sessions import can_map
from ruyi.engine.views.state import State

__all__ = ["TOOLS", "Tool"]


def tools_for(state: State) -> list[Tool]:
    """Those that take the reference's format."""
    if state.session is None or not can_map(state):
        return []
    return [tool for tool in TOOLS.values() if state.session.reference.model.format in tool.formats]


def write_recipe(session: Session, tool: Tool, path: Path, cfg: Path | None, progress: Progress) -> tuple[Problem, ...]:
    from ruyi.engine.session.recipes import export_recipe

    return export_recipe(session, tool, path, progress, cfg).problems
