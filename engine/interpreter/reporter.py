"""Where an interpreter sends what it has to say."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.names import printable


def _to_standard_error(problem: Problem) -> None:
    print(printable(f"{problem.severity}: {problem}"), file=sys.stderr)


class ErrorReporter:
    """Hands each warning and error to `sink`, which by default prints it. Errors are raised as well."""

    def __init__(self, sink: Callable[[Problem], object] = _to_standard_error) -> None:
        self._sink = sink

    def report(self, problem: Problem) -> None:
        self._sink(problem)


def report_all(reporter: ErrorReporter | None, problems: Iterable[Problem]) -> None:
    if reporter is not None:
        for problem in problems:
            reporter.report(problem)


@contextmanager
def reporting(reporter: ErrorReporter | None) -> Iterator[None]:
    """Reports an error on its way out."""
    try:
        yield
    except RuyiError as error:
        report_all(reporter, error.problems)
        raise
