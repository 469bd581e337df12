"""Reading a dump whose files are in another number format than the model's tensors.

Inner tensors show how a dump was saved. Outputs alone do not: there the same sign is the application's mistake.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ruyi.engine.formats.dumps.trace import DumpedTrace, Reading
from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.quantization import are_codes
from ruyi.engine.graph.spans import Span, dequantized_from, span_to
from ruyi.engine.runners.runner import InterpreterRunner
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

_FEWEST, _PROBES = 2, 8
"""Where the files' types do not show a format, it must fit so many of some inner tensors."""
_FAR_BETTER = 10
"""Times less error power."""
_SOUND = 0.1
"""Error power over the signal's variance. A misread layer has far more."""
_SAMPLES_SAY = 0.1
"""Beside a layer's, in how to read the input: the board may have been given another one."""

Convert = Callable[[Array], Array]
"""From what a file holds to its tensor's stored values."""
Format = Callable[[Tensor], int | None]
"""What has to be added to a file's integers to give this quantized tensor's."""


def _as_filed(_: Tensor) -> None:
    return None


def _flipped(tensor: Tensor) -> int | None:
    """onnxruntime, for one, computes an int8 model in uint8."""
    return {"int8": -128, "uint8": 128, "int16": -(2**15)}.get(tensor.dtype.name)


def _centred(tensor: Tensor) -> int | None:
    return tensor.quantization.zero_point if tensor.quantization else None


_FORMATS: dict[str, Format] = {
    phrase("as the stored integers, though its files hold floats"): lambda _: 0,
    phrase("with the top bit of its bytes flipped"): _flipped,
    phrase("as the stored integers less their zero points"): _centred,
}
_FITTED = phrase("as integers, with fitted scales")


@dataclass(frozen=True, eq=False)
class _Shift:
    codes: Tensor
    by: int
    dequantizes: bool

    def __call__(self, filed: Array) -> Array:
        stored = self.numbers(filed).astype(self.codes.dtype)
        return self.codes.to_real(stored) if self.dequantizes else stored

    def numbers(self, filed: Array) -> Array:
        return filed.astype(np.int64) + self.by


class _Step(NamedTuple):
    """A dumped tensor against its layer, which was simulated on the tensors before it as they are now read."""

    tensor: int
    convert: Convert | None
    error: float
    """At most 1."""


def recoded(dump: DumpedTrace, simulation: InterpreterRunner, sample: Stimulus | None) -> DumpedTrace:
    """The dump itself, unless it has to be read otherwise."""
    if not simulation.can_run:
        return dump
    recoding = _Recoding(dump, simulation, sample)
    return recoding.in_a_known_format() or recoding.with_fitted_scales() or dump


