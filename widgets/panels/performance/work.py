"""What each layer takes on any processor: multiplications and bytes."""

from collections.abc import Callable, Sequence

from ruyi.engine.views.costs import LayerWork
from ruyi.widgets.parts.table import Column, RecordTable
from ruyi.widgets.parts.text import translate


class WorkTable(RecordTable):
    def __init__(self) -> None:
        def count(title: str, value: Callable[[LayerWork], int]) -> Column:
            return Column(title, lambda row: f"{value(row):,}" if value(row) else "", value, 13)

        def share(row: LayerWork) -> str:
            return f"{row.macs / self._macs:.1%}" if row.macs else ""

        columns = [
            Column(translate("Performance", "Layer"), lambda row: row.label),
            Column(translate("Performance", "Op"), lambda row: row.op, characters=20),
            count(translate("Performance", "MACs"), lambda row: row.macs),
            Column(translate("Performance", "Share"), share, lambda row: row.macs, 6),
            count(translate("Performance", "Weight bytes"), lambda row: row.weight_bytes),
            count(translate("Performance", "Output bytes"), lambda row: row.output_bytes),
        ]
        super().__init__(translate("Performance", "Work by layer"), columns)
        self._macs = 0

    def show_work(self, rows: Sequence[LayerWork]) -> str:
        """Returns the totals in words."""
        self._macs = sum(row.macs for row in rows)
        self.set_rows(rows)
        text = translate("Performance", "{0:,} MACs, {1:,} bytes of weights")
        return text.format(self._macs, sum(row.weight_bytes for row in rows))
