"""The largest magnitude of each blob that the engine reads or writes, from a run over the samples."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.formats.nnie.inputs import box_rows
from ruyi.engine.graph import Array, Graph, Model, Node
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.calibrate import Calibrator
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.mapper.nnie.placement import Placement, source_names
from ruyi.engine.mapper.nnie.settings import Settings, settings_of
from ruyi.engine.ops.resolver import AllOpsResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.progress import Progress

# Clipping helps logarithmic codes only near zero, where they are about as fine as linear codes of this width.
_LIKE_LINEAR_BITS = 10
_LARGEST_20_12 = 2.0**19
_COARSE_IN_20_12 = 2.0**-4


def measure_peaks(
    model: Model,
    placement: Placement,
    samples: SampleSet,
    options: MapOptions,
    progress: Progress,
    calibrate: Calibrator,
) -> tuple[dict[int, float], list[Problem]]:
    graph, settings = model.graph, settings_of(model)
    for name, override in options.overrides.items():
        override.check_range(name)
    layers = [layer for layer in layers_of(graph).layers if not placement.on_cpu(graph, layer)]
    runnable, fed = _runnable(model, {node for layer in layers for node in layer.nodes}, samples, settings)
    methods = {options.method, *(override.method for override in options.overrides.values())}
    calibration = calibrate(runnable, fed, progress, histograms=not methods <= {"minmax", None})
    peaks = {}
    for tensor in {tensor for layer in layers for tensor in (*layer.inputs, *layer.outputs)}:
        override = _override_of(graph, tensor, options)
        if override.range:
            peaks[tensor] = max(map(abs, override.range))
        elif values := calibration.distributions.get(tensor):
            peaks[tensor] = values.magnitude(override.method or options.method, options.percentile, _LIKE_LINEAR_BITS)
    written = {tensor: peaks[tensor] for layer in layers for tensor in layer.outputs if tensor in peaks}
    return peaks, [*calibration.warnings(runnable), *_fixed_point_warnings(graph, written)]


def _override_of(graph: Graph, tensor: int, options: MapOptions) -> LayerOverride:
    layer = layers_of(graph).of_tensor.get(tensor)
    names = source_names(graph, layer) if layer else [graph.tensors[tensor].name]
    given = [options.overrides[name] for name in reversed(names) if name in options.overrides]
    return next((override for override in given if override.range or override.method), LayerOverride())


def _fixed_point_warnings(graph: Graph, peaks: Mapping[int, float]) -> list[Problem]:
    problems = []
    for tensors, fault in (
        ([t for t, peak in peaks.items() if peak >= _LARGEST_20_12], "more than 20.12 holds"),
        ([t for t, peak in peaks.items() if 0 < peak < _COARSE_IN_20_12], "which 20.12 resolves in under 256 steps"),
    ):
        if tensors:
            node, others = graph.producers[tensors[0]], f" (and {len(tensors) - 1} more)" * (len(tensors) > 1)
            message = f"'{graph.tensors[tensors[0]].name}'{others} reaches {peaks[tensors[0]]:.3g}, {fault}"
            hint = "Check the mean and the scale, or rescale the layer's weights."
            problems.append(Problem("warning", message, hint, None, graph.nodes[node].line, node, "calibration-range"))
    return problems


@dataclass(frozen=True, eq=False)
class _Fed(SampleSet):
    """Samples that also bring the values of tensors that calibration does not compute."""

    feed: Callable[[Stimulus], Sequence[Array]] = field(kw_only=True)
    source: SampleSet = field(kw_only=True)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def read(self, index: int) -> Stimulus:
        stimulus = self.source.read(index)
        with self._lock:  # Feeding runs one interpreter.
            return replace(stimulus, image=None, arrays=tuple(self.feed(stimulus)), stored_as=())


def _runnable(model: Model, wanted: set[int], samples: SampleSet, settings: Settings) -> tuple[Model, SampleSet]:
    """Only what the `wanted` nodes need. Given boxes, and the results of plugins, become inputs."""
    graph = model.graph
    tensors, nodes, boxes = list(graph.tensors), list(graph.nodes), {}
    regions = [index for index, node in enumerate(nodes) if node.op in ROI_OPS]
    if any(sample.name in given for given in settings.boxes for sample in samples.samples):
        for index, given in zip(regions, settings.boxes, strict=False):
            features, old = nodes[index].inputs
            boxes[len(tensors)] = given
            nodes[index] = replace(nodes[index], inputs=(features, len(tensors)))
            tensors.append(replace(tensors[old], name=f"{nodes[index].name}/boxes", data=None))
    outputs = graph.outputs if samples.wiring.links else ()  # State feeds the next sample.
    needed = _needed(nodes, wanted | {graph.producers[tensor] for tensor in outputs if tensor in graph.producers})
    boxed = Graph(tuple(tensors), tuple(needed), (*graph.inputs, *boxes), outputs, graph.name)
    builtin = AllOpsResolver()
    plugins = [node for node in needed if builtin.find(node.op) is None]
    if not boxes and not plugins:
        return model.with_graph(boxed), samples
    _require_plugins(model, plugins, settings)
    supplied = [tensor for node in plugins for tensor in node.outputs]
    before = replace(boxed, nodes=tuple(_needed(needed, {needed.index(node) for node in plugins})))
    interpreter = Interpreter(model.with_graph(before), resolver=settings.resolver)

    def feed(stimulus: Stimulus) -> list[Array]:
        inputs = stimulus.inputs(model)
        inputs += [box_rows(given.get(stimulus.name), tensors[t].shape) for t, given in boxes.items()]
        trace = interpreter.run(*inputs)
        return [*inputs, *(trace[tensor].raw for tensor in supplied)]

    rest = replace(boxed, nodes=tuple(n for n in needed if n not in plugins), inputs=(*boxed.inputs, *supplied))
    return model.with_graph(rest), _Fed(
        samples.samples, samples.preprocessing, samples.models, samples.scheduler, feed=feed, source=samples
    )


def _needed(nodes: Sequence[Node], wanted: Collection[int]) -> list[Node]:
    read: set[int] = set()
    kept = []
    for index in reversed(range(len(nodes))):
        if index in wanted or not nodes[index].outputs or not read.isdisjoint(nodes[index].outputs):
            kept.append(nodes[index])
            read.update(nodes[index].inputs)
    return kept[::-1]


def _require_plugins(model: Model, plugins: Sequence[Node], settings: Settings) -> None:
    hint = "Register a plugin for it, or use a layer that Ruyi runs and end its name with _cpu."
    missing = [
        Problem("error", f"{node.op} layer '{node.name}' has no code", hint, model.path, node.line, cause="no-plugin")
        for node in plugins
        if settings.resolver is None or settings.resolver.find(node.op) is None
    ]
    if missing:
        raise RuyiError.from_problems("the layers after these cannot be calibrated without them", missing, model.path)
