"""Joining many plans into one call from Python."""

from bisect import insort
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.kernels.native.flow import Memory, loop
from ruyi.engine.kernels.native.lanes import Value
from ruyi.engine.kernels.native.plan import Entry, Form, Plan, Script, allocate, scratch, whole_lines
from ruyi.engine.kernels.native.routine import ABSOLUTE, FIRST_OPERAND, SCRATCH, Address, address_of, routine

_OWN_ADDRESS = FIRST_OPERAND
"""The row in which a table says where it is."""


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
    """Arrays in one allocation."""

    def __init__(self, row: int) -> None:
        self.row = row
        self.used = self._most = 0
        self._live: list[tuple[int, int, float]] = []
        """Sorted: the start, the stop and the last step of each array that will give up its memory."""

    def place(self, form: Form) -> Location:
        """After those before it."""
        offset, self.used = self.used, self.used + whole_lines(form.nbytes)
        self._most = max(self._most, self.used)
        return Location(self.row, offset, form)

    def place_during(self, form: Form, first: int, last: float) -> Location:
        """In the first gap that is free during these steps. Arrays must come in the order of their first steps."""
        live = self._live = [stretch for stretch in self._live if stretch[2] >= first]
        offset, size = 0, whole_lines(form.nbytes)
        for start, stop, _ in live:
            if start - offset >= size:
                break
            offset = stop
        insort(live, (offset, offset + size, last))
        self._most = max(self._most, offset + size)
        return Location(self.row, offset, form)

    @property
    def form(self) -> Form:
        """Enough for all that was ever placed."""
        return Form((self._most,), np.dtype(np.uint8))


class Linker:
    """Add the plans and `link` them. Then any number of threads may `run` it."""

    def __init__(self) -> None:
        self.plans: list[Plan] = []
        self._sources: list[int] = []
        """A row and an offset for each of the plans' own rows."""
        self._starts: list[int] = []
        self._rows = _OWN_ADDRESS + 1

    def new_row(self) -> int:
        self._rows += 1
        return self._rows - 1

    def add(self, plan: Plan, inputs: Sequence[Location], outputs: Sequence[Location]) -> None:
        operands = [*inputs, *outputs]
        assert [form for _, _, form in operands] == [*plan.inputs.values(), *plan.outputs]
        self.plans.append(plan)
        self._starts.append(len(self._sources) // 2)
        self._sources += ABSOLUTE, 0, SCRATCH, 0
        for row, offset, _ in operands:
            self._sources += row, offset

    def link(self) -> None:
        """Each plan gets rows of its own, after the others. The script's first call fills them in."""
        count, table = len(self._sources) // 2, Address(_OWN_ADDRESS, np.dtype(np.int64))
        self._table_size = self._rows + count
        self._filling = Plan().add(_fill_rows(table, self._rows, np.array(self._sources, np.int64), count))
        entries: list[Entry] = []
        for plan, start in zip(self.plans, self._starts, strict=True):
            entries += plan.entries(self._rows + start)
        self._sources, self._starts = [], []
        self._script = Script([*self._filling.entries(0), *entries], sum(plan.touched_bytes for plan in self.plans))
        self._scratch_bytes = max((plan.scratch_bytes for plan in self.plans), default=0)

    def run(self, addresses: Mapping[int, int], blocks: Sequence[Block]) -> list[Array]:
        """Each new row has an address, or is a block's. Gives the blocks' memory."""
        rows, memory = self.new_table(), []
        for row, address in addresses.items():
            rows[row] = address
        for block in blocks:
            array, rows[block.row] = allocate(block.form)
            memory.append(array)
        self.run_with(rows)
        return memory

    def run_each(self, count: int, places: Mapping[int, tuple[int, int]]) -> None:
        """So many times in one call. Each new row has its first address, and the bytes from there to the next."""
        tables, steps = np.zeros((count, self._table_size), np.int64), np.arange(count)[:, None]
        own = {SCRATCH: (scratch(self._scratch_bytes), 0), _OWN_ADDRESS: (address_of(tables), tables.strides[0])}
        own |= places
        firsts, strides = np.array(list(own.values())).T
        tables[:, list(own)] = firsts + steps * strides
        self._script.with_each(tables)

    def new_table(self) -> "memoryview[int]":
        """For a caller that fills in the new rows itself, run after run."""
        table = np.zeros(self._table_size, np.int64)
        table[_OWN_ADDRESS] = address_of(table)
        return table.data

    def run_with(self, table: "memoryview[int]") -> None:
        table[SCRATCH] = scratch(self._scratch_bytes)
        self._script(table[_OWN_ADDRESS])


@routine
def _fill_rows(table: Memory, first: Value, sources: Memory, count: Value) -> None:
    for index in loop(count):
        table[first + index] = table[sources[index * 2]] + sources[index * 2 + 1]