@dataclass(frozen=True, eq=False)
class _Recoding:
    dump: DumpedTrace
    simulation: InterpreterRunner
    sample: Stimulus | None

    @cached_property
    def probes(self) -> list[int]:
        inner = [index for index in self._computed if index not in self.dump.graph.outputs]
        return [inner[at] for at in np.linspace(0, len(inner) - 1, min(len(inner), _PROBES)).astype(int)]

    def in_a_known_format(self) -> DumpedTrace | None:
        # On a faulty board no format makes the layers right, so the files' own types count first.
        forms = _FORMATS if any(map(self._is_foreign, self.probes)) else self._formats_that_fit()
        if not (found := {words: self._read_as(form) for words, form in forms.items()}):
            return None
        words = min(found, key=lambda one: sum(step.error for step in found[one]))
        converts = {step.tensor: step.convert for step in found[words] if step.convert}
        changes = (not np.array_equal(self._values(at, way), self.dump.arrays[at]) for at, way in converts.items())
        return self._with(converts, words) if any(changes) else None

    def _formats_that_fit(self) -> dict[str, Format]:
        quantized = (index for index in self.probes if self._tensor(index).quantization)
        errors = {index: self._error_alone(index, _as_filed) for index in quantized}
        wrong = {index: error for index, error in errors.items() if error > _SOUND}

        def fits(form: Format) -> bool:
            return sum(_FAR_BETTER * self._error_alone(at, form) < error for at, error in wrong.items()) >= _FEWEST

        return {words: form for words, form in _FORMATS.items() if fits(form)}

    def with_fitted_scales(self) -> DumpedTrace | None:
        """A board that knows no scales dumps bare integers, here for a float model."""
        bare = (index for index in self.probes if self._is_bare(index))
        # Whole numbers may be just what the model computes.
        if sum(not self._error_alone(index, _as_filed) <= _SOUND for index in bare) < _FEWEST:
            return None
        unknown = [index for index in self._first if self._is_bare(index)]
        if not self._wanted.keys() >= {*unknown}:
            return DumpedTrace(self.dump.graph, replace(self.dump.contents, lacks_scales=True))
        # By mean and spread, which no wrong order of an input's values can move.
        others = (index for index in unknown if not np.array_equal(self._filed(index), self._wanted[index]))
        converts = {index: _matching(self._filed(index), self._wanted[index]) for index in others}

        def fitted(index: int, simulated: Array) -> Convert | None:
            filed = self._filed(index)
            is_codes = self._tensor(index).dtype.kind == "f" and are_codes(filed)
            return _line(filed, simulated) if is_codes and not np.array_equal(filed, simulated) else None

        converts |= {step.tensor: step.convert for step in self._walk(converts, fitted) if step.convert}
        return self._with(converts, _FITTED, frozenset(converts))

    def _read_as(self, form: Format) -> list[_Step]:
        """Runtimes mix formats, above all at a model's ends, so each tensor may also be as it was filed."""

        def chosen(index: int, simulated: Array) -> Convert | None:
            if (convert := self._shift(index, form)) is None:
                return None
            if self._is_foreign(index):
                return convert
            error, as_filed = (_error(self._values(index, way), simulated) for way in (convert, None))
            is_output = index in self.dump.graph.outputs
            return convert if error <= (as_filed if is_output else _FAR_BETTER * as_filed) else None

        def steps(start: Mapping[int, Convert]) -> Iterator[_Step]:
            for index in self._first:
                convert, wanted = start.get(index), self._wanted.get(index)
                apart = 0 if wanted is None else _error(self._values(index, convert), wanted)
                yield _Step(index, convert, _SAMPLES_SAY * min(apart, 1))
            yield from self._walk(start, chosen)

        def misfit(start: Mapping[int, Convert]) -> float:
            return sum(step.error for step in islice(steps(start), len(self._first) + _PROBES))

        # Nothing comes before the first tensors, so the layers after them have to tell.
        foreign = list(filter(self._is_foreign, self._first))
        return list(steps(min(self._converts(self._first, form), self._converts(foreign, form), key=misfit)))

    def _walk(self, start: Mapping[int, Convert], choose: Callable[[int, Array], Convert | None]) -> Iterator[_Step]:
        converts = dict(start)
        for index in self._computed:
            if (simulated := self._simulated(index, converts)) is not None:
                if convert := choose(index, simulated):
                    converts[index] = convert
                yield _Step(index, convert, min(_error(self._values(index, convert), simulated), 1))

    def _error_alone(self, index: int, form: Format) -> float:
        """Of a tensor in this format, whether its layer's inputs are in it or not. NaN where that cannot be tried."""
        span = self._span(index)
        converts = self._converts([index, *(at for at in span.sources if at in self.dump.arrays)] if span else [], form)
        runs = (self._simulated(index, given) for given in ([converts, {}] if converts else [{}]))
        errors = (_error(self._values(index, converts.get(index)), run) for run in runs if run is not None)
        return min(errors, default=np.nan)

    def _simulated(self, index: int, converts: Mapping[int, Convert]) -> Array | None:
        if (span := self._span(index)) is None:
            return None
        dumped = self.dump.arrays
        given = {at: self._values(at, converts.get(at)) if at in dumped else self._wanted[at] for at in span.sources}
        try:
            found = self.simulation.run_span(span.nodes, given)[index]
        except RuyiError:  # Misread values may be out of an op's domain.
            return None
        return found if found.size and found.shape == dumped[index].shape and np.isfinite(found).all() else None

    def _shift(self, index: int, form: Format) -> _Shift | None:
        codes = self._tensor(source := dequantized_from(self.dump.graph, index))
        if codes.quantization is None or codes.dtype.kind not in "iu" or (by := form(codes)) is None:
            return None
        is_whole = (filed := self._filed(index)).dtype.kind != "f" or are_codes(filed)
        return _Shift(codes, by, source != index) if is_whole else None

    def _converts(self, tensors: list[int], form: Format) -> dict[int, Convert]:
        return {index: shift for index in tensors if (shift := self._shift(index, form))}

    def _with(self, converts: Mapping[int, Convert], words: str, fitted: frozenset[int] = frozenset()) -> DumpedTrace:
        readings = dict(self.dump.contents.readings)
        for index, convert in converts.items():
            first, numbers = readings[index][0], None
            if first.numbers and isinstance(convert, _Shift):
                numbers = partial(_converted, convert.numbers, first.numbers)
            readings[index] = [Reading(partial(_converted, convert, first.load), first.packing, numbers)]
        contents = replace(self.dump.contents, readings=readings, recoding=words, fitted=fitted)
        return DumpedTrace(self.dump.graph, contents)

    @cached_property
    def _computed(self) -> list[int]:
        """In running order."""
        graph, dumped = self.dump.graph, self.dump.arrays
        return [at for node in graph.nodes for at in node.outputs if at in dumped and at not in graph.constants]

    @cached_property
    def _first(self) -> list[int]:
        """Dumped tensors that cannot be simulated."""
        inputs = (index for index in self.dump.graph.inputs if index in self.dump.arrays)
        return [*inputs, *(index for index in self._computed if self._span(index) is None)]

    @cached_property
    def _wanted(self) -> dict[int, Array]:
        arrays = self.sample.inputs(self.simulation.model) if self.sample else ()
        return {at: self._tensor(at).from_source(one) for at, one in zip(self.dump.graph.inputs, arrays, strict=False)}

    @cached_property
    def _known(self) -> set[int]:
        return {*self.dump.arrays, *self._wanted}

    def _span(self, index: int) -> Span | None:
        return span_to(self.dump.graph, index, self._known)

    def _tensor(self, index: int) -> Tensor:
        return self.dump.graph.tensors[index]

    def _filed(self, index: int) -> Array:
        """A quantized tensor's floats are not rounded."""
        return self.dump.arrays[index] if (written := self.dump.written(index)) is None else written

    def _values(self, index: int, convert: Convert | None) -> Array:
        return convert(self._filed(index)) if convert else self.dump.arrays[index]

    def _is_foreign(self, index: int) -> bool:
        """Its file has whole numbers that the quantized tensor cannot hold, be it as stored values or as real ones."""
        if (steps := self._tensor(index).quantization) is None:
            return False
        if (written := self.dump.written(index)) is None:
            return self.dump.is_wrapped(index)
        return are_codes(written) and not np.allclose(written, self.dump[index].values, 0, float(steps.scales.max()))

    def _is_bare(self, index: int) -> bool:
        if self._tensor(index).dtype.kind != "f":
            return False
        return are_codes(values := self.dump.arrays[index]) and bool(np.ptp(values))


