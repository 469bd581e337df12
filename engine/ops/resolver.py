"""Finding the code for an op."""

import difflib
import importlib
import pkgutil
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from ruyi.engine.ops import builtin
from ruyi.engine.ops.custom import prepare_custom
from ruyi.engine.ops.registry import REGISTERED, Registration
from ruyi.engine.support.errors import RuyiError


@cache
def _builtin_ops() -> dict[str, Registration]:
    for module in pkgutil.iter_modules(builtin.__path__):
        importlib.import_module(f"{builtin.__name__}.{module.name}")
    return REGISTERED


class MutableOpResolver:
    """Knows only the ops that are added to it, as firmware does."""

    def __init__(self, *names: str) -> None:
        self._ops: dict[str, Registration] = {}
        for name in names:
            self.add(name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """On a cluster's worker, builtin ops must be its own registrations, or they would miss their tuned kernels."""
        own = _builtin_ops()
        self.__dict__.update(state)
        self._ops = {name: entry or own[name] for name, entry in state["_ops"].items()}

    def __getstate__(self) -> dict[str, Any]:
        custom = {name: None if entry is REGISTERED.get(name) else entry for name, entry in self._ops.items()}
        return {**self.__dict__, "_ops": custom}

    def add(self, name: str) -> None:
        if name not in _builtin_ops():
            close = difflib.get_close_matches(name.upper(), list(_builtin_ops()), n=1)
            hint = f"Did you mean {close[0]}? Your own op needs add_custom()." if close else "Use add_custom() for it."
            raise RuyiError(f"Ruyi has no op '{name}'", hint)
        self._ops[name] = _builtin_ops()[name]

    def add_custom(self, name: str, function: Callable[..., Any]) -> None:
        """Run `function` for each node of this op, which may be one that Ruyi has too.

        It takes one array for each input, as stored and in the source's layout, and returns an array or a tuple of
        them. If it has a parameter `attrs` it gets the node's attributes; if `options`, its custom options as bytes.
        """
        if not callable(function):
            raise RuyiError(f"the code for op '{name}' is not a function", "Give the function itself, not its result.")
        self.register(name, Registration(partial(prepare_custom, function)))

    def register(self, name: str, registration: Registration) -> None:
        self._ops[name] = registration

    def find(self, name: str) -> Registration | None:
        return self._ops.get(name)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._ops))


class AllOpsResolver(MutableOpResolver):
    """Knows every op that Ruyi runs."""

    def __init__(self) -> None:
        super().__init__(*_builtin_ops())
