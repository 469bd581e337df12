"""Finding where a loss comes from with no rule: each half of the network is tried alone, then the costlier halves'."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ruyi.engine.analysis.diagnosis import limits
from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.experiments import Experiments
from ruyi.engine.analysis.diagnosis.finding import Remedy
from ruyi.engine.analysis.sensitivity.effect import PARTS

_MOST_EXPERIMENTS = 48
_MOST_OP_TYPES = 4


@dataclass(frozen=True)
class Source:
    layers: tuple[int, ...]
    """In running order."""
    share: float
    """Of the loss, that they cause with all other layers as the reference has them."""
    op: str = ""
    """Set where they are all the layers of one op type, and not a block."""


def locate(case: Case, experiments: Experiments, undone: Remedy) -> list[Source]:
    """Of the loss that is left with `undone`, costliest first: single layers, and blocks where it is spread."""
    left = experiments.measure(undone).loss

    def sources(groups: Sequence[tuple[int, ...]]) -> list[Source]:
        tried = zip(groups, experiments.measure_each([(undone, group) for group in groups]), strict=True)
        return [Source(layers, measured.loss / left) for layers, measured in tried]

    found: list[Source] = []
    waiting = [(-1.0, tuple(layer for layer in experiments.layers if layer not in undone.replaced))]
    # One block's trials are prepared while another's run. Where time is short, it all goes to the costliest.
    splits = _MOST_EXPERIMENTS // 2
    breadth = 2 if case.budget.affords(limits.LOCATED_BY, len(case.examples), *experiments.models) >= splits else 1
    while waiting and splits and not case.is_out_of_time(limits.LOCATED_BY, "locating"):
        blocks = [heapq.heappop(waiting) for _ in range(min(breadth, splits, len(waiting)))]
        splits -= len(blocks)
        tried = iter(sources([half for _, layers in blocks for half in _halves(layers)]))
        for cost, layers in blocks:
            costly = [half for half in islice(tried, len(_halves(layers))) if half.share >= limits.WORTH_SPLITTING]
            if not costly:
                found.append(Source(layers, -cost))
            for half in costly:
                if len(half.layers) == 1:
                    found.append(half)
                else:
                    heapq.heappush(waiting, (-half.share, half.layers))
    found += [Source(layers, -cost) for cost, layers in waiting]
    found.sort(key=lambda one: -one.share)
    if len(found[0].layers) == 1 and found[0].share >= limits.PROMOTING_GAIN:
        return found
    ops = {op: layers for op, layers in _noisiest_ops(case) if not case.is_out_of_time(1, "locating")}
    types = (replace(source, op=op) for op, source in zip(ops, sources(list(ops.values())), strict=True))
    best = max(types, key=lambda one: one.share, default=None)
    return [best, *found] if best and best.share >= limits.MOST_OF_THE_LOSS else found


def _halves(layers: tuple[int, ...]) -> list[tuple[int, ...]]:
    middle = len(layers) // 2
    return [layers[:middle], layers[middle:]] if middle else []


def _noisiest_ops(case: Case) -> list[tuple[str, tuple[int, ...]]]:
    layers: dict[str, list[int]] = defaultdict(list)
    noise: dict[str, float] = defaultdict(float)
    for tensor, parts in case.survey.local.items():
        op = "MatMul/Conv" if case.quantizes_itself(tensor) else case.op_of(tensor)
        layers[op].append(tensor)
        noise[op] += sum(parts[part].ratio for part in PARTS)
    ops = sorted((op for op in layers if op and layers[op][1:]), key=lambda op: -noise[op])
    return [(op, tuple(layers[op])) for op in ops[:_MOST_OP_TYPES]]
