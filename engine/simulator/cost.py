"""Estimates of what a net costs on an NNIE chip, from the figures in its target file.

A layer's arithmetic and its memory traffic overlap, so it takes the longer of the two. The vendor's tiling and weight
packing are not public and are not modelled. CPU layers are listed but not timed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.cost import layer_cost, node_macs
from ruyi.engine.graph.layers import Layer
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.nnie.placement import nodes_of
from ruyi.engine.mapper.nnie.segment import NNIE, Cut
from ruyi.engine.mapper.target import Target, load_target, target_names
from ruyi.engine.simulator.schedule import Schedule
from ruyi.engine.support.errors import RuyiError


class Lanes(NamedTuple):
    input_channels: int
    output_channels: int
    columns: int


@dataclass(frozen=True)
class Chip:
    name: str
    cores: int
    lanes: Lanes
    cycles_per_second: float
    bytes_per_second: float
    """Sustained, for all cores together."""

    @classmethod
    def of(cls, target: Target) -> "Chip":
        if target.family != NNIE:
            raise RuyiError(f"{target.name} is not an NNIE chip", f"Choose one of {', '.join(chip_names())}.")
        figures = target.settings["cost"]
        rate = figures["ddr_gb_per_second"] * 1e9 * figures["ddr_share"]
        return cls(target.name, target.settings["cores"], Lanes(*figures["lanes"]), figures["clock_mhz"] * 1e6, rate)

    @property
    def macs_per_cycle(self) -> int:
        return math.prod(self.lanes)


@dataclass(frozen=True)
class Estimate:
    """Of a layer, a segment or a whole net: one frame on one core."""

    name: str
    device: str
    """nnie or cpu. On the CPU only the MACs are counted."""
    chip: Chip
    macs: int = 0
    cycles: int = 0
    ddr_bytes: int = 0
    memory_cycles: int = 0
    """Those of `cycles` that pass in layers which wait for memory."""
    parts: tuple["Estimate", ...] = ()
    """A net's segments, or a segment's layers."""
    index: int = 0
    """A layer's among the graph's layers, or a segment's among the net's."""

    @property
    def milliseconds(self) -> float:
        return 1000 * self.cycles / self.chip.cycles_per_second

    @property
    def utilisation(self) -> float | None:
        """The share of the multipliers' time that is of use."""
        return self.macs / (self.cycles * self.chip.macs_per_cycle) if self.cycles else None

    @property
    def bound(self) -> str | None:
        """compute or memory: what most of its time is spent waiting for."""
        if not self.cycles:
            return None
        return "memory" if 2 * self.memory_cycles > self.cycles else "compute"

    @property
    def frames_per_second(self) -> float | None:
        """Of the whole chip: each core takes its own frames, and they share the memory."""
        if not self.cycles:
            return None
        by_cores = self.chip.cores * self.chip.cycles_per_second / self.cycles
        return min(by_cores, self.chip.bytes_per_second / max(self.ddr_bytes, 1))

    @cached_property
    def layers(self) -> tuple["Estimate", ...]:
        """In running order."""
        return tuple(layer for part in self.parts for layer in part.layers) if self.parts else (self,)


def chip_names() -> list[str]:
    return [name for name in target_names() if load_target(name).family == NNIE]


def estimate_cost(model: Model, target: Target, options: MapOptions | None = None) -> Estimate:
    """`options` count only for a model that is not mapped yet."""
    chip = Chip.of(target)
    return scheduled_cost(Schedule.of(model, target, options), model.name, chip)


def scheduled_cost(schedule: Schedule, name: str, chip: Chip) -> Estimate:
    segments = [
        _total(
            f"segment {number}", part.device, chip, [_layer(schedule, part, one, chip) for one in part.layers], number
        )
        for number, part in enumerate(schedule.cuts)
    ]
    return _total(name, NNIE, chip, segments)


def _total(name: str, device: str, chip: Chip, parts: Sequence[Estimate], index: int = 0) -> Estimate:
    counted = [part for part in parts if part.device == device]
    sums = (sum(getattr(part, key) for part in counted) for key in ("macs", "cycles", "ddr_bytes", "memory_cycles"))
    macs, cycles, traffic, waiting = sums
    return Estimate(name, device, chip, macs, cycles, traffic, waiting, tuple(parts), index)


def _layer(schedule: Schedule, segment: Cut, layer: Layer, chip: Chip) -> Estimate:
    graph, figures = schedule.graph, schedule.target.settings["cost"]
    cost = layer_cost(graph, layer)
    if segment.device != NNIE or schedule.is_free(layer):
        return Estimate(layer.name, segment.device, chip, cost.macs, index=layer.index)
    width, main = schedule.bits[layer.index] // 8, graph.nodes[layer.node]
    passes = [_passes(graph, node, chip) for node in nodes_of(graph, layer) if node_macs(graph, node)]
    if passes:
        computing, starts = width * sum(cycles for cycles, _ in passes), sum(count for _, count in passes)
    else:
        slow = not {layer.op, main.source_op}.isdisjoint(figures["slow_ops"])
        values = max(sum(graph.tensors[tensor].size for tensor in side) for side in (layer.inputs, layer.outputs))
        computing, starts = math.ceil(values / figures["slow_values_per_cycle" if slow else "values_per_cycle"]), 1
        if main.op in ROI_OPS:
            computing += math.prod(graph.tensors[main.outputs[0]].shape[:-1]) * figures["roi_bin_cycles"]
    traffic = cost.parameters * width + sum(map(schedule.blob_bytes, (*layer.inputs, *layer.outputs)))
    moving = math.ceil(traffic * chip.cycles_per_second / chip.bytes_per_second)
    cycles = max(computing, moving) + starts * figures["layer_cycles"]
    return Estimate(
        layer.name, NNIE, chip, cost.macs, cycles, traffic, cycles * (moving > computing), index=layer.index
    )


def _passes(graph: Graph, node: Node, chip: Chip) -> tuple[int, int]:
    """The cycles and the hardware layers of a node that multiplies. Lanes that a size does not fill are idle."""
    result, weights = graph.tensors[node.outputs[0]].shape, graph.tensors[node.inputs[1]].shape
    macs, groups, columns = node_macs(graph, node), 1, math.prod(result[:-1])
    if node.op in {"CONV_2D", "DEPTHWISE_CONV_2D"} and len(result) == len(weights) == 4:
        depth = weights[3] if node.op == "CONV_2D" else 1
        groups, columns = max(graph.tensors[node.inputs[0]].shape[-1] // depth, 1), result[2]
        # Only Caffe's grouped Convolution is expanded. The chip's own depthwise layer fills the output lanes.
        if node.op == "DEPTHWISE_CONV_2D" and node.source_op != "Convolution":
            groups = 1
    elif node.op == "TRANSPOSE_CONV" and len(result) == len(weights) == 4:
        depth, columns = weights[3], result[2]
    elif node.op in {"FULLY_CONNECTED", "BATCH_MATMUL"}:
        depth = macs // math.prod(result)
    else:
        depth, columns = weights[-1], 1
    sizes = (depth, max(result[-1] // groups, 1), columns)
    busy = math.prod(size / math.ceil(size / lanes) for size, lanes in zip(sizes, chip.lanes, strict=True))
    return math.ceil(macs / busy), groups
