"""Python statements typed by the user, run on a thread of their own with the current run in scope."""

import ast
import builtins
import codeop
import ctypes
import io
import keyword
import linecache
import pprint
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from inspect import getattr_static
from typing import Any

from ruyi.engine.analysis.comparison.comparison import Comparison, LayerComparison
from ruyi.engine.console.backlog import Backlog
from ruyi.engine.interpreter import Trace
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.state import State

# Run as if the user had typed it: the front door is theirs to import, and not the engine's.
FIRST_LINES = "import ruyi\nimport numpy as np"

_STREAMS = ("stdin", "stdout", "stderr")
_CHAIN = r"[A-Za-z_]\w*(?:\.\w+|\[(?:-?\d+|\"[^\"]*\"|'[^']*')\])*"
_KEY_TYPED = re.compile(rf"(?<![\w.\])])({_CHAIN})\[[\"']([^\"']*)$")
_NAME_TYPED = re.compile(rf"(?<![\w.\])])(?:({_CHAIN})\.)?(\w*)$")


def is_complete(source: str) -> bool:
    """False while Enter should start another line. A block ends with an empty one."""
    lines = source.split("\n")
    if len(lines) > 1 and lines[-1][:1].isspace() and lines[-1].strip():
        with suppress(SyntaxError, ValueError, RecursionError, IndexError):
            if hasattr(ast.parse(source).body[-1], "body"):
                return False
    try:
        with warnings.catch_warnings(action="ignore"):
            return codeop.compile_command(source.rstrip(" "), symbol="exec") is not None
    except (SyntaxError, ValueError, OverflowError, RecursionError):
        return True


class _Writer(io.TextIOBase):
    def __init__(self, backlog: Backlog, kind: str) -> None:
        self._backlog, self._kind = backlog, kind

    def write(self, text: str) -> int:
        self._backlog.write(text, self._kind)
        return len(text)


class _Router:
    """Stands in for a standard stream: the console's thread gets its own, and every other the real one."""

    def __init__(self, real: Any, own: Any, thread: threading.Thread) -> None:
        self.real, self._own, self._thread = real, own, thread

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own if threading.current_thread() is self._thread else self.real, name)


