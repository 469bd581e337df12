"""Float, simulation and board as rows and columns."""

import math

from ruyi.engine.analysis.board.three_way import BoardLayer, ThreeWay
from ruyi.engine.analysis.comparison.metrics import Stats
from ruyi.engine.analysis.comparison.table import Metric


def _sqnr(stats: Stats | None) -> float | None:
    if stats is None:
        return None
    return math.inf if stats.condition == "all zero" else stats.sqnr_db


BOARD_COLUMNS: dict[str, Metric[BoardLayer]] = {
    key: Metric(key, title, ".1f", value)
    for key, title, value in (
        ("simulation_sqnr_db", "Sim to float", lambda row: _sqnr(row.quantization and row.quantization.cumulative)),
        ("simulation_isolated_sqnr_db", "Sim alone", lambda row: _sqnr(row.quantization and row.quantization.isolated)),
        ("float_sqnr_db", "Board to float", lambda row: _sqnr(row.to_float)),
        ("sqnr_db", "Board to sim", lambda row: _sqnr(row.to_simulation)),
        ("isolated_sqnr_db", "Board alone", lambda row: _sqnr(row.isolated)),
    )
}


def board_record(layer: BoardLayer) -> dict[str, str | float | None]:
    """Figures without a prefix are the board's against the simulation."""
    return {
        "name": layer.name,
        "op": layer.op,
        **{key: column.value(layer) for key, column in BOARD_COLUMNS.items()},
        "cosine": layer.to_simulation.cosine,
        "max_abs_error": layer.to_simulation.max_abs_error,
        "isolated_max_abs_error": layer.isolated.max_abs_error if layer.isolated else None,
        "cause": layer.cause or None,
        "reason": layer.reason,
    }


def board_cells(layers: ThreeWay) -> dict[int, dict[str, object]]:
    """What the board adds to a table of the pair's layers, by tensor."""
    records = {layer.tensor: board_record(layer) for layer in layers.layers}
    keys = "sqnr_db", "isolated_sqnr_db", "cause", "reason"
    return {tensor: {f"board_{key}": record[key] for key in keys} for tensor, record in records.items()}
