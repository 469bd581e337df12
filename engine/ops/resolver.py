"""Finding the code for an op."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from ruyi.engine.ops import builtin
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.support.errors import RuyiError

Prepare = Callable[[OpContext], Kernel]
"""Validates a node and derives its constants, once. Raises `OpError`."""


@dataclass(frozen=True)
class Registration:
    prepare: Prepare
    stateful: bool = False
    """The kernel changes `Runtime.state`, itself or through a subgraph."""


_BUILTIN: dict[str, Registration] = {}


def op(*names: str, stateful: bool = False) -> Callable[[Prepare], Prepare]:
    """Register a function in `ops/builtin/` as the preparation of these ops."""

    def register(prepare: Prepare) -> Prepare:
        for name in names:
            if name in _BUILTIN:
                raise ValueError(f"{name} is registered twice")
            _BUILTIN[name] = Registration(prepare, stateful)
        return prepare

    return register


@cache
def _builtin_ops() -> dict[str, Registration]:
    for module in pkgutil.iter_modules(builtin.__path__):
        importlib.import_module(f"{builtin.__name__}.{module.name}")
    return _BUILTIN


class MutableOpResolver:
    """Knows only the ops that are added to it, as firmware does."""

    def __init__(self, *names: str) -> None:
        self._ops: dict[str, Registration] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        if name not in _builtin_ops():
            raise RuyiError(f"Ruyi has no op '{name}'", "Check its spelling, or register your own as a custom op.")
        self._ops[name] = _builtin_ops()[name]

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
