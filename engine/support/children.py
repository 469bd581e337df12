"""A Python process that answers requests on its standard input and output."""

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

Child = subprocess.Popen[bytes]


def start_child(serve: Callable[[], None]) -> Child:
    """It looks for garbage as seldom as this process does, which shortens its imports."""
    code = f"from {serve.__module__} import {serve.__name__}; {serve.__name__}()"
    # -P: a file in the working folder must not stand in for a module.
    command = [sys.executable, "-P", "-u", "-c", f"import gc; gc.set_threshold({gc.get_threshold()[0]}); {code}"]
    no_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=no_console)


def end_child(child: Child) -> int:
    for pipe in (child.stdin, child.stdout):
        with suppress(OSError):
            if pipe:
                pipe.close()
    with suppress(subprocess.TimeoutExpired):
        child.wait(2)
    child.kill()
    return child.wait()


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """In the child: requests and answers. What it prints then goes to standard error, and Ctrl+C is the parent's."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2 if sys.stderr else nothing, 1)
    return pipes
