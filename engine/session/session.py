"""An open project: its models loaded, ready to run samples. The window and the commands are both its clients."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ruyi.engine.analysis.comparison.comparison import Comparator, Comparison
from ruyi.engine.analysis.over_samples import compare_samples
from ruyi.engine.analysis.pair import Pair
from ruyi.engine.analysis.scaling import Scaling
from ruyi.engine.detection.boxes import Detection
from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.formats.dumps import parts_of
from ruyi.engine.formats.inputs import SampleSet, Stimulus, open_samples
from ruyi.engine.formats.inputs.feed import Wiring
from ruyi.engine.formats.inputs.sources import sample_files
from ruyi.engine.formats.labels import embedded_labels, read_labels
from ruyi.engine.formats.probe_log import is_probe_log
from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Trace
from ruyi.engine.project import Project
from ruyi.engine.project.decoder import decoder_of
from ruyi.engine.project.dependencies import config_files, own_files
from ruyi.engine.project.input_sizes import sized_like
from ruyi.engine.project.preprocessing import other_than_configured, preprocessing_of
from ruyi.engine.project.task import Unusable, task_of
from ruyi.engine.runners import Runner
from ruyi.engine.runners.choice import named_runner
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.runners.probe import ProbeRunner
from ruyi.engine.session.sides import open_sides
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.support.writes import spare
from ruyi.engine.tasks import Task

if TYPE_CHECKING:
    from ruyi.engine.project.building import Build


@dataclass(frozen=True, eq=False)
class Run:
    """One sample through both sides. Nothing in it changes afterwards."""

    stimulus: Stimulus | None
    reference: Trace
    candidate: Trace | None = None
    comparison: Comparison | None = None
    board: Trace | None = None
    """The board's dump, over the graph of the last side, if this is a sample that it was given."""


