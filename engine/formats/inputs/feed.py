"""Inputs that the samples do not hold: fixed values, and state that an output hands to the next run."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Literal

import numpy as np

from ruyi.engine.graph import Array, Graph, Model, Tensor
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.graph.traits import CONVERSIONS, RESHAPING
from ruyi.engine.support.errors import Doubt, Problem, RuyiError
from ruyi.engine.support.phrases import phrase

Features = Literal["waveform", "micro", "whisper"]
FEATURES: tuple[Features, ...] = ("waveform", "micro", "whisper")
_STATE_NAME = re.compile(r"state|cache|hidden|mem|(?<![a-z])[hc][nx]?(?![a-z])", re.IGNORECASE)
LABEL_NAME = re.compile(r"(?<![a-z])y(?![a-z])|label|target|class|^y(?=train|val|test)", re.IGNORECASE)
_RATE_NAME = re.compile(r"sr|sampl(e|ing)_?rate", re.IGNORECASE)
_COUNTED_NAME = re.compile(r"(inputs?|outputs?|args|identity|keras_tensor|(stateful)?partitionedcall)?[\d_:.]*", re.I)
"""As exporters number a model's ends, which says nothing of what feeds what."""
_LIKE_NAMES = 0.4
_LEAST_STATE = 8
"""Fewer values may have an output's shape by chance."""
_CONVERTERS_MARKS = re.compile(r"^serving_default_|:0$")


@dataclass(frozen=True)
class FeedOptions:
    """What the user has said about audio and state. None leaves the choice to the model."""

    fixed: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """By input: one value for all of it, or all its values."""
    state: Mapping[str, str] = field(default_factory=dict)
    """By input: the output that feeds it in the next run."""
    sequence: bool | None = None
    hop: int | None = None
    sample_rate: int | None = None
    features: Features | None = None

    def over(self, base: "FeedOptions") -> "FeedOptions":
        return FeedOptions(
            {**base.fixed, **self.fixed},
            {**base.state, **self.state},
            base.sequence if self.sequence is None else self.sequence,
            self.hop or base.hop,
            self.sample_rate or base.sample_rate,
            self.features or base.features,
        )


@dataclass(frozen=True, eq=False)
class Wiring:
    """A slot is a place among the first model's inputs or outputs. Other models may have theirs in another order."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    fixed: Mapping[int, Array] = field(default_factory=dict)
    links: Mapping[int, int] = field(default_factory=dict)
    """Input slot -> output slot."""
    rate_slot: int | None = None
    """The input that takes the audio's sample rate."""
    guessed: frozenset[int] = frozenset()
    """The output slots that are taken for state by their shape alone."""

    @property
    def unfed(self) -> frozenset[int]:
        return frozenset({*self.fixed, *self.links, *([] if self.rate_slot is None else [self.rate_slot])})

    def slots(self, model: Model) -> list[int]:
        """For each of this model's inputs."""
        if len(model.graph.inputs) == 1:
            return [0]
        own, known = [bare_name(tensor.name) for tensor in model.inputs], [*map(bare_name, self.inputs)]
        by_name = sorted(own) == sorted(known) and len(set(own)) == len(own)
        return [known.index(name) for name in own] if by_name else list(range(len(own)))

    def fed(self, model: Model) -> Model:
        """With only the inputs that the samples hold, in the order of their slots."""
        slots = self.slots(model)
        inputs = tuple(model.graph.inputs[slots.index(slot)] for slot in sorted(slots) if slot not in self.unfed)
        return model if inputs == model.graph.inputs else model.with_graph(replace(model.graph, inputs=inputs))

    def output_for(self, slot: int, model: Model) -> int:
        """The tensor of this model that feeds an input slot: by name, else by size, else by place."""
        names, place = [bare_name(tensor.name) for tensor in model.outputs], self.links[slot]
        size = model.inputs[self.slots(model).index(slot)].size
        fitting = [index for index, tensor in enumerate(model.outputs) if tensor.size == size]
        named = [index for index in fitting if names[index] == bare_name(self.outputs[place])]
        found = named or (fitting if len(fitting) == 1 else [index for index in fitting if index == place])
        if not found:
            cause = f"it has no output like '{self.outputs[place]}' to feed '{self.inputs[slot]}'"
            raise RuyiError(cause, "Give both models' outputs the same names.", model.path)
        return model.graph.outputs[found[0]]


