"""Reading a dump whose files are in another number format than the model's tensors.

Inner tensors show how a dump was saved. Outputs alone do not: there the same sign is the application's mistake.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ruyi.engine.formats.dumps.trace import DumpedTrace, Reading
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Graph, Tensor
from ruyi.engine.graph.quantization import are_codes, flip_sign
from ruyi.engine.graph.spans import span_to
from ruyi.engine.runners.runner import InterpreterRunner
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

_AS_STORED = phrase("as the stored integers, though its files hold floats")
_FLIPPED = phrase("with the top bit of its bytes flipped")
_FITTED = phrase("as integers, with fitted scales")

_FEWEST, _AMONG = 3, 8
"""So many of the first inner tensors must show the format."""
_FAR_BETTER = 10
"""Times less error power than the file's own values have."""
_SOUND = 0.01
"""Error power over the signal's variance, in a layer that was given the right input."""

Convert = Callable[[Array], Array]


class _Step(NamedTuple):
    """A dumped tensor against its layer, which was simulated on the tensors before it as they are now read."""

    tensor: int
    convert: Convert | None
    error: float
    error_as_filed: float


def recoded(dump: DumpedTrace, simulation: InterpreterRunner, stimulus: Stimulus | None) -> DumpedTrace:
    """The dump itself, unless it has to be read otherwise."""
    if (stored := _as_stored(dump)) is not None:
        return stored
    return (_flipped(dump, simulation) or _fitted(dump, simulation, stimulus) or dump) if simulation.can_run else dump


def _as_stored(dump: DumpedTrace) -> DumpedTrace | None:
    graph, found, is_shown = dump.graph, [], False
    for index in _computed(dump):
        if (written := dump.written(index)) is not None:
            if not are_codes(written):
                return None
            found.append(index)
            step = float(quantization.scales.max()) if (quantization := graph.tensors[index].quantization) else 0
            is_shown |= index not in graph.outputs and not np.allclose(written, dump[index].values, 0, step)
        elif not found and graph.tensors[index].quantization:
            return None
    if not is_shown:
        return None
    found += [index for index in graph.inputs if (written := dump.written(index)) is not None and are_codes(written)]
    readings = {index: _changed(dump, index, partial(_wrapped, graph.tensors[index]), raw=True) for index in found}
    return _with(dump, readings, _AS_STORED)


def _flipped(dump: DumpedTrace, simulation: InterpreterRunner) -> DumpedTrace | None:
    """onnxruntime, for one, computes an int8 model in uint8."""
    graph = dump.graph
    if sum(_is_byte(graph.tensors[index]) for index in _inner(dump)) < _FEWEST:
        return None

    def nearer(tensor: Tensor, filed: Array, simulated: Array) -> Convert | None:
        is_nearer = _is_byte(tensor) and _power(flip_sign(filed), simulated) < _power(filed, simulated)
        return flip_sign if is_nearer else None

    def walk(start: Mapping[int, Convert]) -> Iterator[_Step]:
        return _walk(dump, simulation, {index: convert(dump.arrays[index]) for index, convert in start.items()}, nearer)

    # Nothing comes before the first tensors, so the layers after them have to tell.
    known = {index for index in dump.arrays if index not in graph.constants}
    first = [*(known & {*graph.inputs}), *(at for at in _computed(dump) if span_to(graph, at, known) is None)]
    starts: list[dict[int, Convert]] = [{}, {index: flip_sign for index in first if _is_byte(graph.tensors[index])}]
    trials = [list(islice(walk(start), _AMONG)) for start in starts]
    start, steps = min(zip(starts, trials, strict=True), key=lambda both: sum(step.error for step in both[1]))
    if _showing(graph, steps) < _FEWEST:
        return None
    converts = start | {step.tensor: step.convert for step in walk(start) if step.convert}
    return _with(dump, {index: _changed(dump, index, convert) for index, convert in converts.items()}, _FLIPPED)


def _fitted(dump: DumpedTrace, simulation: InterpreterRunner, stimulus: Stimulus | None) -> DumpedTrace | None:
    """A board that knows no scales dumps bare integers, here for a float model."""
    graph = dump.graph
    floats = (index for index in _inner(dump) if graph.tensors[index].dtype.kind == "f")
    if sum(_are_bare(dump.arrays[index]) for index in islice(floats, _AMONG)) < _FEWEST:
        return None
    has_sample = stimulus is not None and (stimulus.arrays or stimulus.image is not None)
    given = stimulus.inputs(simulation.model) if stimulus and has_sample else ()
    start, converts = dict[int, Array](), dict[int, Convert]()
    for index, array in zip(graph.inputs, given, strict=False):
        wanted = graph.tensors[index].from_source(array)
        if index not in dump.arrays:
            start[index] = wanted
        elif _are_bare(filed := dump.arrays[index]) and not np.array_equal(filed, wanted):
            # By mean and spread, which no wrong order of its values can move.
            converts[index] = _matching(filed, wanted)
            start[index] = converts[index](filed)
    steps = list(_walk(dump, simulation, start, _line))
    # Whole numbers may be just what the model computes.
    if sum(step.error_as_filed > 1 for step in steps[:_AMONG]) < _FEWEST:
        return None
    inputs = [dump.arrays.get(index) for index in graph.inputs if index not in start]
    is_doubtful = any(filed is not None and _are_bare(filed) for filed in inputs)
    if any(filed is None for filed in inputs) or (is_doubtful and steps[0].error > _SOUND):
        return DumpedTrace(graph, replace(dump.contents, lacks_scales=True))
    converts |= {step.tensor: step.convert for step in steps if step.convert}
    readings = {index: _changed(dump, index, convert) for index, convert in converts.items()}
    return _with(dump, readings, _FITTED, frozenset(converts))


