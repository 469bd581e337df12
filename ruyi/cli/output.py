"""Printing. Results go to standard output; progress, notes and warnings go to standard error."""

import logging
import math
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.names import printable
from ruyi.engine.support.progress import Progress
from ruyi.results.records import json_pieces
from ruyi.results.result import PIPE_WIDTH, Result, Table, preprocessing_remarks, problem_lines, record_of
from ruyi.results.result import STYLES as STYLES

THRESHOLD_MISSED = 1
_LOG = logging.getLogger("ruyi")
_SECONDS_BETWEEN_LINES = 5


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    # Names from files are text, never markup.
    return Console(
        file=stream, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else PIPE_WIDTH
    )


def say(text: str = "", style: str = "") -> None:
    _console().print(printable(text), style=style, soft_wrap=True)


def tell(text: str, style: str = "") -> None:
    _console(stderr=True).print(printable(text), style=style, soft_wrap=True)


def tell_problems(problems: Iterable[Problem]) -> None:
    for line in problem_lines(problems):
        line.show(_console(stderr=True))


def say_problems(problems: Sequence[Problem], target: str | None) -> None:
    """As the answer to whether a model fits `target`."""
    for problem in problems:
        say(f"{problem.severity}: {problem}", STYLES[problem.severity])
    if target and not problems:
        say(f"Nothing keeps it off {target}.")


def tell_preprocessing(samples: SampleSet | None) -> None:
    for remark in preprocessing_remarks(samples):
        tell(remark)


def show(result: Result, as_json: bool) -> None:
    for line in result.asides():
        line.show(_console(stderr=True))
    if as_json:
        print_json(record_of(result))
    else:
        console = _console()
        for block in result.blocks():
            block.show(console)


def fail_if(missed: str) -> None:
    """`missed` says which threshold was not met, if any."""
    if missed:
        tell(missed, STYLES["error"])
        raise typer.Exit(THRESHOLD_MISSED)


def fail_if_stopped(gate: str | None, result: Result) -> None:
    stopped = gate is not None and any(problem.cause == "cancelled" for problem in result.problems)
    fail_if(f"The run was stopped, so --fail-on {gate} cannot be met." if stopped else "")


def fail_if_damaged(option: str, result: Result, verdict: Verdict) -> None:
    """For a gate that looks at layers or findings, of which a damaged dump, log or sample leaves some out."""
    causes = {"cut-log", "damaged-line", "not-finite"}
    damage = (one for one in result.problems if one.severity == "error" or one.cause in causes)
    if verdict.is_mostly_unread or (verdict.status == "inconclusive" and verdict.samples and any(damage)):
        fail_if(f"Some of the values are lost, so {option} cannot be met.")


def fail_on(gate: str | None, *verdicts: Verdict | None) -> None:
    """For `--fail-on`. Without a verdict there is nothing to pass it."""
    if gate is None:
        return
    given = [verdict for verdict in verdicts if verdict is not None]
    fail_if("" if given else f"There is no candidate to judge, so --fail-on {gate} cannot be met.")
    fail_if(next((f"--fail-on {gate}: {verdict.summary}" for verdict in given if verdict.fails(gate)), ""))


def print_table(
    titles: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1, levels: Sequence[str] = ()
) -> None:
    Table(titles, list(rows), text_columns, levels).show(_console())


def print_json(content: Mapping[str, Any]) -> None:
    sys.stdout.writelines(json_pieces(content))
    print()


def _logged() -> Progress:
    steps: set[str] = set()

    def log(what: str, done: int, total: int) -> None:
        if what not in steps:
            steps.add(what)
            _LOG.info("%s", printable(what))

    return log


class _Lines:
    """Tells progress now and then. The time that is left goes by the pace since the count last began."""

    def __init__(self) -> None:
        self._told = self._began = time.monotonic()
        self._first = self._done = self._total = 0
        self._said = ""

    def __call__(self, what: str, done: int, total: int) -> None:
        now, line = time.monotonic(), f"{what}: {done} of {total}" if total else what
        if total != self._total or done < self._done:
            self._began, self._first = now, done
        self._done, self._total = done, total
        if now - self._told > _SECONDS_BETWEEN_LINES and line != self._said:
            self._told, self._said = now, line
            if self._first < done < total and now - self._began > _SECONDS_BETWEEN_LINES:
                line += f", about {(now - self._began) * (total - done) / (done - self._first):.0f} s left"
            tell(line)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line now and then, and nothing for quick work."""
    console = _console(stderr=True)
    if _LOG.isEnabledFor(logging.INFO):
        yield _logged()
        return
    if not console.is_terminal:
        yield _Lines()
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
    )
    # The pace of the whole count tells the time that is left: that of its last seconds jumps from step to step.
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, speed_estimate_period=math.inf
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda what, done, total: bar.update(
            task, description=printable(what), completed=done, total=total or None
        )