@dataclass(frozen=True, eq=False)
class Session:
    """One thread at a time may run it. A change, such as a new candidate, makes a new session."""

    project: Project
    reference: Runner
    candidate: Runner | None = None
    build_problems: tuple[Problem, ...] = ()

    @classmethod
    def open(
        cls,
        project: Project,
        progress: Progress = no_progress,
        threads: int = 1,
        reference: Model | None = None,
        candidate: Model | None = None,
    ) -> "Session":
        """Loads the models that are not given, and nothing else. A model that cannot run still opens, for browsing.

        One model under two profiles or two runners is a pair too.
        """
        progress(phrase("Reading the models"), 0, 0)
        project, reference_side, candidate_side, log = open_sides(project, threads, reference, candidate)
        session = cls(project, reference_side, candidate_side)
        spare(session.inputs)
        if log is not None:
            return replace(session, candidate=ProbeRunner.of_log(log, reference_side, session._given_samples))
        if session.candidate is None and not session.needs_mapping and not reference_side.recorded:
            again = session.with_candidate(reference_side.model)
            other = again.sides[-1]
            session = session if (other.name, other.profile) == (reference_side.name, reference_side.profile) else again
        return session._with_dumps_matched()

    def with_candidate(self, model: Model) -> "Session":
        """With this model as the candidate, run as the project says that its candidate is."""
        name, profile, like = self.project.candidate_runner, self.project.candidate_profile, self.reference
        model = sized_like(model, like.model)
        candidate = named_runner(name, model, profile, like.threads, like.resolver, like.refusal)
        # Both must be given the same sample, so a candidate of one size fixes the reference's too.
        if not like.recorded and (sized := sized_like(like.model, model)) is not like.model:
            like = like.with_model(sized)
        return replace(self, reference=like, candidate=candidate)

    def inputs(self) -> list[Path]:
        """Every file that it reads or may read, which no job may write over."""
        project = self.project
        files = [*own_files(project), *(path for side in self.sides for path in side.model.files)]
        files += config_files(project.config, with_pictures=True) if project.config else []
        for sources, calibrating in ((project.samples, False), (project.calibration, True)):
            with skipping("listing the samples", RuyiError):
                files += sample_files(sources, calibrating=calibrating)
        return files

    @property
    def is_reversed(self) -> bool:
        """The reference is quantized and the candidate is not."""
        models = [side.model for side in self.sides if not side.recorded]
        return len(models) == 2 and models[0].is_quantized and not models[1].is_quantized

    def the_right_way_round(self) -> "Session":
        if self.candidate is None or not self.is_reversed:
            return self
        message = phrase("{0} is the float model, so it is taken for the reference", self.candidate.model.name)
        problem = Problem("warning", message, phrase("Name the float model first."), cause="reversed-models")
        project = replace(self.project, reference=self.project.candidate, candidate=self.project.reference)
        return Session(project, self.candidate, self.reference, (*self.build_problems, problem))

    def _with_dumps_matched(self) -> "Session":
        if not any(_has_many(side) for side in self.sides) or (samples := self._given_samples) is None:
            return self
        sides = [side.matched(samples) if isinstance(side, DumpRunner) else side for side in self.sides]
        return replace(self, reference=sides[0], candidate=sides[1] if self.candidate else None)

    @property
    def sides(self) -> tuple[Runner, ...]:
        return (self.reference, self.candidate) if self.candidate else (self.reference,)

    @property
    def problems(self) -> tuple[Problem, ...]:
        found = [*self.project.problems, *self.build_problems, *(p for side in self.sides for p in side.problems)]
        if self.is_reversed:
            message = phrase("the reference is quantized and the candidate is not, so they may be the wrong way round")
            found.append(Problem("warning", message, phrase("Name the float model first."), cause="reversed-models"))
        found += self._board.problems if self._board and not self.needs_mapping else ()
        found += self._config_problems
        # Asking does not open the samples, which may be many.
        found += samples.problems if (samples := vars(self).get("samples")) else ()
        found += scaling.problems if (scaling := vars(self).get("scaling")) else ()
        return tuple(dict.fromkeys([*found, *(self.comparator.problems if self.comparator else ())]))

    @cached_property
    def _config_problems(self) -> tuple[Problem, ...]:
        with skipping("the preprocessing of the .cfg", RuyiError):
            return tuple(other_than_configured(self.project))
        return ()

    @property
    def board(self) -> DumpRunner | None:
        """The dumps from the device, over the graph of the last side. If they cannot be read, `problems` says why."""
        return self._board if isinstance(self._board, DumpRunner) else None

    def require_board(self) -> DumpRunner:
        if isinstance(self._board, DumpRunner):
            return self._board
        raise self._board or RuyiError("there are no dumps from a board", "Name their folder.", self.project.file)

    def against_board(self) -> "Session":
        """The simulation as the reference, and the board as the candidate."""
        return Session(replace(self.project, board=None), self.sides[-1], self.require_board())

    @cached_property
    def _board(self) -> DumpRunner | RuyiError | None:
        if self.project.board is None:
            return None
        try:
            if is_probe_log(self.project.board):
                return ProbeRunner.of_log(self.project.board, self.sides[-1], self._given_samples)
            parts = parts_of(self.project.board)
            board = DumpRunner.open(parts.board or parts.simulation, self.sides[-1].model, self.sides[-1].resolver)
            return board.matched(self._given_samples) if board.has_many and self._given_samples else board
        except RuyiError as error:
            return error

    @cached_property
    def board_samples(self) -> list[int]:
        """The indices of the samples that the board was given."""
        return self.held_by(self.board) if self.board and not self.board_ran_noise else []

    @property
    def board_ran_noise(self) -> bool:
        """A probe's own input tests the board, but says nothing about quantization."""
        return self.candidate is not None and isinstance(self.board, ProbeRunner) and self.board.on_noise

    @cached_property
    def dumped_sample(self) -> int | None:
        """Where a side is the dump of one sample, that sample's index."""
        dumps = (side for side in self.sides if isinstance(side, DumpRunner) and not side.has_many)
        return next((self.held_by(dump)[0] for dump in dumps), None)

    def held_by(self, dump: DumpRunner) -> list[int]:
        """The indices of the samples that these dumps were made from."""
        if self.samples is None:
            return [0]
        if dump.has_many:
            return [index for index, sample in enumerate(self.samples.samples) if dump.holds(sample)]
        return [dump.nearest_sample(self.samples, self.examined)]

    @property
    def examined(self) -> Runner:
        """The last side that is a model; of two dumps, the candidate."""
        return next((side for side in reversed(self.sides) if not side.recorded), self.sides[-1])

    @cached_property
    def samples(self) -> SampleSet | None:
        """The project's samples, as far as a side that is a dump of many holds them."""
        if isinstance(last := self.candidate or self.board, ProbeRunner) and last.on_noise:
            return last.own_samples()
        samples = self._given_samples
        for side in (*self.sides, self.board):
            if samples and isinstance(side, DumpRunner) and (doubt := side.doubt_among(samples)):
                samples = replace(samples, findings=(*samples.findings, doubt))
        dumps = [side for side in self.sides if isinstance(side, DumpRunner) and side.has_many]
        if samples is None or not dumps:
            return samples or (
                self.board.own_samples() if self.board and self.board.has_many and self.board.has_inputs else None
            )
        held = (index for index, sample in enumerate(samples.samples) if all(dump.holds(sample) for dump in dumps))
        return replace(samples.subset(held), scheduler=None)  # A cluster's workers cannot read the folders.

    @cached_property
    def _given_samples(self) -> SampleSet | None:
        """The project's samples; failing those, what it calibrates on, or the inputs in a dump of many."""
        if self.project.samples:
            return self._open_samples(self.project.samples)
        if self._is_mappable:
            # A data set that calibrates on its training split is measured on another.
            is_split = self.calibration and any(problem.cause == "split" for problem in self.calibration.problems)
            return self._open_samples(self.project.calibration) if is_split else self.calibration
        dumps = (side for side in self.sides if isinstance(side, DumpRunner) and side.has_many)
        return next((dump.own_samples() for dump in dumps if dump.has_inputs or self.examined.recorded), None)

    @property
    def _is_mappable(self) -> bool:
        return bool(self.project.calibration or (self.project.config and not self.reference.recorded))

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
    def pair(self) -> Pair | None:
        return Pair.of(self.reference, self.candidate, task=self.task) if self.candidate else None

    @cached_property
    def scaling(self) -> Scaling:
        if (samples := self.samples) and samples.has_images:  # A mapped candidate remembers that it was a guess.
            samples = replace(
                samples, preprocessing=preprocessing_of(self.project, [side.model for side in self.sides])
            )
        return Scaling(self.reference, self.task, samples)

    @property
    def state_wiring(self) -> Wiring:
        """Which of the reference's outputs feed its next run."""
        with skipping("the samples' wiring", RuyiError):
            model = self.reference.model
            if model.outputs[1:] and model.inputs[1:] and self.samples and self.samples.timeline is not None:
                return self.samples.wiring
        return Wiring()

    @cached_property
    def task(self) -> Task:
        """One that cannot be used says why when a result is judged, so that the models can still be browsed."""
        labels: tuple[str, ...] = ()
        with skipping("the labels", RuyiError):
            labels = self.labels
        try:
            return task_of(self.project, self.reference.model, labels, wiring=self.state_wiring)
        except RuyiError as error:
            return Unusable(self.reference.model.graph, error)

    def require_pair(self) -> Pair:
        if self.pair is None:
            hint = phrase("Name the quantized model too, or give --reference-profile and --candidate-profile.")
            raise RuyiError("there is nothing to compare it with", hint, self.project.file or self.reference.model.path)
        return self.pair

    @property
    def comparator(self) -> Comparator | None:
        return self.pair.comparator if self.pair else None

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

    def build(self) -> "Build":
        from ruyi.engine.project.building import Build

        if self.reference.refusal is not None:
            raise self.reference.refusal
        if self.project.config is not None and not self.project.calibration:
            return Build(self.project, self.reference.model, None, self.reference.resolver)
        if self.calibration is None:
            hint = phrase("Give 20 to 50 typical images: drop them on the window, or pass --calibration.")
            raise RuyiError("there is nothing to calibrate on", hint, self.project.file or self.reference.model.path)
        return Build(self.project, self.reference.model, self.calibration, self.reference.resolver, self.task)

    def mapped(self, progress: Progress = no_progress, *, force: bool = False) -> "Session":
        """This session with the mapper's candidate: the last build if it still holds, unless `force`d."""
        build = self.build()
        model, problems = None if force else build.current(), self.build_problems
        if model is None:
            outcome = build.run(progress)
            model, problems = outcome.model, outcome.problems
        if model is None:
            return replace(self, build_problems=problems)
        return replace(self.with_candidate(model), build_problems=problems)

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
        on_board = self.board is not None and (stimulus is None or stimulus.index in self.board_samples)
        board = self.board.run(stimulus) if self.board and on_board else None
        reference = self.reference.run(stimulus)
        if self.pair is None:
            return Run(stimulus, reference, board=board)
        candidate = self.pair.candidate.run(stimulus)
        return Run(stimulus, reference, candidate, self.pair.compare(reference, candidate, stimulus), board)

    def compare_all(self, progress: Progress = no_progress) -> Comparison:
        """Over every sample, with flat memory. Unreadable ones are skipped; cancelling keeps what was done."""
        pair = self.require_pair()
        if (dumped := self.dumped_sample) is None:
            total = compare_samples(pair, self.runnable_samples(), progress)
        elif (total := self.run(dumped).comparison) and self.samples is not None and len(self.samples) > 1:
            nearest = phrase("{0}, one of the {1} inputs", self.samples.samples[dumped].name, len(self.samples))
            message = phrase("a dump holds one sample, so only {0}, is compared", nearest)
            total = replace(total, problems=(*total.problems, Problem("note", message)))
        if total is None or not total.layers:
            names = " and ".join(side.model.name for side in self.sides)
            hint = phrase("Give a model and its quantized form, or dumps of it.")
            raise RuyiError(f"{names} are unrelated: they have no tensor in common", hint)
        return replace(total, verdict=self.scaling.qualified(total.verdict))

    def detections(self, side: Runner, trace: Trace, stimulus: Stimulus) -> list[Detection]:
        return self.decoder.detect(trace, stimulus.placement(side.model), self.labels) if self.decoder else []

    def _open_samples(self, sources: tuple[Path, ...], *, mapping: bool = False) -> SampleSet:
        """For `mapping`, an earlier candidate has no say in the preprocessing."""
        built = mapping and self.project.candidate is None
        models = [side.model for side in ([self.reference] if built else self.sides)]
        samples = open_samples(sources, models, self.project.image, feed=self.project.feed, calibrating=mapping)
        samples = replace(samples, findings=(*samples.findings, *self._config_problems))
        return replace(samples, preprocessing=preprocessing_of(self.project, models), scheduler=self.project.scheduler)

    def _dumped_input(self) -> Stimulus | None:
        dumps = (side for side in (*self.sides, self.board) if isinstance(side, DumpRunner))
        return next((dump.own_samples().read(0) for dump in dumps if dump.has_inputs), None)


def _has_many(side: Runner) -> bool:
    return isinstance(side, DumpRunner) and side.has_many
