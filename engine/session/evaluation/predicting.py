"""What several models answer on each sample of a data set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from ruyi.engine.analysis.over_samples import run_keeping, threads_with_traces, threads_without_traces
from ruyi.engine.analysis.referee import Referee
from ruyi.engine.dataset import Reduced, reduce_samples
from ruyi.engine.dataset.job import Batching
from ruyi.engine.detection.batches import batch_size, one_of_batch
from ruyi.engine.detection.boxes import Detection, Thresholds
from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.detection.matching import Match, match_boxes
from ruyi.engine.detection.readings import (
    NOT_A_SCORE,
    Reading,
    class_mask,
    class_scores,
    mask_on_image,
    task_without_boxes,
    top_classes,
)
from ruyi.engine.detection.recognition import recognise
from ruyi.engine.formats.inputs import Preprocessing, SampleSet, Stimulus
from ruyi.engine.formats.labels import label_of, same_name
from ruyi.engine.graph import Array
from ruyi.engine.interpreter import Trace
from ruyi.engine.interpreter.batch import Batch
from ruyi.engine.project.decoder import no_decoder
from ruyi.engine.runners import Runner
from ruyi.engine.runners.dumps import DumpRunner
from ruyi.engine.runners.runner import run_batches
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.tasks import Record, Task

NO_CLASS = -1
LOWEST_SCORE = 0.001
"""Average precision needs the unlikely boxes too."""


@dataclass(frozen=True, eq=False)
class EvaluatedModel:
    """A model with all that it takes to read its answers."""

    name: str
    side: Runner
    decoder: Decoder | None
    labels: tuple[str, ...]
    preprocessing: Preprocessing
    task: Task

    @property
    def reading(self) -> Reading | None:
        if self.task.name == "embedding":  # One vector, as a classifier's scores are.
            return None
        return "boxes" if self.decoder else task_without_boxes(self.side.model.graph)


@dataclass(frozen=True)
class ClassSpace:
    names: tuple[str, ...]
    count: int = 0
    background: bool = False


@dataclass(frozen=True, eq=False)
class Prediction:
    index: int
    name: str
    size: tuple[int, int] | None
    """The image's width and height."""
    answers: tuple[Array, ...]
    """For each model: rows of x0, y0, x1, y1, score and class; or the five best as rows of class and probability;
    or the share of its mask that equals the first model's. Plain values leave it empty."""
    records: tuple[Record | None, ...] = ()
    """For each model that has a referee: how its result agrees with the first model's."""


@dataclass(frozen=True, eq=False)
class Predictions:
    task: Reading
    spaces: tuple[ClassSpace, ...]
    """For each model."""
    samples: tuple[Prediction, ...]

    def __add__(self, other: "Predictions") -> "Predictions":
        return replace(self, samples=self.samples + other.samples)

    def ranked(self, model: int) -> list[list[int]]:
        """A classifier's best classes for each sample."""
        return [one.answers[model][:, 0].astype(int).tolist() for one in self.samples]

    def records_of(self, model: int) -> list[Record]:
        return [record for sample in self.samples if (record := sample.records[model])]

    def detections(self, sample: Prediction, model: int, score: float) -> list[Detection]:
        rows, names = sample.answers[model], self.spaces[model].names
        return [
            Detection((x0, y0, x1, y1), found, int(index), label_of(names, int(index)))
            for x0, y0, x1, y1, found, index in rows[rows[:, 4] >= score].tolist()
        ]

    def matches(self, sample: Prediction, model: int, score: float) -> list[Match]:
        """Against the first model. One that numbers its classes differently is matched by their names."""
        found, names = self.detections(sample, model, score), self.spaces[0].names
        if found and names != self.spaces[model].names:
            indices = {same_name(name): index for index, name in enumerate(names)}
            found = [replace(one, class_index=indices.get(same_name(one.label), one.class_index)) for one in found]
        return match_boxes(self.detections(sample, 0, score), found)

    def disagreement(self, sample: Prediction, score: float) -> float:
        """Between the first model and the last. 0 is none; a lost box or another best class is at least 1."""
        first, last = sample.answers[0], sample.answers[-1]
        if self.task == "boxes":
            return sum(match.cost for match in self.matches(sample, -1, score))
        if self.task == "classes":
            chance = dict(last.tolist()).get(first[0, 0], 0.0)
            return float((first[0, 0] != last[0, 0]) + abs(first[0, 1] - chance))
        return float(1 - last[0])


