"""`ruyi eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.cli import detector_options, options, output
from ruyi.engine.session.evaluation.entrants import line_up
from ruyi.engine.session.evaluation.evaluating import Evaluation, Result, TruthSource, evaluate
from ruyi.engine.session.evaluation.predicting import LOWEST_SCORE
from ruyi.engine.session.session import Session

_LARGEST_PRINTED_MATRIX = 20
_MOST_CONFUSIONS = 10


def eval_command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="MODEL...", help="Models or project folders. The first is the reference.")
    ],
    inputs: options.Inputs = None,
    truth: Annotated[
        Path | None,
        typer.Option(
            help="COCO JSON, or a folder of VOC or YOLO files. For a classifier: a list, a .npy or .npz, "
            "or the word `names` or `folders`."
        ),
    ] = None,
    fail_below: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Exit with 1 if a top-1, mAP@0.5 or, without labels, agreement is lower."),
    ] = None,
    label_offset: Annotated[int, typer.Option(help="Add this to a classifier's labels.")] = 0,
    decoder: detector_options.DecoderName = None,
    score: Annotated[
        float | None, typer.Option(min=0, max=1, help=f"The lowest score that counts; for mAP {LOWEST_SCORE}.")
    ] = None,
    iou: detector_options.Iou = None,
    agnostic: detector_options.Agnostic = None,
    anchors: detector_options.Anchors = None,
    box_order: detector_options.BoxOrder = None,
    trusted: options.Trust = False,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    weights: options.Weights = None,
    input_shapes: options.InputShapes = None,
    labels: options.Labels = None,
    profile: options.ProfileName = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Measure accuracy or mAP for several models side by side, and their agreement with the first."""
    image, sessions = options.image_options(order, mean, scale, resize), list[Session]()
    with output.working() as progress:
        for path in paths:
            project = options.project_from(
                path,
                inputs=inputs or (sessions[0].project.samples if sessions else None),
                image=image,
                input_shapes=input_shapes,
                profile=profile,
                weights=None if sessions else weights,
                labels=labels,
                truth=truth,
                trusted=trusted,
                scheduler=scheduler,
            )
            settings = {"score": score, "iou": iou, "agnostic": agnostic}
            session = Session.open(detector_options.with_decoder(project, decoder, anchors, **settings), progress)
            sessions.append(session.mapped(progress) if session.needs_mapping else session)
        entrants, samples = line_up(sessions, asked_for=decoder is not None)
        first = sessions[0].project
        source = TruthSource(first.truth, first.samples, label_offset, box_order)
        evaluation = evaluate(entrants, samples, source, progress, LOWEST_SCORE if score is None else score)
    if samples.has_images:
        ways = {entrant.name: entrant.preprocessing.describe() for entrant in entrants}
        for name, way in ways.items() if len(set(ways.values())) > 1 else [("", ways[entrants[0].name])]:
            output.tell(f"Images{name and ' for '}{name}: {way}")
    problems = [problem for session in sessions for problem in session.problems]
    problems += [problem for entrant in entrants if entrant.decoder for problem in entrant.decoder.problems]
    problems = list(dict.fromkeys([*problems, *evaluation.problems]))
    detector_options.tell_some_problems(problems)
    if as_json:
        output.print_json(
            {
                "samples": len(evaluation.predictions.samples),
                "truth": evaluation.truth,
                "models": [_record(result, evaluation) for result in evaluation.results],
                "problems": [output.problem_record(problem) for problem in problems],
            }
        )
    else:
        _print(evaluation)
    if fail_below is not None and (missed := _missed(evaluation, fail_below)):
        output.tell(missed, "bold red")
        raise typer.Exit(output.THRESHOLD_MISSED)


def _record(result: Result, evaluation: Evaluation) -> dict[str, Any]:
    record: dict[str, Any] = {"name": result.name}
    if accuracy := result.accuracy:
        classes = accuracy.classes
        confusion = {"classes": classes, "labels": [*map(evaluation.class_name, classes)]}
        record |= {"top1": accuracy.top1, "top5": accuracy.top5}
        record["confusion"] = {**confusion, "counts": accuracy.matrix(classes)}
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
    return record if result.fates is None else {**record, "fates": result.fates}


def _figures(result: Result) -> dict[str, str]:
    figures: dict[str, str] = {}
    if result.accuracy:
        figures |= {"Top-1": f"{result.accuracy.top1:.2%}", "Top-5": f"{result.accuracy.top5:.2%}"}
    if result.precision:
        figures |= {"mAP@0.5": f"{result.precision.mean.ap50:.4f}", "mAP@0.5:0.95": f"{result.precision.mean.ap:.4f}"}
    if result.agreement is not None:
        figures["Agreement"] = f"{result.agreement:.2%}"
    return figures | {fate.capitalize(): str(count) for fate, count in (result.fates or {}).items()}


def _print(evaluation: Evaluation) -> None:
    results = evaluation.results
    _print_classes(evaluation)
    figures = [_figures(result) for result in results]
    titles = list(dict.fromkeys(title for own in figures[::-1] for title in own))
    rows = [
        [result.name, *(own.get(title, "") for title in titles)] for result, own in zip(results, figures, strict=True)
    ]
    output.print_table(["Model", *titles], rows)
    count = len(evaluation.predictions.samples)
    labelled = f"labels from {evaluation.truth}" if evaluation.truth else "no labels"
    against = f" Agreement is with {results[0].name}." if results[1:] else ""
    output.say(f"\n{output.counted(count, 'sample')}, {labelled}.{against}")


def _print_classes(evaluation: Evaluation) -> None:
    results, name = evaluation.results, evaluation.class_name
    if precisions := [result.precision.classes for result in results if result.precision]:
        objects = {key: each.objects for classes in precisions for key, each in classes.items()}
        rows = [
            [name(key), str(objects[key]), *(f"{own[key].ap50:.3f}" if key in own else "" for own in precisions)]
            for key in sorted(objects)
        ]
        output.print_table(["AP@0.5", "Objects", *(result.name for result in results)], rows)
        output.say()
    for result in results:
        if (accuracy := result.accuracy) is None:
            continue
        if len(classes := accuracy.classes) <= _LARGEST_PRINTED_MATRIX:
            output.say(f"{result.name}: true classes down, predicted across")
            counts = accuracy.matrix(classes).tolist()
            rows = [[name(key), *(str(n or ".") for n in row)] for key, row in zip(classes, counts, strict=True)]
            output.print_table(["", *(name(key)[:8] for key in classes)], rows)
        else:
            wrong = sorted((-n, pair) for pair, n in accuracy.confusion.items() if pair[0] != pair[1])
            rows = [[name(true), name(taken), str(-n)] for n, (true, taken) in wrong[:_MOST_CONFUSIONS]]
            output.print_table([f"{result.name}: true class", "Taken for", "Samples"], rows, text_columns=2)
        output.say()


def _missed(evaluation: Evaluation, lowest: float) -> str:
    if evaluation.cancelled:
        return "The evaluation was stopped, so --fail-below cannot be met."
    for result in evaluation.results if evaluation.truth else evaluation.results[1:]:
        figure = result.precision.mean.ap50 if result.precision else result.agreement
        figure = result.accuracy.top1 if result.accuracy else figure
        if figure is None:
            return "Neither model found a box, so --fail-below cannot be met."
        if figure < lowest:
            return f"{result.name} reaches {figure:.4f}, which is below {lowest:g}."
    return ""
