"""A plugin that is a Python file, loaded here or in a process of its own."""

import inspect
import sys
import traceback
import types
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ruyi.engine.graph import Array
from ruyi.engine.simulator.errors import PluginFailure
from ruyi.engine.simulator.plugin_process import Host
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text


class _FailureAtLine(PluginFailure):
    """A traceback cannot cross to another process, but its line can."""

    line: int | None = None


def line_in(path: Path | None, error: BaseException | None) -> int | None:
    """Where in this file the error arose."""
    if isinstance(error, _FailureAtLine):
        return error.line
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return error.lineno
    frames = traceback.extract_tb(error.__traceback__) if error else ()
    return next((frame.lineno for frame in reversed(frames) if frame.filename == str(path)), None)


def python_function(key: str, path: Path) -> Callable[..., Any]:
    """The file is read afresh each time, so that an edit takes effect when the project is opened again."""
    text, module = read_text(path, own=True), types.ModuleType(f"ruyi_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look for their module.
    sys.path.insert(0, folder := str(path.resolve().parent))
    try:
        exec(compile(text, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        cause = f"the plugin for '{key}' cannot be loaded: {type(error).__name__}: {error}"
        raise RuyiError(cause, "Correct the plugin.", path, line_in(path, error)) from error
    finally:
        sys.path.remove(folder)
    for name in (key, "compute"):
        if callable(function := vars(module).get(name)):
            return function  # type: ignore[no-any-return]
    raise RuyiError(f"it has no function for '{key}'", "Define compute(*inputs), which returns the outputs.", path)


def hosted_function(key: str, path: Path) -> Callable[..., Any]:
    """The same, but one that crashes or never returns is only an error."""
    host = Host(partial(_load_in_child, key, path), path)

    def compute(*inputs: Array | None, attrs: dict[str, Any], options: bytes) -> Any:
        return host(inputs, {"attrs": attrs, "options": options})

    return compute


def _load_in_child(key: str, path: Path) -> Callable[..., Any]:
    function = python_function(key, path)
    try:
        wanted = set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # NumPy's own functions have no signature.
        wanted = set()

    def call(inputs: tuple[Array | None, ...], offered: dict[str, Any]) -> Any:
        try:
            return function(*inputs, **{name: value for name, value in offered.items() if name in wanted})
        except (Exception, SystemExit) as error:
            exits = isinstance(error, SystemExit)
            failure = _FailureAtLine(
                "it called exit()" if exits else f"its function raised {type(error).__name__}: {error}"
            )
            failure.line = line_in(path, error)
            raise failure from None

    return call