def _line(codes: Array, real: Array) -> Convert:
    """The end codes may have been clamped, or may be all that shows the scale."""

    def misfit(line: Convert) -> float:
        values = line(codes)
        return float(np.square(values - real.clip(values.min(), values.max()), dtype=np.float64).sum())

    inside, whole = (codes > codes.min()) & (codes < codes.max()), _through(codes, real)
    if not (inside.any() and np.ptp(codes[inside])):
        return whole
    return min(whole, _through(codes[inside], real[inside]), key=misfit)


def _through(codes: Array, real: Array) -> Convert:
    x, y = codes.ravel().astype(np.float64), real.ravel().astype(np.float64)
    gain = float(np.mean((x - x.mean()) * y) / x.var()) if x.var() else 0.0
    if gain <= 0:
        return _matching(codes, real)
    zero_point = round(x.mean() - y.mean() / gain)
    scale = float((x - zero_point) @ y / np.square(x - zero_point).sum())
    return partial(_scaled, real.dtype, scale, -zero_point * scale)


def _matching(codes: Array, real: Array) -> Convert:
    gain = float(real.std(dtype=np.float64) / (codes.std(dtype=np.float64) or 1))
    return partial(_scaled, real.dtype, gain, float(real.mean(dtype=np.float64) - gain * codes.mean(dtype=np.float64)))


def _scaled(dtype: np.dtype[np.generic], gain: float, offset: float, codes: Array) -> Array:
    return (codes.astype(np.float64) * gain + offset).astype(dtype)


def _converted(convert: Convert, load: Callable[[], Array]) -> Array:
    return convert(load())


def _error(values: Array, wanted: Array) -> float:
    if values.shape != wanted.shape:
        return np.inf
    with np.errstate(all="ignore"):
        power = np.square(values.astype(np.float64) - wanted).mean() / (wanted.var(dtype=np.float64) or 1)
    return float(np.nan_to_num(power, nan=np.inf))
