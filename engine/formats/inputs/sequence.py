"""Samples that follow one another in time, and the state that a model has when it reaches each."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from ruyi.engine.formats.inputs.preprocessing import Preprocessing
from ruyi.engine.formats.inputs.stimulus import State, Step, Stimulus
from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Interpreter

_STEPS_BETWEEN_MARKS = 32
_MOST_RECENT = 64


@dataclass
class _Reached:
    """The states of one runner: every so many for going back, and the latest for going on."""

    preprocessing: Preprocessing
    marks: dict[int, State] = field(default_factory=dict)
    recent: OrderedDict[int, State] = field(default_factory=OrderedDict)

    def get(self, position: int) -> State | None:
        return self.recent.get(position) or self.marks.get(position)

    def put(self, position: int, state: State) -> None:
        self.recent[position] = state
        if position % _STEPS_BETWEEN_MARKS == 0:
            self.marks[position] = state
        if len(self.recent) > _MOST_RECENT:
            self.recent.popitem(last=False)


class Timeline:
    """A result never depends on what was looked at before: a state is always that of running from the start."""

    def __init__(self, read: Callable[[int], Stimulus], starts: Sequence[int], model: Model) -> None:
        """`starts` gives, for each position, that at which its sequence begins. `model` is the reference."""
        self._read, self.starts, self._model = read, starts, model
        self._reached = WeakKeyDictionary[object, _Reached]()
        self._own: Interpreter | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Timeline, (self._read, self.starts, self._model)

    def state_before(self, stimulus: Stimulus, runner: object, step: Step) -> State:
        reached = self._reached.get(runner)
        if reached is None or reached.preprocessing is not stimulus.preprocessing:
            reached = self._reached[runner] = _Reached(stimulus.preprocessing)
        start, stop = self.starts[stimulus.position], stimulus.position
        known = next((position for position in range(stop, start, -1) if reached.get(position)), start)
        state = (reached.get(known) if known > start else None) or State()
        for position in range(known, stop):
            state = step(replace(self._read(position), preprocessing=stimulus.preprocessing), state)
            reached.put(position + 1, state)
        return state

    def reference_state(self, stimulus: Stimulus) -> State:
        with self._lock:
            self._own = self._own or Interpreter(self._model)
            return stimulus.state_in(self._own)
