"""What `ruyi compare --board DIR` adds to its output."""

import math
from dataclasses import dataclass
from typing import Any

from ruyi.cli import output
from ruyi.engine.analysis.board.table import BOARD_COLUMNS, board_record
from ruyi.engine.analysis.board.three_way import ThreeWay


@dataclass(frozen=True)
class BoardReport:
    result: ThreeWay

    @property
    def record(self) -> dict[str, Any]:
        """The value of the JSON key `board`."""
        departure = self.result.board_departure
        return {
            "sample": self.result.sample or None,
            "layers": [board_record(layer) for layer in self.result.layers],
            "not_dumped": self.result.missing,
            "first_departure": departure.name if departure else None,
            "cause": departure.cause if departure else None,
            "conclusions": [text for _, text in self.result.conclusions()],
        }

    def print(self) -> None:
        result = self.result
        columns = [c for c in BOARD_COLUMNS.values() if any(c.value(row) is not None for row in result.layers)]
        sides = "Float, simulation" if any(row.quantization for row in result.layers) else "Simulation"
        output.say(f"\n{sides} and board{f' on {result.sample}' if result.sample else ''}, as SQNR in dB", "bold")
        rows = [[row.label, row.op, row.cause, *(column.text(row) for column in columns)] for row in result.layers]
        styles = [output.STYLES[row.level] for row in result.layers]
        output.print_table(["Layer", "Op", "Cause", *(c.title for c in columns)], rows, text_columns=3, styles=styles)
        if result.missing:
            output.say(f"The board did not dump {result.missing} of the {result.missing + len(rows)} tensors.")
        for level, text in result.conclusions():
            output.say(text, output.STYLES[level])

    def missed(self, lowest: float) -> str:
        """For `--fail-below`: why the board is too far from the simulation, if it is."""
        below = [
            row.label
            for row in self.result.layers
            if row.to_simulation.condition not in {"all zero", "empty"}
            and (-math.inf if row.to_simulation.cosine is None else row.to_simulation.cosine) < lowest
        ]
        text = f"{len(below)} of the board's layers are below a cosine of {lowest:g} to the simulation"
        return f"{text}; the first is {below[0]}." if below else ""
