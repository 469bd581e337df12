"""MMZ: blocks of the program's memory that have a physical address, and perhaps a cache before them."""

from dataclasses import dataclass

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.interpreter.arena.planner import aligned
from ruyi.engine.simulator.errors import DeviceError, ErrorCode
from ruyi.engine.simulator.sdk.link import Link

_PAGE = 4096
_FIRST_ADDRESS = 0x8800_0000


@dataclass(eq=False)
class Block:
    physical: int
    address: int
    size: int
    allocation: int
    ddr: Array | None
    """What the engine sees of a cached block. Of any other, it sees what the program does."""
    freed: bool = False


@dataclass(frozen=True)
class Span:
    """Memory that a call names. Without a block it is the program's own, as the vendor's PC samples use."""

    physical: int
    address: int
    size: int
    block: Block | None

    def overlaps(self, other: "Span") -> bool:
        return self.address < other.address + other.size and other.address < self.address + self.size

    @property
    def ddr(self) -> Array | None:
        if self.block is None or self.block.ddr is None:
            return None
        return self.block.ddr[self.address - self.block.address :][: self.size]


class Mmz:
    def __init__(self, link: Link) -> None:
        self._link, self._next = link, _FIRST_ADDRESS
        self.blocks: list[Block] = []

    def allocate(self, size: int, *, cached: bool) -> Block:
        if size >= 2**32 or not (allocation := self._link.allocate(size + _PAGE)):
            raise DeviceError(ErrorCode.NOMEM, f"there is no room for {size:,} bytes")
        ddr = np.zeros(size, np.uint8) if cached else None
        self.blocks.append(Block(self._next, aligned(allocation, _PAGE), size, allocation, ddr))
        # No address is used twice, and a page lies between blocks, so that a stale or overrun one finds nothing.
        self._next += aligned(size, _PAGE) + _PAGE
        return self.blocks[-1]

    def free(self, block: Block) -> None:
        self.blocks.remove(block)
        block.freed = True
        self._link.free(block.allocation)

    def at_physical(self, physical: int) -> Block | None:
        return next((block for block in self.blocks if 0 <= physical - block.physical < block.size), None)

    def at_address(self, address: int) -> Block | None:
        return next((block for block in self.blocks if 0 <= address - block.address < block.size), None)

    def span(self, what: str, physical: int, address: int, size: int) -> Span:
        """`address` may be 0: the engine uses only the physical one."""
        if not physical:
            raise DeviceError(ErrorCode.NULL_PTR, f"{what} has no physical address", "Set its u64PhyAddr.")
        if (block := self.at_physical(physical)) is None:
            if self.at_address(physical):
                cause = f"{what} has a virtual address as its physical one"
                raise DeviceError(ErrorCode.BADADDR, cause, "Give the u64PhyAddr that MmzAlloc returned.")
            if physical == address:
                return Span(physical, address, size, None)
            cause = f"the physical address of {what}, {physical:#x}, is in no block of MMZ"
            raise DeviceError(ErrorCode.BADADDR, cause, "Check that it has been allocated, and not freed.")
        offset = physical - block.physical
        if offset + size > block.size:
            cause = f"{what} takes {size:,} bytes, but its block of MMZ has {block.size - offset:,} from its address on"
            raise DeviceError(ErrorCode.ILLEGAL_PARAM, cause, "Allocate more: a blob takes its stride times its rows.")
        return Span(physical, block.address + offset, size, block)

    def program_view(self, span: Span) -> Array:
        return np.frombuffer(self._link.read(span.address, span.size), np.uint8)

    def engine_view(self, span: Span) -> Array:
        return self.program_view(span) if span.ddr is None else span.ddr

    def unflushed_bytes(self, span: Span) -> int:
        return 0 if span.ddr is None else int(np.count_nonzero(span.ddr != self.program_view(span)))

    def flush(self, span: Span) -> None:
        if (ddr := span.ddr) is not None:
            ddr[:] = self.program_view(span)

    def deliver(self, span: Span, data: Array) -> None:
        """What the engine has written."""
        self._link.write(span.address, data.tobytes())
        if (ddr := span.ddr) is not None:
            ddr[:] = data
