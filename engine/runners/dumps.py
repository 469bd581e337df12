"""A folder of dumps as a runner: one sample's tensors, or a folder of them for each sample."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from ruyi.engine.formats.dumps import Dump, read_dump
from ruyi.engine.formats.dumps.places import archives_in, is_archive
from ruyi.engine.formats.dumps.reader import dumped_samples
from ruyi.engine.formats.dumps.trace import DumpedTrace
from ruyi.engine.formats.inputs import Preprocessing, SampleSet, Stimulus
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.runners.nearest import nearest_sample, tells_its_sample
from ruyi.engine.runners.recoding import recoded
from ruyi.engine.runners.runner import InterpreterRunner, Runner
from ruyi.engine.support.errors import Doubt, Problem, RuyiError, skipping
from ruyi.engine.support.names import file_safe
from ruyi.engine.support.phrases import phrase

_COUNTER = re.compile(r"^\d+_")
_RUN_NUMBER = re.compile(r"[1-9]?\d")
_MOST_HELD_TO_INPUTS = 2000
_NEARLY_ALL = 0.75


@dataclass(frozen=True, eq=False)
class DumpRunner(Runner):
    """Its model is that of the other side, or else one that has only tensors."""

    folders: tuple[Path, ...] = ()
    """One for each sample."""
    folder_of: Mapping[tuple[str, Path], Path] = field(default_factory=dict)
    """Where there are many: a sample's name and file -> its folder."""
    notes: tuple[Problem, ...] = ()
    source: Model | None = None
    """The model that the dumps are of, where one was given."""
    _opened: dict[Path, Dump] = field(default_factory=dict, repr=False)
    _settled: dict[tuple[Path, int | None], Trace] = field(default_factory=dict, repr=False)
    _straight: set[Path] = field(default_factory=set, repr=False)
    """Folders that have shown the runtime to keep its channels as the model does, which spares asking the others."""

    recorded: ClassVar[bool] = True

    @classmethod
    def open(cls, folder: Path, model: Model | None, resolver: MutableOpResolver | None = None) -> "DumpRunner":
        folders = dumped_samples(folder, model)
        first = read_dump(folders[0], model)
        own = {(_sample_name(each), each): each for each in folders}
        shown = Model((first.trace.graph,), "dump", folder)
        opened = cls(shown, resolver=resolver, folders=folders, folder_of=own, source=model)
        return replace(opened, notes=_stray_archives(folders), _opened={folders[0]: first})

    @property
    def name(self) -> str:
        return "dump"

    @property
    def has_many(self) -> bool:
        return len(self.folders) > 1

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Of the folders that have been read so far."""
        return (*self.notes, *(problem for dump in list(self._opened.values()) for problem in dump.problems))

    def with_model(self, model: Model) -> Self:
        raise RuyiError("a dump cannot run another model", "Open the model instead.", self.model.path)

    def run(self, stimulus: Stimulus | None) -> Trace:
        """A dump of one sample gives that, whatever it is asked for."""
        if stimulus is None or not self.has_many:
            return self._trace(self.folders[0], stimulus)
        if (folder := self.folder_of.get((stimulus.name, stimulus.path))) is None:
            raise RuyiError(f"it holds no dump of {stimulus.name}", "Dump that sample too.", self.model.path)
        return self._trace(folder, stimulus)

    def holds(self, sample: Sample | Stimulus) -> bool:
        return (sample.name, sample.path) in self.folder_of

    def matched(self, samples: SampleSet) -> Self:
        """With each of many folders given to its sample: by its name, by the input that it holds, or in order."""
        if not self.has_many or all(sample.path in self.folders and self.holds(sample) for sample in samples.samples):
            return self
        found, notes = _by_name(self.folders, samples.samples), list(self.notes)
        if len(found) < len(self.folders) and (exact := self._by_input(samples)):
            found, message = exact, phrase("its folders are paired with the samples by the inputs that they hold")
            notes.append(Problem("note", message, path=self.model.path))
        if not found and len(samples) == len(self.folders):
            found = dict(zip(samples.samples, self.folders, strict=True))
            message = phrase("its folders are not named after the samples, so they are taken in order")
            notes.append(Problem("note", message, path=self.model.path))
        if not found:
            cause = f"none of its {len(self.folders)} folders is named after one of the {len(samples)} samples"
            raise RuyiError(cause, "Give the samples that were dumped, or none if it holds the input.", self.model.path)
        if len(found) < max(len(samples), len(self.folders)):
            message = phrase(
                "it has {0} folders for {1} samples, so only the {2} that match are used",
                len(self.folders),
                len(samples),
                len(found),
            )
            notes.append(Problem("warning", message, path=self.model.path))
        folder_of = {(sample.name, sample.path): folder for sample, folder in found.items()}
        return replace(self, folder_of=folder_of, notes=tuple(dict.fromkeys(notes)))

    def _by_input(self, samples: SampleSet) -> dict[Sample, Path]:
        """Empty unless each folder holds the very input of a sample of its own."""
        if (model := self.source) is None or len(samples) > _MOST_HELD_TO_INPUTS:
            return {}
        folders, found = dict[bytes, Path](), dict[Sample, Path]()
        with skipping("pairing dumps with samples by their inputs", RuyiError):
            for folder in self.folders:
                trace = read_dump(folder, model).trace
                if not all(tensor in trace for tensor in model.graph.inputs):
                    return {}
                folders[_digest(blob.raw for blob in trace.inputs)] = folder
            for index, sample in enumerate(samples.samples):
                if not folders:
                    break
                stimulus = samples.read_or_error(index)
                if isinstance(stimulus, Stimulus) and (own := folders.pop(_digest(stimulus.inputs(model)), None)):
                    found[sample] = own
        return found if len(found) == len(self.folders) else {}

    @property
    def has_inputs(self) -> bool:
        graph = self.model.graph
        return bool(graph.nodes) and all(tensor in self.run(None) for tensor in graph.inputs)

    def own_samples(self) -> SampleSet:
        """A dump that includes the graph's inputs is its own sample. Without them, only dumps can be held to it."""
        samples = tuple(Sample(_sample_name(folder), folder) for folder in self.folders)
        return _DumpedInputs(samples, Preprocessing(), (self.model,), runner=self)

    def nearest_sample(self, samples: SampleSet, simulation: Runner) -> int:
        return nearest_sample(self.run(None), samples, simulation, self.named_sample(samples))

    def doubt_among(self, samples: SampleSet) -> Doubt | None:
        """Where the sample that fits a dump of one best may fit by chance."""
        if self.has_many or len(samples) < 2 or self.named_sample(samples) is not None:
            return None
        if tells_its_sample(self.run(None)):
            return None
        message = phrase("the dump has too few values to tell which of the {0} samples it is of", len(samples))
        return Doubt(
            "warning", message, phrase("Give only that sample, or give the folder its file's name."), self.model.path
        )

    def named_sample(self, samples: SampleSet) -> int | None:
        if _RUN_NUMBER.fullmatch(_own_name(self.folders[0])):
            return None
        return next(map(samples.samples.index, _by_name(self.folders, samples.samples)), None)

    def _trace(self, folder: Path, stimulus: Stimulus | None) -> Trace:
        if folder not in self._opened:
            self._opened[folder] = read_dump(folder, self.source or self.model)
        trace, key = self._opened[folder].trace, (folder, stimulus.index if stimulus else None)
        if not isinstance(trace, DumpedTrace):
            return trace
        if key not in self._settled:
            trace = self._turned(trace, folder, stimulus) or self._settle(trace, stimulus)
            self._settled[key] = self._recoded(trace, folder, stimulus)
        return self._settled[key]

    def _recoded(self, trace: DumpedTrace, folder: Path, stimulus: Stimulus | None) -> DumpedTrace:
        sample = None if stimulus is None or stimulus.path in self.folders else stimulus
        with skipping("finding the dump's number format", RuyiError):
            trace = recoded(trace, self._original, sample) if self._original else trace
        if words := trace.contents.recoding:
            message = phrase("it fits the model only when it is read {0}", words)
            self._note(folder, Problem("note", message, path=self.model.path, cause="number-format"))
        return trace

    def _note(self, folder: Path, note: Problem) -> None:
        if note not in (dump := self._opened[folder]).problems:
            self._opened[folder] = replace(dump, problems=(*dump.problems, note))

    def _turned(self, trace: DumpedTrace, folder: Path, stimulus: Stimulus | None) -> DumpedTrace | None:
        """Where nearly all inner layers are, that is how the runtime keeps them. A few that are, are a fault."""
        graph, contents = trace.graph, trace.contents
        if self._straight or len(inner := contents.turned.keys() - {*graph.inputs, *graph.outputs}) < 2:
            return None
        either = DumpedTrace(graph, replace(contents, readings={**contents.readings, **contents.turned}))
        found = self._settle(either, stimulus)
        if len(inner & found.packings.keys()) <= _NEARLY_ALL * len(inner):
            if stimulus is not None and stimulus.path not in self.folders and inner.isdisjoint(found.packings):
                self._straight.add(folder)
            return None
        message, cause = phrase("its files are read with their channels last"), "channels-last"
        if not any(graph.tensors[tensor].source_axes for tensor in inner):
            message, cause = phrase("its files are read with their channels first"), "channels-first"
        self._note(folder, Problem("note", message, path=self.model.path if self.has_many else folder, cause=cause))
        return found

    def _settle(self, trace: DumpedTrace, stimulus: Stimulus | None) -> DumpedTrace:
        """Where a file can be read in several ways, a run of the model tells which is meant."""
        if not trace.is_open or self._original is None or not self._original.can_run:
            return trace
        with skipping("choosing how the dump is packed", RuyiError):
            if stimulus is not None and (stimulus.arrays or stimulus.image is not None):
                return trace.settled(self._original.run(stimulus))
            if all(tensor in trace for tensor in self.model.graph.inputs):
                return trace.settled(self._run_on_own_input(self._original, trace))
        return trace

    @cached_property
    def _original(self) -> InterpreterRunner | None:
        source = self.source
        return InterpreterRunner(source, resolver=self.resolver) if source and source.graph.nodes else None

    def _run_on_own_input(self, original: InterpreterRunner, trace: DumpedTrace) -> Trace:
        """The input may be in doubt too. Read rightly, it gives outputs like the dump's."""
        graph, readings = self.model.graph, trace.contents.readings
        others = [blob.raw for blob in trace.inputs[1:]]
        first = graph.tensors[graph.inputs[0]]
        given = ([first.to_source(way.stored(first)), *others] for way in readings[graph.inputs[0]])
        return max((original.run(Stimulus.from_inputs(original.model, one)) for one in given), key=trace.likeness)


