"""An open project: its models loaded, ready to run samples. The window and the commands are both its clients."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ruyi.engine.analysis.comparison.comparison import Comparator, Comparison
from ruyi.engine.analysis.comparison.three_way import ThreeWay, compare_board
from ruyi.engine.detection.boxes import Detection
from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.formats.inputs import SampleSet, Stimulus, open_samples
from ruyi.engine.formats.labels import embedded_labels, read_labels
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.project import Project
from ruyi.engine.project.building import Build
from ruyi.engine.project.decoder import decoder_of, with_detector_input
from ruyi.engine.project.plugins import load_plugins
from ruyi.engine.session.board import dumped_sample
from ruyi.engine.session.comparing import CompareJob, compare_samples
from ruyi.engine.session.side import Side
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Run:
    """One sample through both sides. Nothing in it changes afterwards."""

    stimulus: Stimulus | None
    reference: Trace
    candidate: Trace | None = None
    comparison: Comparison | None = None
    board: Trace | None = None
    """The board's dump, over the graph of the last side, if this is the sample that it was made from."""


@dataclass(frozen=True, eq=False)
class Session:
    """One thread at a time may run it. A change, such as a new candidate, makes a new session."""

    project: Project
    reference: Side
    candidate: Side | None = None
    build_problems: tuple[Problem, ...] = ()

    @classmethod
    def open(cls, project: Project, progress: Progress = no_progress, threads: int = 1) -> "Session":
        """Loads the models and nothing else. A model that cannot run still opens, for browsing."""
        progress(phrase("Reading the models"), 0, 0)
        first, second = project.reference, project.candidate
        # Dumps are shown over the graph that a configuration names.
        if project.config is not None and (first is None or first.is_dir()):
            from ruyi.engine.mapper.nnie.configured import open_config

            reference: Model | None = open_config(project.config).model
        else:
            reference = _model_at(first, project, project.weights)
        candidate = _model_at(second, project)
        if reference and candidate and reference.format == candidate.format == "tflite":
            from ruyi.engine.formats.edgetpu import runnable

            reference, candidate = runnable(reference, candidate), runnable(candidate, reference)
        plugins = load_plugins(project, [model for model in (reference, candidate) if model is not None])
        if plugins.problems:
            project = replace(project, problems=tuple(dict.fromkeys((*project.problems, *plugins.problems))))
        if reference is not None and plugins.resolver is not None:
            from ruyi.engine.mapper.nnie.settings import settings_of, with_settings

            reference = with_settings(reference, replace(settings_of(reference), resolver=plugins.resolver))

        def side(path: Path | None, model: Model | None, profile: str, other: Model | None) -> Side | None:
            if path is not None and path.is_dir():
                return Side.from_dump(path, model or other)
            if model is None:
                return None
            return Side(model, profile, threads, resolver=plugins.resolver, refusal=plugins.refusal)

        reference_side = side(first, reference, project.reference_profile, candidate)
        if reference_side is None:
            raise RuyiError("the project names no model", "Open a model.", project.file)
        return cls(project, reference_side, side(second, candidate, project.candidate_profile, reference))

    @property
    def sides(self) -> tuple[Side, ...]:
        return (self.reference, self.candidate) if self.candidate else (self.reference,)

    @property
    def problems(self) -> tuple[Problem, ...]:
        found = [*self.project.problems, *self.build_problems, *(p for side in self.sides for p in side.problems)]
        found += self._board.problems if self._board and not self.needs_mapping else ()
        return tuple(dict.fromkeys([*found, *(self.comparator.problems if self.comparator else ())]))

    @property
    def board(self) -> Side | None:
        """The dumps from the device, over the graph of the last side. If they cannot be read, `problems` says why."""
        return self._board if isinstance(self._board, Side) else None

    def require_board(self) -> Side:
        if isinstance(self._board, Side):
            return self._board
        raise self._board or RuyiError("there are no dumps from a board", "Name their folder.", self.project.file)

    def against_board(self) -> "Session":
        """The simulation as the reference, and the board as the candidate."""
        return Session(replace(self.project, board=None), self.sides[-1], self.require_board())

    @cached_property
    def _board(self) -> Side | RuyiError | None:
        try:
            return Side.from_dump(self.project.board, self.sides[-1].model) if self.project.board else None
        except RuyiError as error:
            return error

    @cached_property
    def board_sample(self) -> int:
        """The index of the sample that the board was given."""
        dump = self.board.dump if self.board else None
        return dumped_sample(dump, self.sides[-1], self.samples) if dump is not None and self.samples else 0

    @cached_property
    def dumped_sample(self) -> int | None:
        """Where a side is a dump, the index of the sample that it was made from."""
        dump = next((side.dump for side in self.sides if side.dump is not None), None)
        running = next((side for side in self.sides if side.dump is None), self.reference)
        return None if dump is None else dumped_sample(dump, running, self.samples) if self.samples else 0

    @cached_property
    def samples(self) -> SampleSet | None:
        """The project's samples; failing those, what it calibrates on."""
        if self.project.samples:
            return self._open_samples(self.project.samples)
        return self.calibration if self._is_mappable else None

    @property
    def _is_mappable(self) -> bool:
        return bool(self.project.calibration or (self.project.config and self.reference.dump is None))

    @cached_property
    def calibration(self) -> SampleSet | None:
        """What the mapper calibrates on: the calibration images, else the `.cfg`'s list, else the samples."""
        project = self.project
        if project.calibration:
            return self._open_samples(project.calibration, mapping=True)
        if project.config is not None:
            from ruyi.engine.mapper.nnie.configured import open_config

            return open_config(project.config).samples
        return self._open_samples(project.samples, mapping=True) if project.samples else None

    @cached_property
    def comparator(self) -> Comparator | None:
        return Comparator(self.reference.model.graph, self.candidate.model.graph) if self.candidate else None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if self.project.labels is not None:
            return read_labels(self.project.labels)
        return next((labels for side in self.sides if (labels := embedded_labels(side.model))), ())

    @cached_property
    def decoder(self) -> Decoder | None:
        """None for a model that is not known to be a detector."""
        return decoder_of(self.project, self.reference.model)

    @property
    def needs_mapping(self) -> bool:
        """The project leaves its candidate to the mapper, and it has not been built or loaded yet."""
        return self.candidate is None and self._is_mappable

    def build(self) -> Build:
        if self.reference.refusal is not None:
            raise self.reference.refusal
        if self.project.config is not None and not self.project.calibration:
            return Build(self.project, self.reference.model, None, self.reference.resolver)
        if self.calibration is None:
            hint = phrase("Give 20 to 50 typical images: drop them on the window, or pass --calibration.")
            raise RuyiError("there is nothing to calibrate on", hint, self.project.file or self.reference.model.path)
        return Build(self.project, self.reference.model, self.calibration, self.reference.resolver)

    def mapped(self, progress: Progress = no_progress, *, force: bool = False) -> "Session":
        """This session with the mapper's candidate: the last build if it still holds, unless `force`d."""
        build = self.build()
        model, problems = None if force else build.current(), self.build_problems
        if model is None:
            outcome = build.run(progress)
            model, problems = outcome.model, outcome.problems
        if model is None:
            return replace(self, build_problems=problems)
        candidate = replace(self.reference, model=model, profile=self.project.candidate_profile, dump=None)
        return replace(self, candidate=candidate, build_problems=problems)

    def runnable_samples(self) -> SampleSet:
        """For work that needs both: raises if a model cannot run, or there is nothing to run it on."""
        for side in self.sides:
            side.require_runnable()
        if self.samples is None:
            raise self.reference.no_input()
        return self.samples

    def run(self, index: int = 0) -> Run:
        """Run one sample. Dumps need none."""
        return self.run_stimulus(self.samples.read(index) if self.samples else self._dumped_input())

    def run_stimulus(self, stimulus: Stimulus | None) -> Run:
        board = self.board.dump if self.board and (stimulus is None or stimulus.index == self.board_sample) else None
        reference = self.reference.run(stimulus)
        if self.candidate is None or self.comparator is None:
            return Run(stimulus, reference, board=board)
        candidate = self.candidate.run(stimulus)
        interpreter = self.candidate.interpreter if self.candidate.dump is None else None
        index, dumped = stimulus.index if stimulus else 0, any(side.dump is not None for side in self.sides)
        comparison = self.comparator.compare(reference, candidate, interpreter, index, dumped=dumped)
        return Run(stimulus, reference, candidate, comparison, board)

    def compare_all(self, progress: Progress = no_progress) -> Comparison:
        """Over every sample, with flat memory. Unreadable ones are skipped; cancelling keeps what was done."""
        if self.candidate is None or self.comparator is None:
            hint = phrase("Name the quantized model too.")
            raise RuyiError("there is nothing to compare it with", hint, self.reference.model.path)
        if (dumped := self.dumped_sample) is None:
            job = CompareJob(self.reference, self.candidate, self.comparator)
            total = compare_samples(job, self.runnable_samples(), progress)
        elif (total := self.run(dumped).comparison) and self.samples is not None and len(self.samples) > 1:
            nearest = phrase("{0}, the nearest of the {1} inputs", self.samples.samples[dumped].name, len(self.samples))
            message = phrase("a dump holds one sample, so only {0}, is compared", nearest)
            total = replace(total, problems=(*total.problems, Problem("note", message)))
        if total is None or not total.layers:
            names = " and ".join(side.model.name for side in self.sides)
            hint = phrase("Give a model and its quantized form, or dumps of it.")
            raise RuyiError(f"{names} are unrelated: they have no tensor in common", hint)
        return total

    def compare_board(self) -> ThreeWay:
        """Float, simulation and board, on the sample that the board was given."""
        board, side = self.require_board().run(None), self.sides[-1]
        run = self.run(self.board_sample)
        floats = (self.comparator, run.reference, run.comparison) if self.comparator and run.comparison else None
        simulation = run.reference if run.candidate is None else run.candidate
        name = run.stimulus.name if run.stimulus and self.samples else ""
        result = compare_board(simulation, board, side.interpreter if side.dump is None else None, floats, name)
        if not result.layers:
            hint = phrase("Check that they were made with this model.")
            raise RuyiError(f"none of these dumps is of a layer of {side.model.name}", hint, self.project.board)
        return result

    def detections(self, side: Side, trace: Trace, stimulus: Stimulus) -> list[Detection]:
        return self.decoder.detect(trace, stimulus.placement(side.model), self.labels) if self.decoder else []

    def _open_samples(self, sources: tuple[Path, ...], *, mapping: bool = False) -> SampleSet:
        """For `mapping`, an earlier candidate has no say in the preprocessing."""
        built = mapping and self.project.candidate is None
        models = [side.model for side in ([self.reference] if built else self.sides)]
        samples = open_samples(sources, models, self.project.image)
        if self.project.config is not None and not (self.project.image.mean or self.project.image.scale):
            from ruyi.engine.mapper.nnie.configured import open_config

            samples = replace(samples, preprocessing=open_config(self.project.config).preprocessing)
        samples = with_detector_input(samples, self.project, self.reference.model)
        return replace(samples, scheduler=self.project.scheduler)

    def _dumped_input(self) -> Stimulus | None:
        """A dump that includes the graph's inputs is its own sample."""
        for side in (*self.sides, *([self.board] if self.board else ())):
            dump, graph = side.dump, side.model.graph
            if dump is not None and graph.nodes and all(tensor in dump for tensor in graph.inputs):
                return Stimulus.from_inputs(side.model, [blob.raw for blob in dump.inputs])
        return None


def _model_at(path: Path | None, project: Project, weights: Path | None = None) -> Model | None:
    """None for a folder, which holds dumps."""
    return None if path is None or path.is_dir() else load_model(path, weights, input_shapes=project.input_shapes)
