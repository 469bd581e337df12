"""One block of memory in which tensors live at their planned offsets."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ruyi.engine.graph import Array, Model, Shape, format_shape
from ruyi.engine.interpreter.arena.estimate import estimate_arena
from ruyi.engine.interpreter.arena.plan import plan_problems, tflm_plan
from ruyi.engine.support.errors import Problem, RuyiError


class Arena:
    """Holds the head. The tail's records are Python objects here, so its size only draws a warning."""

    def __init__(self, model: Model, size: int) -> None:
        plan = tflm_plan(model)
        estimate = estimate_arena(model, plan)
        self.problems = plan_problems(model, plan)
        if size < estimate.needed:
            verdict = "is too small" if size < plan.head else "may be too small on a device"
            cause = (
                f"an arena of {size:,} bytes {verdict}: the tensors need {plan.head:,} bytes, "
                f"and TFLite Micro needs an estimated {estimate.needed:,} in all"
            )
            hint = f"Give it {estimate.needed:,} bytes, or see `ruyi profile` for a smaller plan."
            problem = Problem("error" if size < plan.head else "warning", cause, hint, model.path, cause="arena-size")
            if size < plan.head:
                raise RuyiError(cause, hint, model.path, problems=[problem])
            self.problems.append(problem)
        try:
            memory = np.zeros(plan.head, np.uint8)
        except MemoryError:
            cause = f"there is not enough memory for its arena of {plan.head:,} bytes"
            raise RuyiError(cause, "Run it without an arena.", model.path) from None
        self.graphs = [ArenaTensors(model, number, memory, plan.tensor_offsets) for number in range(len(model.graphs))]


class ArenaTensors(Mapping[int, Array]):
    """One graph's tensors. Reading gives a copy of whatever is at the tensor's place now."""

    def __init__(self, model: Model, number: int, memory: Array, offsets: Mapping[tuple[int, int], int]) -> None:
        self._model = model
        self._tensors = model.graphs[number].tensors
        self._memory = memory
        self._offsets = {tensor: offset for (graph, tensor), offset in offsets.items() if graph == number}
        self._shapes: dict[int, Shape] = {}
        self._handles: dict[int, Array] = {}

    def write(self, indices: Sequence[int], arrays: Sequence[Array]) -> None:
        for index, array in zip(indices, arrays, strict=True):
            self._write(index, array)

    def _write(self, index: int, array: Array) -> None:
        tensor = self._tensors[index]
        if tensor.storage == "RESOURCE":
            self._handles[index] = array
            return
        if array.nbytes > (tensor.nbytes if index in self._offsets else 0):
            cause = (
                f"tensor '{tensor.name}' turns out {format_shape(array.shape)}, but is planned as {tensor.describe()}"
            )
            hint = "An arena needs every shape in the file: convert the model with fixed shapes, or run it without one."
            raise RuyiError(cause, hint, self._model.path)
        self._shapes[index] = array.shape
        self._place(index)[...] = array

    def _place(self, index: int) -> Array:
        return np.ndarray(self._shapes[index], self._tensors[index].dtype, self._memory, self._offsets.get(index, 0))

    def __getitem__(self, index: int) -> Array:
        return self._handles[index] if index in self._handles else self._place(index).copy()

    def __iter__(self) -> Iterator[int]:
        return iter((*self._shapes, *self._handles))

    def __len__(self) -> int:
        return len(self._shapes) + len(self._handles)