@dataclass(frozen=True)
class _PredictJob:
    evaluated_models: tuple[EvaluatedModel, ...]
    task: Reading
    thresholds: Thresholds | None
    lowest_score: float
    referees: tuple[Referee | None, ...]
    kept: Sequence[set[int] | None]
    """Of each model's run. None is all of it."""

    def start(self) -> Callable[[Stimulus], Predictions]:
        evaluated_models = [replace(evaluated, side=evaluated.side.fresh()) for evaluated in self.evaluated_models]

        def one(stimulus: Stimulus) -> Predictions:
            runs = zip(evaluated_models, self.kept, strict=True)
            return read(stimulus, [run_keeping(each.side, _for(each, stimulus), kept) for each, kept in runs])

        def many(stimuli: Sequence[Stimulus]) -> Predictions | None:
            batches: list[Batch] = []
            for evaluated in evaluated_models:
                if not (own := run_batches([evaluated.side], [_for(evaluated, stimulus) for stimulus in stimuli])):
                    return None
                batches += own
            each = [read(stimulus, [batch.trace(at) for batch in batches]) for at, stimulus in enumerate(stimuli)]
            return sum(each[1:], each[0])

        def read(stimulus: Stimulus, traces: Sequence[Trace]) -> Predictions:
            answers, spaces = zip(*map(self._answer, evaluated_models, repeat(stimulus), traces), strict=True)
            records = tuple(
                referee.record(traces[0], trace, evaluated_models[0].side) if referee else None
                for referee, trace in zip(self.referees, traces, strict=False)
            )
            if self.task == "mask":
                answers = tuple(np.array([np.mean(mask == answers[0])]) for mask in answers)
            size = None if stimulus.image is None else (stimulus.image.shape[1], stimulus.image.shape[0])
            prediction = Prediction(stimulus.index, stimulus.name, size, answers, records)
            return Predictions(self.task, spaces, (prediction,))

        return Batching(one, many)

    def _answer(self, evaluated: EvaluatedModel, stimulus: Stimulus, trace: Trace) -> tuple[Array, ClassSpace]:
        if self.task == "values":
            return np.empty(0), ClassSpace(())
        if lacking := [tensor for tensor in trace.graph.outputs if evaluated.side.recorded and tensor not in trace]:
            cause = f"its dump of {stimulus.name} lacks the output '{trace.graph.tensors[lacking[0]].name}'"
            raise RuyiError(cause, "Dump every output of every sample.", evaluated.side.model.path)
        if not (evaluated.decoder and evaluated.decoder.script):
            trace = _own_place(trace, stimulus)
        if self.task == "classes":
            scores = class_scores(trace)
            is_lost = (scores == NOT_A_SCORE).any()  # Else it would count as the first class, which is often right.
            return np.array([(NO_CLASS, 0.0)] if is_lost else top_classes(scores)), ClassSpace(
                evaluated.labels, len(scores)
            )
        placement = _for(evaluated, stimulus).placement(evaluated.side.model)
        if evaluated.decoder is None:
            return mask_on_image(class_mask(trace, placement.input_size), placement), ClassSpace(evaluated.labels)
        proposals, thresholds = (
            evaluated.decoder.propose(trace, placement),
            self.thresholds or evaluated.decoder.thresholds,
        )
        if not proposals.merge_touching:  # With a low score all cells would touch.
            thresholds = replace(thresholds, score=self.lowest_score)
        rows, boxes = proposals.selected_rows(placement, thresholds)
        answer = np.column_stack([boxes, proposals.scores[rows], proposals.classes[rows]]).astype(np.float64)
        names = evaluated.decoder.class_names(proposals, evaluated.labels)
        return answer, ClassSpace(names, proposals.class_count, proposals.background)


