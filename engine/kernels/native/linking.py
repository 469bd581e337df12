"""Joining many plans into one call from Python."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, loop
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.plan import Entry, Form, Plan, Script, scratch, whole_lines
from ruyi.engine.kernels.native.routine import ABSOLUTE, FIRST_OPERAND, SCRATCH, address_of, routine


class Location(NamedTuple):
    """An array, at so many bytes from the address in a row of the linker's table."""

    row: int
    offset: int
    form: Form

    @classmethod
    def of_constant(cls, array: Array) -> "Location":
        """Whoever asks keeps the array alive."""
        return cls(ABSOLUTE, address_of(array), Form(array.shape, array.dtype))


class Block:
    """Arrays that lie one after another in one allocation."""

    def __init__(self, row: int) -> None:
        self.row = row
        self.used = self._most = 0

    def place(self, form: Form) -> Location:
        offset, self.used = self.used, self.used + whole_lines(form.nbytes)
        self._most = max(self._most, self.used)
        return Location(self.row, offset, form)

    def place_beside(self, form: Form, others: Iterable[Location]) -> Location:
        """In the first gap that they leave."""
        self.used = 0
        for other in sorted(others, key=lambda other: other.offset):
            if other.offset - self.used >= form.nbytes:
                break
            self.used = other.offset + whole_lines(other.form.nbytes)
        return self.place(form)

    @property
    def form(self) -> Form:
        """Enough for the most that was ever `used`."""
        return Form((self._most,), np.dtype(np.uint8))


class Linker:
    """Add the plans, `link` them, and before each `run` put an address in each new row. For one thread at a time."""

    def __init__(self) -> None:
        self.plans: list[Plan] = []
        self._operands: list[Sequence[Location]] = []
        self._rows = FIRST_OPERAND

    def new_row(self) -> int:
        self._rows += 1
        return self._rows - 1

    def add(self, plan: Plan, inputs: Sequence[Location], outputs: Sequence[Location]) -> None:
        assert [operand.form for operand in (*inputs, *outputs)] == [*plan.inputs.values(), *plan.outputs]
        self.plans.append(plan)
        self._operands.append([*inputs, *outputs])

    def link(self) -> None:
        """Each plan gets rows of its own, after the others. The script's first call fills them in."""
        entries: list[Entry] = []
        sources: list[tuple[int, int]] = []
        for plan, operands in zip(self.plans, self._operands, strict=True):
            entries += plan.entries(self._rows + len(sources))
            sources += (ABSOLUTE, 0), (SCRATCH, 0), *((row, offset) for row, offset, _ in operands)
        table = np.zeros(self._rows + len(sources), np.int64)
        self.addresses, self._table = table.data, address_of(table)
        self._filling = Plan().add(_fill_rows(table, self._rows, np.array(sources, np.int64), len(sources)))
        self._script = Script([*self._filling.entries(0), *entries], sum(plan.touched_bytes for plan in self.plans))
        self._scratch_bytes = max((plan.scratch_bytes for plan in self.plans), default=0)

    def run(self) -> None:
        self.addresses[SCRATCH] = scratch(self._scratch_bytes)
        self._script(self._table)


@routine
def _fill_rows(table: Memory, first: Value, sources: Memory, count: Value) -> None:
    for index in loop(count):
        table[first + index] = table[sources[index * 2]] + sources[index * 2 + 1]