def bare_name(name: str) -> str:
    """As the signature has it."""
    return _CONVERTERS_MARKS.sub("", name)


def is_sample_rate(name: str) -> bool:
    return bool(_RATE_NAME.fullmatch(bare_name(name)))


def names_of(model: Model, tensor: Tensor) -> list[str]:
    """Of an input or an output. The most telling comes last."""
    return [bare_name(tensor.name), *(key for key, name in model.signed_names if name == tensor.name)]


def is_named_as_state(model: Model, tensor: Tensor) -> bool:
    return bool(_STATE_NAME.search(names_of(model, tensor)[-1]))


def keeps_state(model: Model) -> bool:
    """Whether it is made to be run step after step. A recurrent layer over a whole window is not."""
    ops = {node.op for node in model.graph.nodes}
    one_step = all(len(squeezed(tensor.shape)) <= 1 for tensor in model.inputs)
    has_variables = any(tensor.is_variable for tensor in model.graph.tensors)
    return bool(ops & {"ASSIGN_VARIABLE", "CIRCULAR_BUFFER"}) or (has_variables and one_step and _steps_once(model))


def _steps_once(model: Model) -> bool:
    graph = model.graph
    layers = (graph.tensors[node.inputs[0]] for node in graph.nodes if "SEQUENCE_" in node.op and node.inputs)
    return all(len(squeezed(tensor.shape)) <= 1 for tensor in layers)


def wire(
    model: Model, options: FeedOptions, supplied: Collection[str] | None, *, audio: bool = False
) -> tuple[Wiring, list[Problem]]:
    """`supplied` names the inputs that the files hold; it is empty for one unnamed array, and None for all of them."""
    inputs, outputs = model.inputs, model.outputs
    fixed = {_slot(name, inputs, "input", model): values for name, values in options.fixed.items()}
    links = {_slot(to, inputs, "input", model): _slot(by, outputs, "output", model) for to, by in options.state.items()}
    for slot, place in links.items():
        if inputs[slot].size != outputs[place].size:
            ends = [f"'{tensor.name}' ({tensor.describe()})" for tensor in (outputs[place], inputs[slot])]
            raise RuyiError(f"{ends[0]} cannot feed {ends[1]}", "Name an output of the input's size.", model.path)
    free = [slot for slot in range(len(inputs)) if slot not in {*fixed, *links}]
    if not free and (fixed or links):
        raise RuyiError("no input is left for the samples", "Fix fewer inputs.", model.path)
    rates = [slot for slot in free if is_sample_rate(inputs[slot].name) and inputs[slot].size == 1]
    rate_slot = rates[0] if audio and rates else None
    problems, guessed = [], frozenset[int]()
    if options.sequence or supplied is not None:
        held = () if options.sequence else [*map(bare_name, supplied or ())]
        found, sure = _infer_links(model, [slot for slot in free if slot not in rates], set(links.values()))
        found = {slot: place for slot, place in found.items() if {*held}.isdisjoint(names_of(model, inputs[slot]))}
        guessed = frozenset(place for slot, place in found.items() if not is_named_as_state(model, inputs[slot]))
        if found and options.sequence is not False:
            spare = {*held} - {name for tensor in inputs for name in names_of(model, tensor)}
            is_spare = not all(map(LABEL_NAME.search, spare))
            is_slight = any(outputs[place].size < _LEAST_STATE for place in guessed) or len(guessed) == len(outputs)
            may_be_missing = bool(guessed) and not options.sequence and (is_spare or is_slight)
            problems.append(_about_links(model, found, sure=sure, may_be_missing=may_be_missing))
        links |= found
    names = (tuple(tensor.name for tensor in tensors) for tensors in (inputs, outputs))
    values = {slot: _filled(inputs[slot], numbers, model) for slot, numbers in fixed.items()}
    return Wiring(next(names), next(names), values, links, rate_slot, guessed), problems


