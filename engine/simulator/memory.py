"""The board's memory: what the program sees through its cache, and what the engine sees in DDR."""

from numbers import Integral

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.simulator.errors import DeviceError, ErrorCode, require_parameter

_LARGEST = 2**32 - 1


class Memory:
    """A block of `size` bytes. The engine sees writes to cached memory only after `flush`."""

    def __init__(self, size: int, *, cached: bool = True) -> None:
        require_parameter(isinstance(size, Integral) and size > 0, f"a buffer cannot have {size} bytes")
        if size > _LARGEST:
            raise DeviceError(ErrorCode.NOMEM, f"{size:,} bytes are more than the engine addresses")
        self.size = size
        self._ddr = np.zeros(size, np.uint8)
        self._cache = np.zeros(size, np.uint8) if cached else self._ddr

    @property
    def bytes(self) -> Array:
        """The program's view, which it may write to."""
        return self._cache

    @property
    def needs_flush(self) -> bool:
        return self._cache is not self._ddr and not np.array_equal(self._cache, self._ddr)

    def flush(self) -> None:
        self._ddr[:] = self._cache


def engine_view(memory: Memory) -> Array:
    return memory._ddr
