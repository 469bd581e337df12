"""Where an interpreter sends what it has to say."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.names import printable

_UNREPORTED = nullcontext()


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


def reporting(reporter: ErrorReporter | None) -> AbstractContextManager[None]:
    """Reports an error on its way out."""
    return _UNREPORTED if reporter is None else _reporting_to(reporter)


@contextmanager
def _reporting_to(reporter: ErrorReporter) -> Iterator[None]:
    try:
        yield
    except RuyiError as error:
        report_all(reporter, error.problems)
        raise