def _own_place(trace: Trace, stimulus: Stimulus) -> Trace:
    """Samples take turns at the places of a batch, as in use, so that a fault in any place costs its share."""
    graph = trace.graph
    if (size := batch_size(graph)) == 1:
        return trace
    fills_it = stimulus.image is not None or stimulus.arrays[0].size < graph.tensors[graph.inputs[0]].size
    return one_of_batch(trace, stimulus.index % size if fills_it else 0)


def _for(evaluated: EvaluatedModel, stimulus: Stimulus) -> Stimulus:
    is_its_own = stimulus.preprocessing is evaluated.preprocessing
    return stimulus if is_its_own else replace(stimulus, preprocessing=evaluated.preprocessing)


def _tensors_read(evaluated_models: Sequence[EvaluatedModel], referees: Sequence[Referee | None]) -> list[set[int]]:
    """Of each model, for its answer and its verdict. Empty where it takes whole traces."""
    if any(evaluated.decoder and not evaluated.decoder.reads_only_outputs for evaluated in evaluated_models):
        return []
    read = [set(evaluated.side.model.graph.outputs) for evaluated in evaluated_models]
    for own, referee in zip(read, referees, strict=False):
        if referee is not None:
            if (wanted := referee.wanted) is None:
                return []
            read[0].update(wanted[0])
            own.update(wanted[1])
    return read


def common_task(evaluated_models: Sequence[EvaluatedModel], *, judged: bool = False) -> Reading:
    """Models that are `judged` against the first need no answers that labels could check."""
    task, first = evaluated_models[0].reading, evaluated_models[0]
    if judged and evaluated_models[1:] and task is None and not recognise(first.side.model.graph).candidates:
        return "values"
    for evaluated in evaluated_models:
        if evaluated.reading is None:
            raise no_decoder(evaluated.side.model)
        if evaluated.reading != task:
            cause = f"{first.name} gives {task}, but {evaluated.name} gives {evaluated.reading}"
            raise RuyiError(cause, "Evaluate them separately.")
    assert task is not None
    return task


def predict(
    evaluated_models: Sequence[EvaluatedModel],
    samples: SampleSet,
    progress: Progress = no_progress,
    *,
    thresholds: Thresholds | None = None,
    lowest_score: float = LOWEST_SCORE,
    referees: Sequence[Referee | None] = (),
) -> Reduced[Predictions]:
    """Cancelling keeps what was done. `thresholds` replace the decoders' own suppression."""
    for evaluated in evaluated_models:
        evaluated.side.require_runnable()
        if isinstance(evaluated.side, DumpRunner) and not evaluated.side.has_many and len(samples) > 1:
            raise RuyiError(
                "this dump holds one sample only", "Dump them all, or give just that input.", evaluated.side.model.path
            )
    unstarted = tuple(replace(evaluated, side=evaluated.side.fresh()) for evaluated in evaluated_models)
    task = common_task(evaluated_models, judged=bool(referees))
    runners = [evaluated.side for evaluated in unstarted]
    kept: Sequence[set[int] | None]
    if not ((threads := threads_without_traces(runners)) and (kept := _tensors_read(unstarted, referees))):
        threads, kept = threads_with_traces(runners), [None] * len(runners)
    job = _PredictJob(unstarted, task, thresholds, lowest_score, tuple(referees), kept)
    what = phrase("Running the samples")
    return reduce_samples(job, samples, what, progress, keep_on_cancel=True, most_threads=threads)