def _walk(
    dump: DumpedTrace,
    simulation: InterpreterRunner,
    start: Mapping[int, Array],
    choose: Callable[[Tensor, Array, Array], Convert | None],
) -> Iterator[_Step]:
    graph, values, known = dump.graph, dict(start), {*dump.arrays, *start}
    for index in _computed(dump):
        if (span := span_to(graph, index, known)) is None:
            continue
        sources = {source: values[source] if source in values else dump.arrays[source] for source in span.sources}
        try:
            simulated, filed = simulation.run_span(span.nodes, sources)[index], dump.arrays[index]
        except RuyiError:  # Misread values may be out of an op's domain.
            continue
        if filed.size and filed.shape == simulated.shape and np.isfinite(simulated).all():
            convert = choose(graph.tensors[index], filed, simulated)
            values[index] = convert(filed) if convert else filed
            spread = float(simulated.var(dtype=np.float64)) or 1.0
            yield _Step(index, convert, _power(values[index], simulated) / spread, _power(filed, simulated) / spread)


def _showing(graph: Graph, steps: Iterable[_Step]) -> int:
    return sum(_FAR_BETTER * step.error < step.error_as_filed for step in steps if step.tensor not in graph.outputs)


def _line(_: Tensor, codes: Array, real: Array) -> Convert | None:
    if codes.dtype.kind != "f" or not are_codes(codes) or np.array_equal(codes, real):
        return None
    # The end codes may have been clamped.
    inside = (codes > codes.min()) & (codes < codes.max())
    usable = inside if np.unique(codes[inside]).size > 1 else np.ones_like(inside)
    x, y = codes[usable].astype(np.float64), real[usable].astype(np.float64)
    gain = float(np.mean((x - x.mean()) * y) / x.var()) if x.var() else 0.0
    if gain <= 0:
        return _matching(codes, real)
    zero_point = round(x.mean() - y.mean() / gain)
    scale = float((x - zero_point) @ y / np.square(x - zero_point).sum())
    return partial(_scaled, scale, -zero_point * scale)


def _matching(codes: Array, real: Array) -> Convert:
    gain = float(real.std(dtype=np.float64) / (codes.std(dtype=np.float64) or 1))
    return partial(_scaled, gain, float(real.mean(dtype=np.float64) - gain * codes.mean(dtype=np.float64)))


def _scaled(gain: float, offset: float, codes: Array) -> Array:
    return (codes.astype(np.float64) * gain + offset).astype(codes.dtype)


def _wrapped(tensor: Tensor, floats: Array) -> Array:
    return floats.astype(np.int64).astype(tensor.dtype)


def _changed(dump: DumpedTrace, index: int, convert: Convert, *, raw: bool = False) -> Reading:
    """`convert` takes the tensor's stored values or, if `raw`, the file's own."""
    reading = dump.contents.readings[index][0]
    load = reading.load if raw else partial(reading.stored, dump.graph.tensors[index])
    return replace(reading, load=partial(_converted, convert, load))


def _converted(convert: Convert, load: Callable[[], Array]) -> Array:
    return convert(load())


def _with(
    dump: DumpedTrace, changed: Mapping[int, Reading], words: str, fitted: frozenset[int] = frozenset()
) -> DumpedTrace:
    readings = {**dump.contents.readings, **{index: [reading] for index, reading in changed.items()}}
    return DumpedTrace(dump.graph, replace(dump.contents, readings=readings, recoding=words, fitted=fitted))


def _computed(dump: DumpedTrace) -> list[int]:
    """In running order."""
    graph = dump.graph
    return [at for node in graph.nodes for at in node.outputs if at in dump.arrays and at not in graph.constants]


def _inner(dump: DumpedTrace) -> list[int]:
    return [index for index in _computed(dump) if index not in dump.graph.outputs]


def _is_byte(tensor: Tensor) -> bool:
    return tensor.quantization is not None and tensor.dtype.kind in "iu" and tensor.dtype.itemsize == 1


def _are_bare(values: Array) -> bool:
    return values.dtype.kind == "f" and are_codes(values) and bool(np.ptp(values))


def _power(one: Array, other: Array) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.square(one.astype(np.float64) - other).mean(), nan=np.inf))
