"""The calls of `mpi_sys.h` and `mpi_vb.h`."""

from collections.abc import Callable
from ctypes import c_uint32
from dataclasses import dataclass, field

import numpy as np

from ruyi.engine.simulator.errors import DeviceError, ErrorCode, require_parameter
from ruyi.engine.simulator.sdk.link import Link, require_pointers
from ruyi.engine.simulator.sdk.mmz import Block, Mmz, Span
from ruyi.engine.simulator.sdk.structs import PoolConfig, PoolsConfig

Calls = dict[str, Callable[..., int | None]]
"""By the SDK's name. None is success."""

INVALID = 0xFFFFFFFF
_REMAP_CACHED = 2


@dataclass
class _Pool:
    config: PoolConfig
    common: bool
    taken: dict[int, Block] = field(default_factory=dict)
    """By handle."""


class System:
    def __init__(self, link: Link, mmz: Mmz, before_free: Callable[[Block], None]) -> None:
        self._link, self._mmz, self._before_free = link, mmz, before_free
        self._align = 0
        self._config: PoolsConfig | None = None
        self._pools: dict[int, _Pool] = {}
        self._pools_started, self._handles = False, 0

    def calls(self) -> Calls:
        return {
            "HI_MPI_SYS_Init": lambda: None,
            "HI_MPI_SYS_Exit": lambda: None,
            "HI_MPI_SYS_SetConfig": self._set_config,
            "HI_MPI_SYS_GetConfig": lambda config: self._link.write_number(config, self._align),
            "HI_MPI_SYS_MmzAlloc": lambda physical, address, name, zone, size: self._allocate(physical, address, size),
            "HI_MPI_SYS_MmzAlloc_Cached": lambda physical, address, name, zone, size: self._allocate(
                physical, address, size, cached=True
            ),
            "HI_MPI_SYS_MmzFree": self._free,
            "HI_MPI_SYS_MmzFlushCache": self._flush,
            "HI_MPI_SYS_MflushCache": self._flush,
            "HI_MPI_SYS_Mmap": lambda physical, size: self._map(physical, size, cached=False),
            "HI_MPI_SYS_MmapCache": lambda physical, size: self._map(physical, size, cached=True),
            "HI_MPI_SYS_Munmap": self._unmap,
            "HI_MPI_SYS_GetVirMemInfo": self._describe,
            "HI_MPI_VB_SetConfig": self._set_pools,
            "HI_MPI_VB_GetConfig": lambda config: self._link.write(config, bytes(self._config or PoolsConfig())),
            "HI_MPI_VB_Init": self._start_pools,
            "HI_MPI_VB_Exit": self._end_pools,
            "HI_MPI_VB_CreatePool": lambda config: self._add_pool(self._link.load(PoolConfig, config), common=False),
            "HI_MPI_VB_DestroyPool": self._destroy_pool,
            "HI_MPI_VB_MmapPool": self._map_pool,
            "HI_MPI_VB_MunmapPool": self._map_pool,
            "HI_MPI_VB_GetBlock": self._take_block,
            "HI_MPI_VB_ReleaseBlock": self._release_block,
            "HI_MPI_VB_Handle2PhysAddr": lambda handle: self._pools[self._pool_of(handle)].taken[handle].physical,
            "HI_MPI_VB_Handle2PoolId": self._pool_of,
            "HI_MPI_VB_PhysAddr2Handle": self._handle_at,
            "HI_MPI_VB_GetBlockVirAddr": self._block_address,
        }

    def _set_config(self, config: int) -> None:
        self._align = self._link.load(c_uint32, config).value

    def _allocate(self, physical: int, address: int, size: int, *, cached: bool = False) -> None:
        require_pointers(physical=physical, address=address)
        require_parameter(size, "a block cannot have 0 bytes")
        block = self._mmz.allocate(size, cached=cached)
        self._link.write_number(physical, block.physical, 8)
        self._link.write_number(address, block.address, self._link.pointer_bytes)

    def _free(self, physical: int, address: int) -> None:
        block = self._mmz.at_physical(physical)
        if block is None or block.physical != physical or address not in {0, block.address}:
            cause = f"{physical:#x} and its virtual address are not those of a block of MMZ"
            raise DeviceError(ErrorCode.ILLEGAL_PARAM, cause, "Free each block once, as MmzAlloc returned it.")
        self._release(block)

    def _release(self, block: Block) -> None:
        self._before_free(block)
        self._mmz.free(block)

    def _flush(self, physical: int, address: int, size: int) -> None:
        require_pointers(address=address)
        if not physical:  # The SDK's way to flush everything.
            for block in self._mmz.blocks:
                self._mmz.flush(Span(block.physical, block.address, block.size, block))
            return
        span = self._mmz.span("the range", physical, address, size)
        require_parameter(span.address == address, "the physical and the virtual address are of different memory")
        self._mmz.flush(span)

    def _map(self, physical: int, size: int, *, cached: bool) -> int:
        """A block has one address here, so its last mapping decides whether it is cached."""
        span = self._mmz.span("the range", physical, 0, size)
        assert span.block
        whole = Span(span.block.physical, span.block.address, span.block.size, span.block)
        span.block.ddr = np.array(self._mmz.engine_view(whole)) if cached else None
        return span.address

    def _unmap(self, address: int, size: int) -> None:
        self._block_at(address)

    def _describe(self, address: int, info: int) -> None:
        block = self._block_at(address)
        self._link.write_number(info, block.physical + address - block.address, 8)
        self._link.write_number(info + 8, block.ddr is not None)

    def _block_at(self, address: int) -> Block:
        if (block := self._mmz.at_address(address)) is None:
            raise DeviceError(ErrorCode.ILLEGAL_PARAM, "the address is in no block of MMZ")
        return block

    def _set_pools(self, config: int) -> None:
        if self._pools_started:
            raise DeviceError(ErrorCode.BUSY, "the pools are in use", "Call HI_MPI_VB_Exit first.")
        self._config = self._link.load(PoolsConfig, config)

    def _start_pools(self) -> None:
        if self._config is None:
            raise DeviceError(ErrorCode.NOTREADY, "the pools are not configured", "Call HI_MPI_VB_SetConfig first.")
        if not self._pools_started:
            self._pools_started = True
            for config in self._config.pools:
                if config.block_size and config.block_count:
                    self._add_pool(config, common=True)

    def _end_pools(self) -> None:
        for pool in self._pools.values():
            for block in pool.taken.values():
                self._release(block)
        self._pools, self._pools_started = {}, False

    def _add_pool(self, config: PoolConfig, *, common: bool) -> int:
        if not self._pools_started:
            raise DeviceError(ErrorCode.NOTREADY, "the pools have not been started", "Call HI_MPI_VB_Init first.")
        require_parameter(config.block_size and config.block_count, "a pool needs a block size and a count")
        number = max(self._pools, default=-1) + 1
        self._pools[number] = _Pool(config, common)
        return number

    def _pool(self, number: int) -> _Pool:
        if number not in self._pools:
            raise DeviceError(ErrorCode.UNEXIST, f"there is no pool {number}")
        return self._pools[number]

    def _map_pool(self, number: int) -> None:
        self._pool(number)

    def _destroy_pool(self, number: int) -> None:
        if (pool := self._pool(number)).common or pool.taken:
            raise DeviceError(ErrorCode.NOT_PERM, f"pool {number} is a common one, or has blocks that are in use")
        del self._pools[number]

    def _take_block(self, number: int, size: int, zone: int) -> int:
        pools = [pool for pool in self._pools.values() if pool.common] if number == INVALID else [self._pool(number)]
        fitting = [
            pool for pool in pools if size <= pool.config.block_size and len(pool.taken) < pool.config.block_count
        ]
        if not fitting:
            raise DeviceError(ErrorCode.NOBUF, f"no pool has a free block of {size:,} bytes", "Configure more.")
        pool = min(fitting, key=lambda pool: pool.config.block_size)
        self._handles += 1
        pool.taken[self._handles] = self._mmz.allocate(
            pool.config.block_size, cached=pool.config.remap == _REMAP_CACHED
        )
        return self._handles

    def _pool_of(self, handle: int) -> int:
        for number, pool in self._pools.items():
            if handle in pool.taken:
                return number
        raise DeviceError(ErrorCode.ILLEGAL_PARAM, f"{handle:#x} is not the handle of a block that is in use")

    def _release_block(self, handle: int) -> None:
        self._release(self._pools[self._pool_of(handle)].taken.pop(handle))

    def _handle_at(self, physical: int) -> int:
        wanted = self._mmz.at_physical(physical)
        for pool in self._pools.values():
            for handle, block in pool.taken.items():
                if block is wanted:
                    return handle
        raise DeviceError(ErrorCode.ILLEGAL_PARAM, f"{physical:#x} is in no block of a pool")

    def _block_address(self, number: int, physical: int, address: int) -> None:
        require_parameter(self._handle_at(physical) in self._pool(number).taken, f"the block is not of pool {number}")
        self._link.write_number(address, self._mmz.span("the block", physical, 0, 1).address, self._link.pointer_bytes)
