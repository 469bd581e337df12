"""A finding's picture, and the error along a network, as SVG."""

import math
from collections.abc import Sequence

from ruyi.engine.analysis.comparison.comparison import LayerComparison
from ruyi.engine.analysis.diagnosis.pictures import Bars, Histogram, Images, Matrix, Picture, Scatter
from ruyi.engine.report.svg import CHARACTER_WIDTH, Drawing, Inks, Scale

_LEFT, _TOP, _RIGHT, _BOTTOM = 56, 24, 12, 20
_DECADES = 14
_ALWAYS_LABELLED = 6
_HIGHEST_DB = 80


def picture_svg(picture: Picture, width: int = 440, height: int = 220, inks: Inks | None = None) -> str:
    drawing = Drawing(width, height, inks or Inks(), picture.title)
    match picture:
        case Bars():
            _bars(drawing, picture)
        case Histogram():
            _histogram(drawing, picture)
        case Scatter():
            _scatter(drawing, picture)
        case Matrix():
            _matrix(drawing, picture)
        case Images():
            _images(drawing, picture)
    return drawing.finish()


def layers_svg(layers: Sequence[LayerComparison], width: int = 900, height: int = 240) -> str:
    drawing = Drawing(width, height, Inks(), "SQNR in dB by layer: isolated as dots, cumulative as a line")

    def points(values: Sequence[float | None]) -> dict[int, float]:
        return {place: min(db, _HIGHEST_DB) for place, db in enumerate(values) if db is not None and db < math.inf}

    cumulative = points([layer.cumulative.sqnr_db for layer in layers])
    isolated = points([layer.isolated.sqnr_db if layer.isolated else None for layer in layers])
    x = Scale.around((0, len(layers)), _LEFT, width - _RIGHT)
    y = _y_axis(drawing, [0, *cumulative.values(), *isolated.values()])
    drawing.x_axis(x, y.start)
    line = " ".join(f"{x(place):.1f},{y(db):.1f}" for place, db in cumulative.items())
    drawing.shape("polyline", points=line, fill="none", stroke=drawing.inks.muted, stroke_width=1.5)
    for place, db in isolated.items():
        if layers[place].verdict.level == "ok":
            drawing.shape("circle", cx=x(place), cy=y(db), r=2.5, fill=drawing.inks.accent)
        else:
            drawing.shape("rect", x=x(place) - 4, y=y(db) - 4, width=8, height=8, fill=drawing.inks.error)
    return drawing.finish()


def _y_axis(drawing: Drawing, values: Sequence[float], bottom: int = _BOTTOM, *, powers: bool = False) -> Scale:
    scale = Scale.around(values, drawing.height - bottom, _TOP)
    drawing.y_axis(scale, _LEFT, drawing.width - _RIGHT, powers=powers)
    return scale


def _bars(drawing: Drawing, picture: Bars) -> None:
    values, base = [*picture.values, *([] if picture.limit is None else [picture.limit])], 0.0
    if picture.logarithmic:
        powers = [math.log10(abs(value)) for value in values if value] or [0.0]
        base = math.floor(max(min(powers), max(powers) - _DECADES)) - 1
        values = [max(math.log10(abs(value)), base) if value else base for value in values]
    y = _y_axis(drawing, [base, *values], powers=picture.logarithmic)
    pitch = (drawing.width - _LEFT - _RIGHT) / max(len(picture.values), 1)
    # Where labels do not fit under every bar, only some are written.
    widest = min(max(map(len, picture.labels), default=1), 8) * CHARACTER_WIDTH + 4
    every = max(math.ceil(widest / pitch), 1) if len(picture.values) > _ALWAYS_LABELLED else 1
    for place, (label, value) in enumerate(zip(picture.labels, values, strict=False)):
        ink = drawing.inks.error if place in picture.marked else drawing.inks.accent
        left, top, size = _LEFT + pitch * place, min(y(value), y(base)), max(abs(y(value) - y(base)), 1)
        drawing.shape("rect", x=left + pitch * 0.12, y=top, width=pitch * 0.76, height=size, fill=ink)
        if place % every == 0:
            drawing.text(left + pitch / 2, y.start + 13, label, pitch * every)
    if picture.limit is not None:
        drawing.line(_LEFT, y(values[-1]), drawing.width - _RIGHT, y(values[-1]), drawing.inks.text, dashed=True)


