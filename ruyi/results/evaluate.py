"""The result of `evaluate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.session.evaluation.evaluating import Evaluation
from ruyi.engine.session.evaluation.evaluating import Result as ModelResult
from ruyi.engine.session.evaluation.predicting import EvaluatedModel
from ruyi.engine.session.session import Session
from ruyi.engine.tasks.measures import SIGNAL, SMALL_SIGNAL
from ruyi.results.records import Rows, problem_record
from ruyi.results.result import Block, Line, Result, Table, counted, verdict_line

_LARGEST_PRINTED_MATRIX = 20
_MOST_CONFUSIONS = 10


@dataclass(frozen=True)
class ModelScores:
    """From 0 to 1. What does not apply is None."""

    name: str
    top1: float | None
    top5: float | None
    map50: float | None
    map: float | None
    agreement: float | None
    """With the first model."""
    verdict: Verdict | None
    """Against the first model."""


class EvaluateResult(Result):
    def __init__(
        self,
        sessions: Sequence[Session],
        evaluated_models: Sequence[EvaluatedModel],
        samples: SampleSet,
        evaluation: Evaluation,
    ) -> None:
        self._evaluation = evaluation
        self.models = [_scores(result) for result in evaluation.results]
        self.samples = len(evaluation.predictions.samples)
        problems = [problem for session in sessions for problem in session.problems]
        problems += [
            problem for evaluated in evaluated_models if evaluated.decoder for problem in evaluated.decoder.problems
        ]
        self.problems = tuple(dict.fromkeys([*problems, *samples.problems, *evaluation.problems]))
        ways = {
            evaluated.name: evaluated.preprocessing.describe() for evaluated in evaluated_models if samples.has_images
        }
        alike = len(set(ways.values())) == 1
        self.remarks = tuple(
            dict.fromkeys(f"Images{'' if alike else f' for {name}'}: {way}" for name, way in ways.items())
        )

    def _record(self) -> dict[str, Any]:
        return {
            "samples": self.samples,
            "truth": self._evaluation.truth,
            "models": [_record(result, self._evaluation) for result in self._evaluation.results],
            "problems": [problem_record(problem) for problem in self.problems],
        }

    def blocks(self) -> Iterator[Block]:
        return _blocks(self._evaluation)

    def missed(self, lowest: float) -> str:
        """Why `--fail-below` is not met, if it is not."""
        return _missed(self._evaluation, lowest)


def _scores(result: ModelResult) -> ModelScores:
    accuracy, mean = result.accuracy, result.precision.mean if result.precision else None
    top1, top5 = (accuracy.top1, accuracy.top5) if accuracy else (None, None)
    return ModelScores(
        result.name,
        top1,
        top5,
        mean.ap50 if mean else None,
        mean.ap if mean else None,
        result.agreement,
        result.verdict,
    )


def _record(result: ModelResult, evaluation: Evaluation) -> dict[str, Any]:
    record: dict[str, Any] = {"name": result.name}
    if accuracy := result.accuracy:
        classes = accuracy.classes
        confusion = {"classes": classes, "labels": [*map(evaluation.class_name, classes)]}
        record |= {"top1": accuracy.top1, "top5": accuracy.top5}
        record["confusion"] = {**confusion, "counts": Rows(partial(accuracy.rows, classes))}
    if precision := result.precision:
        record |= {"map50": precision.mean.ap50, "map": precision.mean.ap}
        record["classes"] = [
            {
                "category": key,
                "label": evaluation.class_name(key),
                "objects": each.objects,
                "ap50": each.ap50,
                "ap": each.ap,
                "precision50": each.curves[0],
            }
            for key, each in precision.classes.items()
        ]
    if result is not evaluation.results[0]:
        record["agreement"] = result.agreement
    if result.verdict is not None:
        record["verdict"] = result.verdict.to_dict()
    return record if result.fates is None else {**record, "fates": result.fates}


def _figures(result: ModelResult) -> dict[str, str]:
    figures: dict[str, str] = {}
    if result.accuracy:
        figures |= {"Top-1": f"{result.accuracy.top1:.2%}", "Top-5": f"{result.accuracy.top5:.2%}"}
    if result.precision:
        figures |= {"mAP@0.5": f"{result.precision.mean.ap50:.4f}", "mAP@0.5:0.95": f"{result.precision.mean.ap:.4f}"}
    if result.agreement is not None:
        figures["Agreement"] = f"{result.agreement:.2%}"
    return figures | {fate.capitalize(): str(count) for fate, count in (result.fates or {}).items()}


def _blocks(evaluation: Evaluation) -> Iterator[Block]:
    results = evaluation.results
    if judged := [(result.verdict, result.name) for result in results if result.verdict]:
        yield from (verdict_line(verdict, name if judged[1:] else "") for verdict, name in judged)
        yield Line()
    if evaluation.predictions.task == "values":
        return
    yield from _class_blocks(evaluation)
    figures = [_figures(result) for result in results]
    titles = list(dict.fromkeys(title for own in figures[::-1] for title in own))
    rows = [
        [result.name, *(own.get(title, "") for title in titles)] for result, own in zip(results, figures, strict=True)
    ]
    yield Table(["Model", *titles], rows)
    count = len(evaluation.predictions.samples)
    labelled = f"labels from {evaluation.truth}" if evaluation.truth else "no labels"
    against = f" Agreement is with {results[0].name}." if results[1:] else ""
    yield Line(f"\n{counted(count, 'sample')}, {labelled}.{against}")


def _class_blocks(evaluation: Evaluation) -> Iterator[Block]:
    results, name = evaluation.results, evaluation.class_name
    if precisions := [result.precision.classes for result in results if result.precision]:
        objects = {key: each.objects for classes in precisions for key, each in classes.items()}
        rows = [
            [name(key), str(objects[key]), *(f"{own[key].ap50:.3f}" if key in own else "" for own in precisions)]
            for key in sorted(objects)
        ]
        yield Table(["AP@0.5", "Objects", *(result.name for result in results)], rows)
        yield Line()
    for result in results:
        if (accuracy := result.accuracy) is None:
            continue
        if len(classes := accuracy.classes) <= _LARGEST_PRINTED_MATRIX:
            yield Line(f"{result.name}: true classes down, predicted across")
            counts = accuracy.matrix(classes).tolist()
            rows = [[name(key), *(str(n or ".") for n in row)] for key, row in zip(classes, counts, strict=True)]
            yield Table(["", *(name(key)[:8] for key in classes)], rows)
        else:
            wrong = sorted((-n, pair) for pair, n in accuracy.confusion.items() if pair[0] != pair[1])
            rows = [[name(true), name(taken), str(-n)] for n, (true, taken) in wrong[:_MOST_CONFUSIONS]]
            yield Table([f"{result.name}: true class", "Taken for", "Samples"], rows, text_columns=2)
        yield Line()


def _missed(evaluation: Evaluation, lowest: float) -> str:
    if evaluation.cancelled:
        return "The evaluation was stopped, so --fail-below cannot be met."
    if sum(problem.cause == "skipped" for problem in evaluation.problems) > len(evaluation.predictions.samples):
        return "Most samples could not be read, so --fail-below cannot be met."
    if evaluation.predictions.task == "values":
        return "These models give no classes, boxes or masks, so --fail-below cannot be met. Use --fail-on."
    is_thinned = any(problem.cause == "unknown-class" for problem in evaluation.problems)
    for result in evaluation.results if evaluation.truth else evaluation.results[1:]:
        figure = result.precision.mean.ap50 if result.precision else result.agreement
        figure = result.accuracy.top1 if result.accuracy else figure
        if figure is None:
            return "Neither model found a box, so --fail-below cannot be met."
        if figure < lowest:
            return f"{result.name} reaches {figure:.4f}, which is below {lowest:g}."
        if is_thinned and result.verdict and result.verdict.status in {"degraded", "broken"}:
            return f"The score of {result.name} leaves out the samples of an unknown class. {result.verdict.summary}"
        # The agreement is of the best class in one output, and cannot speak for what breaks elsewhere.
        verdict = None if evaluation.truth else result.verdict
        if verdict and verdict.status == "broken" and verdict.metric in {SIGNAL.metric, SMALL_SIGNAL.metric}:
            return f"The agreement of {result.name} leaves out what is wrong. {verdict.summary}"
    return ""
