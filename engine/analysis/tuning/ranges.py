"""Choosing ranges: first one rule for the whole model, and then another range for the tensors that cost most."""

from collections.abc import Sequence
from dataclasses import replace

from ruyi.engine.analysis.tuning.judge import runner_for
from ruyi.engine.analysis.tuning.probe import affordable_samples, probe, rounding
from ruyi.engine.analysis.tuning.sites import Costs
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Model
from ruyi.engine.mapper.calibrate import Calibration
from ruyi.engine.mapper.distribution import Distribution, Range
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.tflite import Plan
from ruyi.engine.mapper.tflite.codes import activation_quantization
from ruyi.engine.mapper.tflite.integer_ops import fixed_scale
from ruyi.engine.mapper.useful import useful_range
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress
from ruyi.engine.tasks import Task

_PERCENTILES = (99.999, 99.99, 99.9)
_MOST_REFINED = 10
_WORTH_REFINING = 0.03
"""Of the whole cost."""
_CLEARLY_LESS = 0.8
_EFFORT = 0.3
_FEWEST_SAMPLES = 48


def range_options(options: MapOptions) -> list[tuple[MapOptions, str]]:
    """The project's own method first. Each leaves out what the next activation discards."""
    own = replace(options, useful_ranges=True)
    return [
        (own, phrase("{0} ranges", own.method)),
        *([(replace(own, method="mse"), phrase("{0} ranges", "mse"))] if own.method != "mse" else ()),
        *(
            (replace(own, method="percentile", percentile=p), phrase("ranges that hold {0:g}%", p))
            for p in _PERCENTILES[:2]
        ),
    ]


def can_refine(model: Model) -> bool:
    """On few samples, the range that seems best for one tensor is only the luckiest."""
    return affordable_samples(model, _MOST_REFINED * len(_PERCENTILES), _EFFORT) >= _FEWEST_SAMPLES


def refined_ranges(
    model: Model,
    plan: Plan,
    calibration: Calibration,
    task: Task,
    costs: Costs,
    stimuli: Sequence[Stimulus],
    progress: Progress,
) -> tuple[Plan, int]:
    """With how many tensors got another range."""
    graph, least = model.graph, _WORTH_REFINING * sum(costs.of_site.values())

    def is_free(tensor: int) -> bool:
        node = graph.nodes[graph.producers[tensor]] if tensor in graph.producers else None
        integer = node is not None and plan.written_in(graph, tensor) == "int8"
        fixed = (
            node is not None and integer and (fixed_scale(node, "int8", plan.target) or node.op == "AVERAGE_POOL_2D")
        )
        return not fixed and not plan.tensors[tensor].pinned

    costly = sorted(
        (site for site, cost in costs.of_site.items() if cost > least), key=lambda site: -costs.of_site[site]
    )
    options = {
        site: _ranges_to_try(model, site, plan.tensors[site].range, calibration.distributions[site])
        for site in list(filter(is_free, costly))[:_MOST_REFINED]
    }
    tried = [(site, limits) for site, ranges in options.items() if len(ranges) > 1 for limits in ranges]
    forms = (plan.grid.fitted(activation_quantization(limits, "int8"), "int8") for _, limits in tried)
    changes = [{site: rounding(form)} for (site, _), form in zip(tried, forms, strict=True)]
    losses = probe(runner_for(model), task, changes, stimuli, phrase("Searching ranges"), progress, _EFFORT)
    found, count = dict(zip(tried, losses, strict=True)), 0
    for site in dict(tried):
        limits = min(options[site], key=lambda limits: found[site, limits])
        if found[site, limits] < _CLEARLY_LESS * found[site, options[site][0]]:
            plan, count = plan.with_tensor(site, replace(plan.tensors[site], range=limits)), count + 1
    return plan, count


def _ranges_to_try(model: Model, tensor: int, current: Range, values: Distribution) -> list[Range]:
    """The current one first. Those that differ by less than a tenth count as one."""
    ranges = [current]
    for limits in (values.range(), values.range("mse"), *(values.range("percentile", p) for p in _PERCENTILES)):
        low, high = useful_range(model.graph, tensor, limits)
        if all(abs(low - other[0]) + abs(high - other[1]) > (high - low) / 10 for other in ranges):
            ranges.append((low, high))
    return ranges
