"""The board's own files as the window opens them: dumps, raw pictures, `.wk` models and RuyiStudio projects."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ruyi.engine.analysis.board.table import BOARD_COLUMNS
from ruyi.engine.analysis.board.three_way import BoardLayer, ThreeWay
from ruyi.engine.formats.inputs import buffers
from ruyi.engine.formats.inputs.buffers import BUFFER_SUFFIXES, FORMATS, LONGEST_SIDE, BufferLayout
from ruyi.engine.formats.nnie.wk import Wk, WkLayer, read_wk
from ruyi.engine.graph import Array
from ruyi.engine.project import Project
from ruyi.engine.project.studio import Item, StudioImport, import_studio, is_studio_project
from ruyi.engine.project.trust import Untrusted
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.views.state import State

__all__ = [
    "BOARD_COLUMNS", "BUFFER_SUFFIXES", "FORMATS", "LONGEST_SIDE", "BoardLayer", "BufferLayout", "Item", "StudioImport",
    "ThreeWay", "Wk", "WkLayer", "import_studio", "is_studio_project", "read_wk",
]  # fmt: skip

_USUAL_SIZES = ((1920, 1080), (1280, 720), (640, 480), (640, 360), (800, 600), (320, 240), (3840, 2160), (720, 576))


def with_board(session: Session, folder: Path) -> Session:
    """Raises if the folder's dumps cannot be read."""
    changed = replace(session, project=session.project.with_dropped(board=folder))
    changed.require_board()
    return changed


def without_missing_files(project: Project) -> Project:
    return replace(project, problems=tuple(one for one in project.problems if one.cause != "missing-file"))


def untrusted_plugins(state: State) -> Untrusted | None:
    refusals = (side.refusal for side in state.session.sides) if state.session else ()
    return next((refusal for refusal in refusals if isinstance(refusal, Untrusted)), None)


def read_buffer(path: Path, session: Session | None) -> tuple[bytes, BufferLayout]:
    data = read_bytes(path)
    sizes = buffers.input_sizes([side.model for side in session.sides] if session else [])
    return data, _first_layout(path, data, sizes)


def buffer_picture(data: bytes, layout: BufferLayout) -> Array:
    """What the file lacks is grey."""
    return buffers.decode_picture(data.ljust(layout.nbytes, b"\x80"), layout)


def _first_layout(path: Path, data: bytes, sizes: list[tuple[int, int]]) -> BufferLayout:
    """The one that fits; failing that a guess, for the user to correct."""
    squares = [(side, side) for share in (3, 1.5, 2, 1) if (side := math.isqrt(int(len(data) / share)))]
    with suppress(RuyiError):
        return buffers.find_layout(path, data, [*sizes, *_USUAL_SIZES, *squares])
    name = buffers.format_in_name(path) or buffers.FORMATS_BY_SUFFIX[path.suffix.lower()][0]
    side = max(math.isqrt(4 * len(data) // BufferLayout(name, 2, 2).nbytes) // 2 * 2, 2)
    return BufferLayout(name, *(buffers.size_in_name(path.stem) or (side, side)), buffers.stride_in_name(path.stem))