def _about_links(model: Model, links: Mapping[int, int], *, sure: bool, may_be_missing: bool) -> Problem:
    ends = ((model.outputs[place], model.inputs[slot]) for slot, place in links.items())
    pairs = ", ".join(f"{output.name} → {fed.name}" for output, fed in ends)
    if may_be_missing:
        message = phrase("the samples lack an input, so it is guessed to be state: {0}", pairs)
        hint = phrase("Give an array under each input's name, or name the output that feeds it.")
    elif not sure:
        message = phrase("state is carried from one sample to the next, by a guess: {0}", pairs)
        hint = phrase("Their names do not tell which feeds which, so name them.")
    else:
        message = phrase("state is carried from one sample to the next: {0}", pairs)
        return Problem("note", message, "", model.path, cause="state")
    return Doubt("warning", message, hint, model.path, cause="state")


def _slot(name: str, tensors: Sequence[Tensor], role: str, model: Model) -> int:
    for same in (str, bare_name):
        if same(name) in (names := [same(tensor.name) for tensor in tensors]):
            return names.index(same(name))
    if known := [slot for slot, tensor in enumerate(tensors) if name in names_of(model, tensor)]:
        return known[0]
    hint = f"Its {role}s are {', '.join(tensor.name for tensor in tensors)}."
    raise RuyiError(f"it has no {role} '{name}'", hint, model.path)


def _filled(tensor: Tensor, numbers: Sequence[float], model: Model) -> Array:
    if len(numbers) not in {1, tensor.size}:
        cause = f"'{tensor.name}' is {tensor.describe()}, and {len(numbers)} values are given for it"
        raise RuyiError(cause, f"Give one value, or {tensor.size}.", model.path)
    return np.array(numbers, np.float64).reshape(() if len(numbers) == 1 else tensor.source_shape)


def _infer_links(model: Model, free: Sequence[int], taken: Collection[int]) -> tuple[dict[int, int], bool]:
    """Each input but the signal's, with an output of its shape. Also whether no other pairing is as likely."""
    inputs, outputs = model.inputs, model.outputs
    options = {
        slot: [place for place, tensor in enumerate(outputs) if place not in taken and could_feed(tensor, inputs[slot])]
        for slot in free
    }
    if all(options.values()) and free:
        del options[min(free, key=lambda slot: is_named_as_state(model, inputs[slot]))]
    pairs = [(slot, place) for slot, places in options.items() for place in places]
    likeness = {(slot, place): _likeness(model, inputs[slot], outputs[place]) for slot, place in pairs}
    links, sure = _best_links(likeness, _LIKE_NAMES)
    if sure:
        return links, True
    # A state reaches its successor by a shorter way than any other, as an LSTM's cell does by two steps.
    steps = {slot: _steps_from(model.graph, model.graph.inputs[slot]) for slot in options}
    nearness = {
        (slot, place): -steps[slot].get(model.graph.outputs[place], math.inf)
        for slot, place in sorted(pairs, key=lambda pair: -likeness[pair])
    }
    return _best_links(nearness, -math.inf)


def _likeness(model: Model, *ends: Tensor) -> float:
    one, other = names = [names_of(model, tensor)[-1] for tensor in ends]
    return 0.0 if any(map(_COUNTED_NAME.fullmatch, names)) else SequenceMatcher(None, one, other).ratio()


def _best_links(scores: Mapping[tuple[int, int], float], least: float) -> tuple[dict[int, int], bool]:
    """Highest first. It is sure if each link beats its rivals, and reaches the `least` score where it has any."""
    links, sure = dict[int, int](), True
    for slot, place in sorted(scores, key=lambda pair: -scores[pair]):
        if slot not in links and place not in links.values():
            rivals = [scores[pair] for pair in scores if pair[0] == slot and pair[1] not in {place, *links.values()}]
            sure &= not rivals or max(rivals) < scores[slot, place] >= least
            links[slot] = place
    return dict(sorted(links.items())), sure


def _steps_from(graph: Graph, source: int) -> dict[int, int]:
    """For each tensor that depends on it: the fewest computing nodes on the way."""
    steps = {source: 0}
    for node in graph.nodes:
        if reached := [steps[tensor] for tensor in node.inputs if tensor in steps]:
            steps |= dict.fromkeys(node.outputs, min(reached) + (node.op not in RESHAPING | CONVERSIONS))
    return steps


def could_feed(output: Tensor, state: Tensor) -> bool:
    return squeezed(output.source_shape) == squeezed(state.source_shape)
