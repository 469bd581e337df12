"""Above the samples: which of them are shown."""

from collections import Counter

from PySide6.QtWidgets import QComboBox, QWidget

from ruyi.engine.views.detections.labelled import STANDINGS, Standing
from ruyi.widgets.panels.detections import style
from ruyi.widgets.panels.detections.filmstrip import Filmstrip
from ruyi.widgets.panels.detections.tiles import BY_LABELS
from ruyi.widgets.parts.controls import narrow_combo, tool_row
from ruyi.widgets.parts.text import ElidedLabel


def _offer(combo: QComboBox, titles: dict[str, str], chosen: str) -> None:
    if [*titles.values()] != [combo.itemText(place) for place in range(combo.count())]:
        combo.clear()
        for key, title in titles.items():
            combo.addItem(title, key)
    combo.setCurrentIndex(max(combo.findData(chosen), 0))


class FilterBar(QWidget):
    def __init__(self, strip: Filmstrip) -> None:
        super().__init__()
        self._strip = strip
        self.kind, self.layer = narrow_combo(self.tr("Samples to show"), 12), narrow_combo(self.tr("Model"), 8)
        self.count = ElidedLabel(muted=True)
        self.row = tool_row(self.kind, self.layer, self.count, stretch=self.count)
        self.setLayout(self.row)
        self._totals = ""
        strip.model().modelReset.connect(self._add_up)
        self.kind.activated.connect(lambda: strip.choose(kind=self.kind.currentData()))
        self.layer.activated.connect(lambda: strip.choose(layer=self.layer.currentData()))

    def follow(self) -> None:
        strip, answers = self._strip, self._strip.answers
        layers = answers.layers if answers else ()
        kinds = {"all": self.tr("All samples")}
        if len(layers) > 1:
            kinds["disagreeing"] = self.tr("Disagreements")
        if answers and strip.has_labels and answers.predictions.task == "boxes":
            kinds |= {"missed": self.tr("Missed boxes"), "false": self.tr("False boxes"), "true": self.tr("True boxes")}
        elif strip.has_labels:
            kinds |= {"false": self.tr("Wrong class"), "true": self.tr("Right class")}
        _offer(self.kind, kinds, strip.choice.kind)
        _offer(self.layer, {layer: style.layer_title(layer) for layer in layers}, strip.choice.layer)
        self.kind.setEnabled(len(kinds) > 1)
        self.layer.setVisible(len(layers) > 1 and strip.choice.kind not in {"all", "disagreeing"})
        shown = self.tr("{0} of {1}").format(len(strip.tiles), strip.total)
        self.count.setText(self.tr("Running…") if strip.is_running else shown + self._totals)

    def _add_up(self) -> None:
        """The totals also say what the signs on the pictures mean."""
        tiles, kind = self._strip.tiles, self._strip.choice.kind
        if kind in BY_LABELS and tiles and tiles[0].view:
            self._totals = f" · {BY_LABELS[kind]} {sum(tile.counts.get(kind, 0) for tile in tiles)}"
            return
        totals = Counter[Standing]()
        for tile in tiles:
            totals.update(tile.standings)
        remarked = (standing for standing in STANDINGS if totals[standing] and standing != "kept")
        self._totals = "".join(f" · {style.SIGNS[each]} {totals[each]} {style.fate_word(each)}" for each in remarked)