def _histogram(drawing: Drawing, picture: Histogram) -> None:
    # A logarithmic count keeps the few clipped values visible beside the many near zero.
    heights = [math.log10(count) if count else None for count in picture.counts]
    y = _y_axis(drawing, [-0.5, 1, *(height for height in heights if height is not None)], powers=True)
    x = Scale.around([*picture.edges, *picture.limits], _LEFT, drawing.width - _RIGHT)
    drawing.x_axis(x, y.start)
    for left, right, height in zip(picture.edges, picture.edges[1:], heights, strict=False):
        if height is not None:
            width = max(x(right) - x(left), 1)
            drawing.shape(
                "rect", x=x(left), y=y(height), width=width, height=y.start - y(height), fill=drawing.inks.accent
            )
    for limit in picture.limits:
        drawing.line(x(limit), y.start, x(limit), y.end, drawing.inks.error, dashed=True)


def _scatter(drawing: Drawing, picture: Scatter) -> None:
    y = _y_axis(drawing, picture.y, _BOTTOM + 14)
    x = Scale.around(picture.x, _LEFT, drawing.width - _RIGHT)
    drawing.x_axis(x, y.start)
    drawing.text((x.start + x.end) / 2, drawing.height - 4, picture.x_label, x.end - x.start)
    drawing.text(11, (y.start + y.end) / 2, picture.y_label, y.start - y.end, turn=True)
    for across, up in zip(picture.x, picture.y, strict=True):
        drawing.shape("circle", cx=x(across), cy=y(up), r=1.5, fill=drawing.inks.accent, fill_opacity="0.6")
    if picture.line is not None and all(map(math.isfinite, picture.line)):
        slope, intercept = picture.line
        # Where the line enters and leaves the plot.
        ends = sorted((limit - intercept) / slope for limit in (y.low, y.high)) if slope else [x.low, x.high]
        first, last = max(ends[0], x.low), min(ends[1], x.high)
        if first < last:
            heights = y(slope * first + intercept), y(slope * last + intercept)
            drawing.line(x(first), heights[0], x(last), heights[1], drawing.inks.error, dashed=True)


def _matrix(drawing: Drawing, picture: Matrix) -> None:
    left, top = min(max(map(len, picture.rows), default=0) * CHARACTER_WIDTH + 14, drawing.width / 3), _TOP + 14
    width = (drawing.width - left - _RIGHT) / max(len(picture.columns), 1)
    height = (drawing.height - top - 4) / max(len(picture.rows), 1)
    finite = [value for row in picture.values for value in row if math.isfinite(value)]
    shade = Scale.around(finite, 0.05, 0.6)
    for column, name in enumerate(picture.columns):
        drawing.text(left + (column + 0.5) * width, top - 4, name, width)
    for row, (name, values) in enumerate(zip(picture.rows, picture.values, strict=True)):
        middle = top + (row + 0.5) * height + 4
        drawing.text(left - 6, middle, name, left - 6, "end")
        for column, value in enumerate(values):
            x, y, opacity = left + column * width, top + row * height, shade(value) if math.isfinite(value) else 0
            ink = drawing.inks.accent
            drawing.shape("rect", x=x, y=y, width=width - 2, height=height - 2, fill=ink, fill_opacity=f"{opacity:.2f}")
            drawing.text(x + width / 2, middle, f"{value:.3g}", width, color=drawing.inks.text)


def _images(drawing: Drawing, picture: Images) -> None:
    room = drawing.width / len(picture.images)
    for place, (caption, image) in enumerate(zip(picture.captions, picture.images, strict=True)):
        zoom = min((room - 8) / image.shape[1], (drawing.height - _TOP - _BOTTOM) / image.shape[0])
        width, height, middle = image.shape[1] * zoom, image.shape[0] * zoom, (place + 0.5) * room
        drawing.image(middle - width / 2, _TOP, width, height, image)
        drawing.text(middle, _TOP + height + 14, caption, room)
