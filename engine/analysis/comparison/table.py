"""A comparison as rows and columns, for the window, the terminal, JSON and CSV alike."""

import csv
import io
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from ruyi.engine.analysis.comparison.comparison import Comparison, LayerComparison
from ruyi.engine.support.files import write_bytes
from ruyi.engine.support.names import spreadsheet_safe
from ruyi.engine.support.phrases import phrase

_Row = TypeVar("_Row")


@dataclass(frozen=True)
class Metric(Generic[_Row]):
    key: str
    """Its name in JSON and CSV."""
    title: str
    style: str
    value: Callable[[_Row], float | None]

    def text(self, layer: _Row) -> str:
        value = self.value(layer)
        if value is None:
            return "-"
        return phrase("exact") if value == math.inf else format(value, self.style)


Column = Metric[LayerComparison]


def _cumulative(metric: str, title: str, style: str) -> Column:
    return Column(metric, title, style, lambda layer: getattr(layer.cumulative, metric))


def _isolated(metric: str, title: str, style: str) -> Column:
    return Column(f"isolated_{metric}", title, style, lambda layer: getattr(layer.isolated, metric, None))


COLUMNS = {
    column.key: column
    for column in (
        _cumulative("cosine", "Cosine", ".4f"),
        _cumulative("sqnr_db", "SQNR dB", ".1f"),
        _isolated("sqnr_db", "Isolated dB", ".1f"),
        _cumulative("max_abs_error", "Max error", ".3g"),
        _cumulative("relative_distance", "Distance", ".3f"),
        _cumulative("saturated_share", "Saturated", ".1%"),
        _cumulative("reference_mean", "Reference mean", ".3g"),
        _cumulative("candidate_mean", "Candidate mean", ".3g"),
        _cumulative("reference_std", "Reference deviation", ".3g"),
        _cumulative("candidate_std", "Candidate deviation", ".3g"),
        _isolated("cosine", "Isolated cosine", ".4f"),
        _isolated("max_abs_error", "Isolated max error", ".3g"),
        _isolated("relative_distance", "Isolated distance", ".3f"),
        _isolated("saturated_share", "Isolated saturated", ".1%"),
        _isolated("candidate_mean", "Isolated mean", ".3g"),
        _isolated("candidate_std", "Isolated deviation", ".3g"),
    )
}


def layer_record(layer: LayerComparison) -> dict[str, str | float | None]:
    return {
        "name": layer.name,
        "candidate_name": layer.tensor.name,
        "op": layer.op,
        **{key: column.value(layer) for key, column in COLUMNS.items()},
        "condition": layer.cumulative.condition,
        "verdict": layer.verdict.level,
        "reason": layer.verdict.reason,
        "layout_difference": bool(layer.reordered),
        "part_of": layer.naming.composite,
    }


def write_csv(comparison: Comparison, path: Path, more: Mapping[int, Mapping[str, object]] | None = None) -> None:
    """One row for each layer, then one for each unpaired tensor. `more` has further cells, by tensor."""
    fields = ["name", "candidate_name", "op", *COLUMNS, "condition", "verdict", "reason", "layout_difference"]
    more = more or {}
    fields += ["part_of", *next(iter(more.values()), ())]
    records = [{**layer_record(layer), **more.get(layer.pair.candidate, {})} for layer in comparison.layers]
    for entry in comparison.unpaired:
        name = "name" if entry.side == "reference" else "candidate_name"
        records.append({name: entry.name, "op": entry.op, "condition": "unpaired", "reason": entry.reason})
    stream = io.StringIO()
    writer = csv.DictWriter(stream, fields)
    writer.writeheader()
    for record in records:
        writer.writerow(
            {key: spreadsheet_safe(cell) if isinstance(cell, str) else cell for key, cell in record.items()}
        )
    # Excel needs the byte order mark to read names that are not ASCII.
    write_bytes(path, stream.getvalue().encode("utf-8-sig"))
