"""A plugin in a process of its own, so that its crash or its endless loop is only an error.

Requests and answers are pickles on the child's standard input and output.
"""

import ctypes
import faulthandler
import os
import pickle
import signal
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ruyi.engine.graph import Array, Node, Shape
from ruyi.engine.simulator.errors import PluginFailure
from ruyi.engine.simulator.native import load_library
from ruyi.engine.support.children import Child, end_child, start_child, take_pipes
from ruyi.engine.support.errors import RuyiError

LONGEST_CALL_SECONDS = 60.0

_NO_ARRAYS = "it returned something that is not an array"


def describe_ending(code: int) -> str:
    """Why a process ended, from a signal's number or a Windows status."""
    return (signal.strsignal(code) if 0 < code < signal.NSIG else None) or f"{code & 0xFFFFFFFF:#x}"


class Host:
    """Calls a function in a child. Each thread that is calling gets one, and they end with this object."""

    def __init__(self, load: Callable[[], Callable[..., Any]], source: Path, seconds: float | None = None) -> None:
        """Each child calls `load` once for the function. `source` is the file that messages name."""
        self._load, self._seconds = load, seconds
        self._idle: list[Child] = []
        weakref.finalize(self, _end_all, self._idle)
        try:
            self._ask(None)
        except PluginFailure as error:
            raise RuyiError(f"it cannot be loaded: {error}", "Correct the plugin.", source) from None

    def __call__(self, *arguments: object) -> Any:
        return self._ask(arguments)

    def _ask(self, call: object) -> Any:
        try:
            child = self._idle.pop()
        except IndexError:
            child = start_child(_serve)
        assert child.stdin and child.stdout
        started, seconds = time.monotonic(), self._seconds or LONGEST_CALL_SECONDS
        try:
            pickle.dump((self._load, seconds, call), child.stdin)
            child.stdin.flush()
            packed = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            code = end_child(child)
            if time.monotonic() - started >= seconds:
                raise PluginFailure(f"it did not return within {seconds:g} s") from None
            if 0 <= code < 256:
                raise PluginFailure(f"it ended its process with exit code {code}") from None
            raise PluginFailure(f"it crashed ({describe_ending(abs(code))})") from None
        except BaseException:
            child.kill()
            end_child(child)
            raise
        self._idle.append(child)
        try:
            answer, fault = pickle.loads(packed)
        except Exception as error:  # Such as an object of a class that only the child has.
            raise PluginFailure(_NO_ARRAYS) from error
        if fault is not None:
            raise fault
        return answer


class PluginProcess:
    """A shared library in a child."""

    def __init__(self, library: Path, source: Path) -> None:
        self._host = Host(partial(_load_library, library.absolute(), source), source)

    def bound(self, node: Node, shapes: Sequence[Shape]) -> Callable[..., list[Array]]:
        """The plugin as a function of one layer's inputs. `shapes` are those of its outputs."""
        node = replace(node, attrs=dict(node.attrs))
        return lambda *inputs: self._host(node, shapes, inputs)


def _load_library(library: Path, source: Path) -> Callable[..., list[Array]]:
    plugin = load_library(library, source)
    return lambda node, shapes, inputs: plugin.bound(node, shapes)(*inputs)


def _end_all(children: list[Child]) -> None:
    while children:
        children[-1].kill()  # It is idle, and whoever dropped the plugin should not wait for Python to wind down.
        end_child(children.pop())


def _serve() -> None:
    (requests, answers), nothing = take_pipes(), os.open(os.devnull, os.O_RDWR)
    function = None
    with suppress(EOFError, BrokenPipeError):
        while True:
            load, seconds, arguments = pickle.load(requests)
            faulthandler.dump_traceback_later(seconds, exit=True, file=nothing)
            answer, fault = None, None
            try:
                function = function or load()
                answer = None if arguments is None else function(*arguments)
            except (RuyiError, PluginFailure) as error:
                fault = error
            faulthandler.cancel_dump_traceback_later()
            ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
            try:
                packed = pickle.dumps((answer, fault))
            except Exception:
                packed = pickle.dumps((None, PluginFailure(_NO_ARRAYS)))
            pickle.dump(packed, answers)
            answers.flush()
