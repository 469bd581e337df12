"""What the samples show about each layer and each quantized tensor, in memory that does not grow with them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ruyi.engine.analysis.comparison.noise import Noise
from ruyi.engine.analysis.sensitivity.effect import PARTS, Part
from ruyi.engine.analysis.sensitivity.local import Held, LocalError
from ruyi.engine.analysis.sensitivity.unrounded import limits_of
from ruyi.engine.graph import Array, Graph, Quantization, Tensor


@dataclass(eq=False)
class Usage:
    """How the real values that a quantized tensor has to hold sit in its range."""

    index: int
    tensor: Tensor
    layer: int
    """The paired tensor of the layer that it belongs to."""
    low: float = 0.0
    high: float = 0.0
    nonzero: int = 0
    clipped: int = 0
    channel_peaks: Array = field(default_factory=lambda: np.zeros(1))
    sample_peaks: list[float] = field(default_factory=list)
    _kept: list[Array] = field(default_factory=list)

    def add(self, held: Held) -> None:
        seen, channels = held.extent, held.extent.channel_peaks.size
        if not seen.finite:
            return
        self.sample_peaks.append(max(-seen.low, seen.high) + 0.0)
        fits = self.channel_peaks.size in {1, channels}
        self.channel_peaks = np.maximum(self.channel_peaks if fits else self.channel_peaks.max(), seen.channel_peaks)
        self.low, self.high = min(self.low, seen.low), max(self.high, seen.high)
        self.nonzero += seen.nonzero
        self.clipped += seen.outside
        self._kept.append(held.some)

    @cached_property
    def limits(self) -> tuple[float, float]:
        return limits_of(self.tensor)

    @property
    def step(self) -> float:
        return self.tensor.quantization.scale if self.tensor.quantization else 0.0

    @property
    def is_even(self) -> bool:
        """Its codes are evenly spaced."""
        return type(self.tensor.quantization) is Quantization

    @property
    def values(self) -> Array:
        """A random sample of those that are not zero, since zeros after a ReLU say nothing about the range."""
        return (values := self._with_zeros()).compress(values != 0)

    @cached_property
    def sampled(self) -> int:
        """How many `values` there are."""
        return int(np.count_nonzero(self._with_zeros() != 0))

    def _with_zeros(self) -> Array:
        return np.concatenate([np.zeros(0, np.float32), *self._kept])

    @property
    def peak(self) -> float:
        return max(-self.low, self.high)

    @property
    def fill(self) -> float:
        """The range seen over the range stored: above 1 it clips, and far below it wastes codes."""
        low, high = self.limits
        if not self.is_even or (self.tensor.quantization and not self.tensor.quantization.zero_point and low < 0):
            return self.peak / high if high > 0 else math.inf
        return (self.high - self.low) / (high - low) if high > low else math.inf

    @property
    def codes(self) -> float:
        """How many steps the values span."""
        return (self.high - self.low) / self.step if self.step else 0.0

    @property
    def clipped_share(self) -> float:
        return self.clipped / max(self.nonzero, 1)

    @cached_property
    def bulk(self) -> float:
        """The magnitude that 99% of the values stay under."""
        if not self.sampled:
            return 0.0
        # As `np.quantile`, which selects several ranks at once and so takes ten times as long.
        rank, part = divmod(0.99 * (self.sampled - 1), 1)
        first = int(rank) - self.sampled  # From the end, since the zeros come first.
        top = np.sort(np.partition(np.abs(self._with_zeros()), first)[first:])
        return float(top[0] + part * (top[min(1, top.size - 1)] - top[0]))

    @cached_property
    def typical_channel(self) -> float:
        """The median peak of the channels that are ever active."""
        alive = self.channel_peaks[self.channel_peaks > 0]
        return float(np.median(alive)) if alive.size else 0.0


@dataclass(eq=False)
class Survey:
    usages: dict[int, Usage] = field(default_factory=dict)
    samples: int = 0
    _energies: dict[int, Array] = field(default_factory=dict)

    def add(self, graph: Graph, layers: Mapping[int, LocalError]) -> None:
        """One sample. `graph` is the candidate's."""
        self.samples += 1
        vars(self).pop("local", None)
        for tensor, layer in layers.items():
            self._energies[tensor] = layer.energies + self._energies.get(tensor, 0)
            for index, held in layer.held.items():
                if index not in self.usages:
                    self.usages[index] = Usage(index, graph.tensors[index], tensor)
                self.usages[index].add(held)

    @cached_property
    def local(self) -> dict[int, Mapping[Part, Noise]]:
        """By paired tensor of the candidate, in running order."""
        return {
            tensor: {part: Noise(*sums) for part, sums in zip(PARTS, energies[..., None], strict=True)}
            for tensor, energies in self._energies.items()
        }

    def sqnr_db(self, tensor: int, part: Part) -> float:
        return self.local[tensor][part].sqnr_db if tensor in self.local else math.inf
