"""The table in which the builtin ops enter themselves as they are imported."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ruyi.engine.ops import in_float
from ruyi.engine.ops.context import Kernel, OpContext

Prepare = Callable[[OpContext], Kernel]
"""Validates a node and derives its constants, once. Raises `OpError`."""


@dataclass(frozen=True)
class Registration:
    prepare: Prepare
    stateful: bool = False
    """The kernel changes `Runtime.state`, itself or through a subgraph."""


REGISTERED: dict[str, Registration] = {}


def op(*names: str, stateful: bool = False) -> Callable[[Prepare], Prepare]:
    """Register a function in `ops/builtin/` as the preparation of these ops."""

    def register(prepare: Prepare) -> Prepare:
        for name in names:
            if name in REGISTERED:
                raise ValueError(f"{name} is registered twice")
            chosen = partial(in_float.prepare_by_profile, prepare) if name in in_float.OPS else prepare
            REGISTERED[name] = Registration(chosen, stateful)
        return prepare

    return register