class Console:
    def __init__(self, output: Backlog) -> None:
        self.names: dict[str, Any] = {"__name__": "__console__"}
        self._output = output
        self._given: dict[str, Any] = {}
        self._sessions: tuple[Session, Session] | None = None
        self._thread: threading.Thread | None = None
        self._count = 0
        exec(FIRST_LINES, self.names)

    @property
    def busy(self) -> bool:
        return self._thread is not None

    def follow(self, state: State) -> None:
        """Put the current run in scope. A name that the user has taken for something else stays theirs."""
        run, layer = state.run, state.layer
        shown = None
        if run is not None:
            shown = run.reference if run.candidate is None else run.candidate
        tensor = state.tensor
        current = {
            "session": self._own_session(state.session),
            "model": state.model,
            "reference": run.reference if run else None,
            "candidate": run.candidate if run else None,
            "comparison": state.comparison,
            "sample": state.sample,
            "layer": layer,
            "blob": shown[tensor] if shown is not None and tensor is not None and tensor in shown else None,
        }
        for name, value in current.items():
            if name not in self.names or self.names[name] is self._given.get(name):
                self.names[name] = self._given[name] = value

    def start(self, source: str, finished: Callable[[], object]) -> None:
        """`finished` is called on the statement's thread. Answer it with `release`."""
        thread = threading.Thread(target=self._serve, args=(source, finished), name="ruyi-console", daemon=True)
        own = io.StringIO(), _Writer(self._output, ""), _Writer(self._output, "error")
        for name, stream in zip(_STREAMS, own, strict=True):
            setattr(sys, name, _Router(getattr(sys, name), stream, thread))
        self._thread = thread
        thread.start()

    def interrupt(self) -> None:
        """It takes effect between two steps of Python, so not within one long call such as `time.sleep`."""
        if self._thread and self._thread.is_alive() and self._thread.ident:
            identity = ctypes.c_ulong(self._thread.ident)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(KeyboardInterrupt))

    def release(self, patience: float = 1.0) -> None:
        """Be ready for the next statement. One that has not ended by then is left to itself."""
        if thread := self._thread:
            thread.join(patience)
            if thread.is_alive():
                self._sessions = None
            self._thread = None
            for name in _STREAMS:
                if isinstance(router := getattr(sys, name), _Router):
                    setattr(sys, name, router.real)

    def completions(self, typed: str) -> tuple[str, list[str]]:
        """The end of `typed` that is being completed, and what it may become. Nothing is called to find out."""
        options: list[Any]
        if found := _KEY_TYPED.search(typed[-200:]):
            holder = self._peek(found[1])
            options = list(holder) if isinstance(holder, Trace | dict) else []
        elif not (found := _NAME_TYPED.search(typed[-200:])):
            return "", []
        elif found[1]:
            options = dir(holder) if (holder := self._peek(found[1])) is not None else []
        else:
            options = [*self.names, *dir(builtins), *keyword.kwlist]
        stem = found[2]
        words = {word for word in options if isinstance(word, str) and word.startswith(stem)}
        return stem, sorted(word for word in words if stem or not word.startswith("_"))

    def _peek(self, chain: str) -> Any:
        """Of properties, only those of a trace and its blobs are read: another may load files or run a model."""
        first, *steps = re.findall(r"\[(?:\"[^\"]*\"|'[^']*'|-?\d+)\]|\w+", chain)
        value = self.names.get(first, vars(builtins).get(first))
        try:
            for step in steps:
                if step.startswith("["):
                    value = value[ast.literal_eval(step[1:-1])] if isinstance(value, Mapping | list | tuple) else None
                else:
                    plain = type(value).__module__ == Trace.__module__ or not _is_computed(value, step)
                    value = getattr(value, step) if plain else None
        except Exception:
            return None
        return value

    def _own_session(self, session: Session | None) -> Session | None:
        """With interpreters of its own, since the window goes on running the other."""
        if session is None:
            self._sessions = None
        elif self._sessions is None or self._sessions[0] is not session:
            candidate = session.candidate.fresh() if session.candidate else None
            self._sessions = session, replace(session, reference=session.reference.fresh(), candidate=candidate)
        return self._sessions[1] if self._sessions else None

    def _serve(self, source: str, finished: Callable[[], object]) -> None:
        # An interruption may arrive at any moment, even while the last one is being reported.
        with suppress(KeyboardInterrupt):
            try:
                self._execute(source)
            except SystemExit:
                self._output.write("The console stays open.\n", "note")
            except BaseException as error:
                self._output.write(_described(error), "error")
        with suppress(KeyboardInterrupt):
            if self._thread is threading.current_thread():
                finished()

    def _execute(self, source: str) -> None:
        self._count += 1
        name = f"<console {self._count}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        module = compile(source, name, "exec", ast.PyCF_ONLY_AST)
        assert isinstance(module, ast.Module)
        last = None
        if module.body and isinstance(statement := module.body[-1], ast.Expr):
            last, module.body = statement.value, module.body[:-1]
        exec(compile(module, name, "exec"), self.names)
        if last and (value := eval(compile(ast.Expression(last), name, "eval"), self.names)) is not None:
            self.names["_"] = value
            self._output.write(f"{_shown(value)}\n")


def _shown(value: object) -> str:
    """Like `repr`, but the records in scope, whose own would fill many screens, are summed up."""
    if isinstance(value, Comparison):
        rows = (f"\n  layers[{index}] {_summary(layer)}" for index, layer in enumerate(value.layers))
        return f"<Comparison: {len(value.layers)} paired, {len(value.unpaired)} unpaired>{''.join(rows)}"
    if isinstance(value, LayerComparison):
        return f"<LayerComparison {_summary(value)}>"
    if isinstance(value, Session):
        return f"<Session of {' and '.join(repr(side.model) for side in value.sides)}>"
    if type(value) in (dict, list, tuple, set):
        return pprint.pformat(value, width=100, compact=True, sort_dicts=False)
    return repr(value)


def _summary(layer: LayerComparison) -> str:
    sides = {"cumulative": layer.cumulative, "isolated": layer.isolated}
    figures = [f"{name} {stats.sqnr_db:.1f} dB" for name, stats in sides.items() if stats and stats.sqnr_db is not None]
    return f"{layer.label}: {', '.join(figures)}"


def _is_computed(holder: object, name: str) -> bool:
    found = getattr_static(holder, name, None)
    return hasattr(type(found), "__get__") and not callable(found)


def _described(error: BaseException) -> str:
    if isinstance(error, RuyiError):
        return f"RuyiError: {error}\n"
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
