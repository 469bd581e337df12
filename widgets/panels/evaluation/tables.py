"""An evaluation's figures, by model and by class."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QColor, QIcon, QPixmap

from ruyi.engine.views.detections.box_view import FATES, Fate
from ruyi.engine.views.evaluation import Difference, Evaluation, Result
from ruyi.widgets.panels.detections.style import fate_word
from ruyi.widgets.panels.evaluation.charts import model_colour
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import sentence, translate
from ruyi.widgets.parts.theme import Theme

_MOST_ROWS = 6
_LONGEST_TITLE = 14


def _figures(title: str, number: Callable[[Any], float | None], form: str, about: str = "") -> Column:
    return Column(
        title,
        lambda row: "" if (value := number(row)) is None else format(value, form),
        number,
        2 if form == "d" else 7,
        about,
    )


def _differences(evaluation: Evaluation, theme: Theme, title: str, find: Callable[[Any], Difference | None]) -> Column:
    """Only one that is beyond its margin has a colour and an arrow."""
    scale, digits = (1, 3) if evaluation.predictions.task == "boxes" else (100, 1)

    def text(row: Any) -> str:
        if (found := find(row)) is None:
            return ""
        arrow = ("▲ " if found.value > 0 else "▼ ") * found.is_clear
        margin = "?" if found.margin is None else f"{found.margin * scale:.{digits}f}"
        return f"{arrow}{found.value * scale:+.{digits}f} ± {margin}"

    def colour(row: Any) -> QColor:
        if (found := find(row)) is None or not found.is_clear:
            return theme.color("muted")
        return theme.color("good" if found.value > 0 else "error")

    about = translate("Evaluation", "Against the first model, with its 95% interval. “?”: fewer than five samples.")
    return Column(title, text, lambda row: found.value if (found := find(row)) else None, 15, about, color=colour)


def model_table(evaluation: Evaluation, theme: Theme) -> RecordTable:
    results, colour = evaluation.results, partial(model_colour, theme)

    def difference(title: str, applies: bool) -> list[Column]:
        return [_differences(evaluation, theme, title, lambda row: row.differences.get(None))] * applies

    def swatch(result: Result) -> QIcon:
        square = QPixmap(10, 10)
        square.fill(colour(results.index(result)))
        return QIcon(square)

    def count(fate: Fate) -> Column:
        return _figures(fate_word(fate).capitalize(), lambda row: row.fates[fate] if row.fates else None, "d")

    agreement = {
        "boxes": translate("Evaluation", "The share of all boxes that are kept, against the first model"),
        "classes": translate("Evaluation", "The share of samples with the first model's best class"),
        "mask": translate("Evaluation", "The share of pixels with the first model's class"),
    }.get(evaluation.predictions.task, "")
    statuses = {
        "sound": translate("Evaluation", "Sound"),
        "degraded": translate("Evaluation", "Degraded"),
        "broken": translate("Evaluation", "Broken"),
        "inconclusive": translate("Evaluation", "Inconclusive"),
    }
    columns = [
        Column(
            translate("Evaluation", "Verdict"),
            lambda row: statuses[row.verdict.status] if row.verdict else "",
            characters=12,
            tip=lambda row: sentence(row.verdict.summary) if row.verdict else "",
        ),
        _figures(translate("Evaluation", "Top-1"), lambda row: row.accuracy and row.accuracy.top1, ".2%"),
        *difference(translate("Evaluation", "Difference"), results[0].accuracy is not None),
        _figures(translate("Evaluation", "Top-5"), lambda row: row.accuracy and row.accuracy.top5, ".2%"),
        _figures("mAP@0.5", lambda row: row.precision and row.precision.mean.ap50, ".4f"),
        *difference(translate("Evaluation", "Difference"), results[0].precision is not None),
        _figures("mAP@0.5:0.95", lambda row: row.precision and row.precision.mean.ap, ".4f"),
        _figures(translate("Evaluation", "True"), lambda row: row.box_counts and row.box_counts.true, "d"),
        _figures(translate("Evaluation", "False"), lambda row: row.box_counts and row.box_counts.false, "d"),
        _figures(translate("Evaluation", "Missed"), lambda row: row.box_counts and row.box_counts.missed, "d"),
        _figures(translate("Evaluation", "Agreement"), lambda row: row.agreement, ".2%", agreement),
        *(count(fate) for fate in FATES if any(result.fates and result.fates[fate] for result in results)),
    ]
    name = Column(translate("Evaluation", "Model"), lambda row: row.name, icon=swatch)
    table = RecordTable(name.title, [name, *(column for column in columns if any(map(column.text, results)))])
    table.set_rows(results)
    rows = min(len(results), _MOST_ROWS) * table.verticalHeader().defaultSectionSize()
    table.setFixedHeight(rows + table.horizontalHeader().sizeHint().height() + table.fontMetrics().height() + 8)
    return table


def class_table(evaluation: Evaluation, theme: Theme) -> RecordTable | None:
    """A row is a class's key; None stands for all. A figure is its AP@0.5, or the share of it that was right."""
    sizes: dict[int | None, int] = {}
    shares: list[dict[int | None, float]] = []
    for result in evaluation.results:
        if precision := result.precision:
            classes = [(None, precision.mean), *precision.classes.items()]
            sizes |= {key: each.objects for key, each in classes}
            shares.append({key: each.ap50 for key, each in classes})
        elif accuracy := result.accuracy:
            sizes |= {key: total for key, (_, total) in accuracy.by_class().items()}
            shares.append({key: right / total for key, (right, total) in accuracy.by_class().items()})
    if not sizes:
        return None
    boxes, everything = evaluation.predictions.task == "boxes", translate("Evaluation", "All classes")
    about = translate("Evaluation", "AP@0.5 of {0}") if boxes else translate("Evaluation", "Top-1 of {0}")
    names = [result.name for result in evaluation.results]
    columns = [
        Column(
            translate("Evaluation", "Class"),
            lambda key: everything if key is None else evaluation.class_name(key),
            None,
            11 * (len(names) > 2),
        ),
        _figures(translate("Evaluation", "Count"), sizes.get, "d"),
    ]
    for model, (own, title) in enumerate(zip(shares, _titles(names), strict=True)):
        column = _figures(title, own.get, ".3f" if boxes else ".1%", about.format(names[model]))
        columns.append(replace(column, characters=6, color=partial(lambda model, _: model_colour(theme, model), model)))
        if differences := evaluation.results[model].differences:
            columns.append(_differences(evaluation, theme, translate("Evaluation", "Difference"), differences.get))
    table = RecordTable(translate("Evaluation", "Classes"), columns)
    table.set_rows(list(sizes))
    return table


def _titles(names: list[str]) -> list[str]:
    """What tells the models apart: `float` and `int8` of net_float.tflite and net_int8.tflite."""
    words = [re.split(r"[\s_.-]+", name) for name in names]
    shared = set.intersection(*map(set, words)) if len(names) > 1 else set()
    titles = [" ".join(word for word in own if word not in shared) or " ".join(own[:-1] or own) for own in words]
    return [title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…" for title in titles]
