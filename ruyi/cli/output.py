"""Printing. Results go to standard output; progress, notes and warnings go to standard error."""

import json
import math
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.graph import Graph, Tensor
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.names import printable
from ruyi.engine.support.progress import Progress

THRESHOLD_MISSED = 1
EXACT_DB = 300.0
"""JSON has no infinity, so this is the SQNR of equal tensors."""
STYLES = {"error": "bold red", "warning": "yellow", "note": "dim", "ok": ""}

_PIPE_WIDTH = 200
_SECONDS_BETWEEN_LINES = 5


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    # Names from files are text, never markup.
    return Console(
        file=stream, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else _PIPE_WIDTH
    )


def say(text: str = "", style: str = "") -> None:
    _console().print(printable(text), style=style, soft_wrap=True)


def tell(text: str, style: str = "") -> None:
    _console(stderr=True).print(printable(text), style=style, soft_wrap=True)


def tell_problems(problems: Iterable[Problem]) -> None:
    for problem in dict.fromkeys(problems):
        tell(f"{problem.severity}: {problem}", STYLES[problem.severity])


def say_problems(problems: Sequence[Problem], target: str | None) -> None:
    """As the answer to whether a model fits `target`."""
    for problem in problems:
        say(f"{problem.severity}: {problem}", STYLES[problem.severity])
    if target and not problems:
        say(f"Nothing keeps it off {target}.")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def tell_preprocessing(samples: SampleSet | None) -> None:
    if samples is not None and samples.has_images:
        tell(f"Images: {samples.preprocessing.describe()}")


def print_table(
    titles: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1, styles: Sequence[str] = ()
) -> None:
    """The first `text_columns` are set left and the rest, being numbers, right. `styles` is by row."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, title in enumerate(titles):
        table.add_column(title, justify="left" if index < text_columns else "right", overflow="fold")
    for index, row in enumerate(rows):
        table.add_row(*(Text(printable(cell)) for cell in row), style=styles[index] if styles else "")
    _console().print(table)


def print_json(content: Mapping[str, Any]) -> None:
    print(json.dumps(_plain(content), allow_nan=False))


def _plain(value: Any, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(entry, str(name)) for name, entry in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.dtype.kind != "f" or np.isfinite(value).all() else _plain(value.tolist(), key)
    if isinstance(value, list | tuple):
        return [_plain(entry, key) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return math.copysign(EXACT_DB, value) if key.endswith("_db") and not math.isnan(value) else None
    return str(value) if isinstance(value, Path) else value


def tensor_record(tensor: Tensor) -> dict[str, Any]:
    record = {"name": tensor.name, "shape": tensor.source_shape, "dtype": tensor.type_name}
    if (quantization := tensor.quantization) is not None and not quantization.per_channel:
        return {**record, "scale": quantization.scale, "zero_point": quantization.zero_point}
    return record


def problem_record(problem: Problem, graph: Graph | None = None) -> dict[str, Any]:
    known = graph is not None and problem.node is not None and problem.node < len(graph.nodes)
    return {
        "severity": problem.severity,
        "cause": problem.cause or None,
        "message": problem.message,
        "hint": problem.hint,
        "file": problem.path,
        "line": problem.line,
        "layer": graph.nodes[problem.node].name if known and graph and problem.node is not None else None,
    }


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line now and then, and nothing for quick work."""
    console = _console(stderr=True)
    if not console.is_terminal:
        last = time.monotonic()

        def log(what: str, done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                tell(f"{what}: {done} of {total}" if total else what)

        yield log
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda what, done, total: bar.update(task, description=what, completed=done, total=total or None)


@contextmanager
def working() -> Iterator[Progress]:
    """A progress bar for work that runs a model. The first start compiles the kernels under it."""
    from ruyi.engine.kernels.compiled import warm_up

    with progress_bar() as progress:
        warm_up(progress)
        yield progress
