"""Standard output and error when they are a file or a pipe, either of which may stop taking text."""

import errno
import io
import sys
from pathlib import Path
from typing import Any, TextIO

from ruyi.engine.support.files import write_failure

_READER_LEFT = {errno.EPIPE, errno.EINVAL}  # The second is Windows' word for it.


class _Outlet(io.FileIO):
    """After a failure it drops what it is given. The job goes on, so that its files and its exit status are true."""

    holds_results = False
    _failed = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self._failed else super().write(data)
        except OSError as error:
            self._failed = True
            if self.holds_results and error.errno not in _READER_LEFT:
                raise write_failure(error, Path("standard output")) from None
            return len(data)


def guard_streams() -> None:
    """A closed pipe is passed over, and results that cannot be written are a `RuyiError`."""
    sys.stdout, sys.stderr = _guarded(sys.stdout, holds_results=True), _guarded(sys.stderr, holds_results=False)


def _guarded(stream: TextIO, *, holds_results: bool) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return stream
    outlet = _Outlet(stream.fileno(), "w", closefd=False)
    outlet.holds_results = holds_results
    by_line = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(io.BufferedWriter(outlet), stream.encoding, line_buffering=by_line)
