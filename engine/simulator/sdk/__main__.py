"""Serving one C program's calls, on standard input and output."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from ruyi.engine.simulator.errors import DeviceError, ErrorCode
from ruyi.engine.simulator.sdk.engine import Engine
from ruyi.engine.simulator.sdk.journal import FOLDER_VARIABLE, Journal, start_record
from ruyi.engine.simulator.sdk.link import PROTOCOL, Link, Request
from ruyi.engine.simulator.sdk.mmz import Mmz
from ruyi.engine.simulator.sdk.structs import BlobInfo, ModelInfo
from ruyi.engine.simulator.sdk.system import INVALID, System
from ruyi.engine.support.errors import Problem, RuyiError

_MODULES = {"HI_MPI_VB_": 0xA0018000, "HI_MPI_SYS_": 0xA0028000, "HI_MPI_SVP_NNIE_": 0xA0338000}
# These return a value, and so cannot return an error code.
_FAILURES = {
    **dict.fromkeys(("Mmap", "MmapCache", "Handle2PhysAddr"), 0),
    **dict.fromkeys(("CreatePool", "GetBlock", "Handle2PoolId", "PhysAddr2Handle"), INVALID),
}


class Server:
    def __init__(self, link: Link, journal: Journal) -> None:
        self._link, self._journal, mmz = link, journal, Mmz(link)
        self._request = Request("", None, None, ())
        engine = Engine(link, mmz, journal, lambda: self._request)
        self._calls = {"Hello": self._greet, **engine.calls(), **System(link, mmz, engine.before_free).calls()}

    def serve(self) -> None:
        with suppress(EOFError, BrokenPipeError):
            self._link.answer(0)
            while True:
                self._request = request = self._link.next_request()
                try:
                    result = self._calls[request.function](*request.arguments) or 0
                except RuyiError as error:
                    result = self._refuse(request, error)
                self._link.answer(result)

    def _greet(self, protocol: int, pointer_bytes: int, *sizes: int) -> int:
        self._link.pointer_bytes = pointer_bytes
        if (protocol, sizes) == (PROTOCOL, (ctypes.sizeof(BlobInfo), ctypes.sizeof(ModelInfo))):
            return 0
        message = "the program has another version of the library, or lays out its structs in another way"
        self._journal.report(Problem("error", message, "Build it without -m32, -fpack-struct and -fshort-enums."))
        return 1

    def _refuse(self, request: Request, error: RuyiError) -> int:
        code, misuse = (error.code, error.misuse) if isinstance(error, DeviceError) else (ErrorCode.CFG_ERR, str(error))
        prefix = next(prefix for prefix in _MODULES if request.function.startswith(prefix))
        number = _MODULES[prefix] | code & 0xFF
        message = f"{request.function}: {misuse} ({code.name}, 0x{number:08X})"
        hint = error.hint if isinstance(error, DeviceError) else ""
        self._journal.report(Problem("error", message, hint, request.file, request.line, cause="sdk-call"))
        return _FAILURES.get(request.function.removeprefix(prefix), number)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the program, or for its debugger.
    link = Link(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    folder = Path(named).absolute() if (named := os.environ.get(FOLDER_VARIABLE)) else None
    try:
        if folder:
            start_record(folder)
    except RuyiError as error:
        sys.exit(f"error: {error}")
    Server(link, Journal(folder)).serve()
    os._exit(0)  # Nothing is left to save, and whoever reads the program's output waits for this process too.


if __name__ == "__main__":
    main()
