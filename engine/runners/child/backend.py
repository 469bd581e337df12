"""What the child is told about a model, and how it answers."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.graph import Array

Forward = Callable[[Sequence[Array]], dict[int, Array]]
"""From inputs to values by tensor index, all in the file's own layout."""


@dataclass(frozen=True)
class Job:
    path: Path
    threads: int
    outputs: tuple[int, ...]
    names: Mapping[int, tuple[str, ...]]
    """Each computed tensor, with the names that the file may have for it."""
    quantized: frozenset[int]
    stateful: bool
    total_bytes: int
    log: Path
    """Takes all that the runtime prints, which is the only reason that an abort gives."""


@dataclass(frozen=True)
class Backend:
    untouched: Callable[[Job], Forward]
    """The model as an application runs it."""
    tapped: Callable[[Job], Forward] | None = None
    """The same, asked for its inner tensors too."""


@dataclass(frozen=True)
class Answer:
    arrays: dict[int, Array] = field(default_factory=dict)
    failure: str = ""


class Server:
    """Each of the two forms of the model is loaded when it is first asked for."""

    def __init__(self, backend: Backend, job: Job) -> None:
        self._backend, self._job = backend, job
        self._loaded: dict[bool, Forward] = {}
        log = os.open(job.log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        for stream in (1, 2):
            os.dup2(log, stream)

    def __call__(self, inputs: Sequence[Array] | None, tapped: bool) -> Answer:
        """Without inputs, it only loads."""
        try:
            if tapped not in self._loaded:
                load = self._backend.tapped if tapped else None
                self._loaded[tapped] = (load or self._backend.untouched)(self._job)
            return Answer() if inputs is None else Answer(self._loaded[tapped](inputs))
        except Exception as error:  # Each runtime has exceptions of its own, which the parent could not unpickle.
            return Answer(failure=str(error).strip() or type(error).__name__)


def from_entry_point(entry: EntryPoint, job: Job) -> Forward:
    """Another package's runner, as docs/runtimes.md describes it."""
    run: Callable[[list[Array]], Mapping[str, Any]] = entry.load()(job.path)
    # A tensor's own name beats another's alias.
    indices = {name: index for index, names in job.names.items() for name in names[1:]}
    indices |= {names[0]: index for index, names in job.names.items()}

    def forward(inputs: Sequence[Array]) -> dict[int, Array]:
        named = run(list(inputs))
        if not isinstance(named, Mapping):
            raise TypeError(f"it returned a {type(named).__name__}, and not a dict of arrays by tensor name")
        return {indices[name]: np.asarray(array) for name, array in named.items() if name in indices}

    return forward
