"""The one exception that users see, and the record of a problem that does not stop the work."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

Severity = Literal["error", "warning", "note"]


def log_skipped(step: str, error: BaseException) -> None:
    """For a step that the work can do without. `--verbose` shows it. One that changes a result needs a `Problem`."""
    logging.getLogger("ruyi").info("skipped %s: %r", step, str(error) or type(error).__name__)


@contextmanager
def skipping(step: str, *errors: type[Exception]) -> Iterator[None]:
    """`contextlib.suppress`, with `log_skipped`."""
    try:
        yield
    except errors as error:
        log_skipped(step, error)


def _place(path: Path | None, line: int | None) -> str:
    if path is None:
        return f"line {line}: " if line else ""
    return f"{path}:{line}: " if line else f"{path}: "


def _sentences(cause: str, hint: str) -> str:
    if not hint:
        return cause
    if "\n" in cause:
        return f"{cause}\n{hint}"
    return f"{cause.rstrip('.')}. {hint}"


@dataclass(frozen=True)
class Problem:
    """Something wrong with a file or a model. `hint` is the way out; `node` indexes the main graph."""

    severity: Severity
    message: str
    hint: str = ""
    path: Path | None = None
    line: int | None = None
    node: int | None = None
    cause: str = ""
    """A stable name for the kind of problem, such as `unsupported-op`."""

    def at(self, path: Path | None) -> "Problem":
        """With this file, unless it names one already."""
        return self if self.path else replace(self, path=path)

    def __str__(self) -> str:
        return _place(self.path, self.line) + _sentences(self.message, self.hint)


class Doubt(Problem):
    """The samples may not be what the model gets in use, so no verdict on them is sound."""


class RuyiError(Exception):
    """Bad input. Its text names the file, the cause and what to try."""

    def __init__(
        self,
        cause: str,
        hint: str = "",
        path: Path | None = None,
        line: int | None = None,
        problems: Iterable[Problem] = (),
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint
        self.path = path
        self.line = line
        self.problems = tuple(problems) or (Problem("error", cause, hint, path, line),)

    @classmethod
    def from_problems(cls, summary: str, problems: Iterable[Problem], path: Path | None = None) -> "RuyiError":
        """Report several problems at once, so that the user does not meet them one run at a time."""
        found = tuple(problems)
        lines = "".join(f"\n  {problem}" for problem in found)
        return cls(f"{summary}:{lines}", path=path, problems=found)

    def as_skipped(self) -> Problem:
        """For one file among many, when the work goes on without it."""
        return Problem("warning", f"skipped: {self.cause}", self.hint, self.path, self.line, cause="skipped")

    def __str__(self) -> str:
        return _place(self.path, self.line) + _sentences(self.cause, self.hint)