@dataclass(frozen=True, eq=False)
class _DumpedInputs(SampleSet):
    runner: DumpRunner = field(kw_only=True)

    def read(self, index: int) -> Stimulus:
        sample, model = self.samples[index], self.runner.model
        stimulus = Stimulus(sample.name, sample.path, self.preprocessing, index=index)
        if not self.runner.has_inputs:
            return stimulus
        trace = self.runner.run(stimulus)
        if not all(tensor in trace for tensor in model.graph.inputs):
            raise RuyiError("this dump lacks the input", "Give the samples with --input.", sample.path)
        return replace(stimulus, arrays=tuple(blob.raw for blob in trace.inputs), stored_as=model.inputs)


def _stray_archives(samples: Sequence[Path]) -> tuple[Problem, ...]:
    """One may be a sample that was saved under other names."""
    beside = set(archives_in(samples[0].parent)) if samples[1:] and is_archive(samples[0]) else set()
    message = phrase("it has no array in common with the samples beside it, so it is left out")
    return tuple(Problem("note", message, path=path) for path in sorted(beside - set(samples)))


def _digest(arrays: Iterable[Array]) -> bytes:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()


def _sample_name(folder: Path) -> str:
    return _COUNTER.sub("", _own_name(folder))


def _own_name(folder: Path) -> str:
    return folder.stem if is_archive(folder) else folder.name


def _by_name(folders: Sequence[Path], samples: Sequence[Sample]) -> dict[Sample, Path]:
    """A folder bears a sample's name or its stem, after a counter or not. Namesakes are taken in order."""
    named: dict[str, list[Path]] = defaultdict(list)
    for folder in folders:
        for name in {_own_name(folder), _sample_name(folder)}:
            named[name].append(folder)
    found, taken = dict[Sample, Path](), set[Path]()
    for sample in samples:
        names = (file_safe(name) for name in (sample.name, Path(sample.name).stem))
        if match := next((folder for name in names for folder in named[name] if folder not in taken), None):
            found[sample] = match
            taken.add(match)
    return found
