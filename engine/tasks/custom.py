"""A task that the user wrote in Python."""

import math

import numpy as np

from ruyi.engine.detection.script import Script
from ruyi.engine.graph import Array, Graph
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.tasks.measures import CUSTOM
from ruyi.engine.tasks.task import Outputs, Record, Tally, Task

_CONTRACT = (
    "Define agreement(reference, candidate). Each maps an output's name to its real values. "
    "Return a number from 0 to 1, where 1 is the same result, or None if the sample cannot tell."
)


class Custom(Task):
    measure = CUSTOM
    mask_margin = None
    any_length = True

    def __init__(self, graph: Graph, script: Script) -> None:
        super().__init__(graph)
        self.name, self._script = script.path.name, script

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        result = self._script.call("task", "agreement", _CONTRACT, self._named(reference), self._named(candidate))
        if result is None:
            return Record()
        try:
            agreement = float(result)
        except (TypeError, ValueError):
            agreement = math.inf
        if math.isnan(agreement):
            agreement = 0.0
        if not -1e-4 <= agreement <= 1 + 1e-4:
            raise RuyiError(f"agreement returned {str(result)[:60]}", _CONTRACT, self._script.path)
        lost = min(max(1 - agreement, 0), 1)
        return Record((Tally(CUSTOM, lost, 1),), lost)

    def _named(self, outputs: Outputs) -> dict[str, Array]:
        pairs = zip(self.tensors, outputs, strict=True)
        return {tensor.name: np.array(tensor.to_source(array)) for tensor, array in pairs}
