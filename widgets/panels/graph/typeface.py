"""The graph's fonts. They remember what they measured, because that costs as much as drawing, on every frame."""

from functools import cache, lru_cache

from PySide6.QtGui import QFont, QFontMetricsF, QPainter

_TEXTS_REMEMBERED = 2048


class Typeface:
    def __init__(self, family: str, pixels: int, bold: bool) -> None:
        self.font = QFont(family)
        self.font.setPixelSize(pixels)
        self.font.setBold(bold)
        self.font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
        metrics = QFontMetricsF(self.font)
        self.width = lru_cache(_TEXTS_REMEMBERED)(metrics.horizontalAdvance)
        self.elided = lru_cache(_TEXTS_REMEMBERED)(metrics.elidedText)


_shared = cache(Typeface)


def typeface(painter: QPainter, pixels: int, *, bold: bool = False) -> Typeface:
    return _shared(painter.font().family(), pixels, bold)
