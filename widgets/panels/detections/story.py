"""A box's trail in words. Layers are links, by their place in the trail's errors."""

import html
import re
from collections.abc import Sequence

from ruyi.engine.views.detections.box_trail import BoxTrail, Origin, RegionError, Suspect
from ruyi.engine.views.detections.box_view import BoxView, label_of
from ruyi.engine.views.detections.scene import BOARD
from ruyi.widgets.panels.detections import style
from ruyi.widgets.parts.text import localized, sentence, translate
from ruyi.widgets.services.overlays import decibels

HEAD_LINK = "head"


def headline(trail: BoxTrail, view: BoxView, lowest_score: float) -> str:
    match, other, standing = trail.match, view.other, view.standing(trail.match)
    label = f"<b>{html.escape(label_text(match.either.label))}</b>"
    if other is None:
        return translate("Box", "{0}, with a score of {1:.2f}.").format(label, match.either.score)
    title = f"<b>{style.SIGNS[standing]} {style.fate_word(standing).capitalize()}:</b> {label}"
    sources = (match.reference or trail.reference, match.candidate or trail.other)
    scores = [f"{source.score:.2f}" if source else translate("Box", "nothing") for source in sources]
    text = (
        translate("Box", "{0} scores {1} in the reference and {2} on the board.")
        if other == BOARD
        else translate("Box", "{0} scores {1} in the reference and {2} in the candidate.")
    )
    return f"{text.format(title, *scores)} {_reason(trail, lowest_score)}"


def label_text(label: str) -> str:
    return translate("Box", "class {0}").format(label) if label.isdecimal() else label


def _reason(trail: BoxTrail, lowest_score: float) -> str:
    match, absence = trail.match, trail.absence(lowest_score)
    if match.fate == "relabelled" and match.candidate:
        return translate("Box", "It became {0}.").format(html.escape(label_text(match.candidate.label)))
    if match.fate in {"kept", "shifted"}:
        text = translate("Box", "The two boxes have an IoU of {0:.2f}.").format(match.iou)
        if match.candidate and trail.other and abs(match.candidate.score - trail.other.score) >= 0.005:
            moved = translate("Box", "{0} The second comes from another cell or anchor; in this one it scores {1:.2f}.")
            return moved.format(text, trail.other.score)
        return text
    if absence == "class":
        return translate("Box", "Another class wins in that cell.")
    if absence == "suppressed":
        return translate("Box", "Both pass the threshold, but one has moved or is suppressed by another box.")
    worst = trail.values[0] if trail.values else None
    if absence == "score" and worst and worst.is_score and worst.reference and worst.other:
        name = translate("Box", "objectness") if worst.name == "objectness" else translate("Box", "class score")
        text = translate("Box", "Its {0} went from {1:.3g} to {2:.3g}")
        text = text.format(name, worst.reference.real, worst.other.real)
        if worst.at_head and worst.at_head[0] is not None:
            text += translate("Box", " (at the head, from {0:.3g} to {1:.3g})").format(*worst.at_head)
        return sentence(text)
    return ""


def value_name(name: str, classes: Sequence[str]) -> str:
    if name.startswith("class "):
        return label_text(label_of(classes, int(name.removeprefix("class "))))
    return translate("Box", "objectness") if name == "objectness" else name


def place(trail: BoxTrail, head_name: str) -> str:
    origin: Origin | None = trail.other or trail.reference
    if origin is None:
        return ""
    link = f"<a href='{HEAD_LINK}'>{html.escape(head_name)}</a>" if head_name else ""
    if (site := origin.site) is None:
        text = translate("Box", "Proposal {0} of {1}.") if link else translate("Box", "Proposal {0}.")
        return text.format(origin.row, link)
    text = translate("Box", "Head {0} ({1}×{2}), row {3}, column {4}").format(
        link or site.head, site.level.rows, site.level.columns, site.row, site.column
    )
    if site.level.anchors > 1:
        text += translate("Box", ", anchor {0}").format(site.anchor)
    return sentence(text + (" ({:.0f}×{:.0f} px)".format(*site.anchor_size) if site.anchor_size else ""))


def blame(trail: BoxTrail, lowest_score: float) -> list[str]:
    if not trail.suspects:
        return []
    first = trail.suspects[0].error
    if first.isolated is None:
        text = translate("Box", "Under the box, the SQNR falls most at {0}, to {1}.")
        return [text.format(_link(trail, first), decibels(first.inside))]
    if first.verdict.level == "ok":
        text = translate("Box", "No layer is at fault by itself. Under the box, {0} adds most error ({1}).")
        return [
            f"{text.format(_link(trail, first), decibels(first.isolated))} {_when_corrected(trail, 0, lowest_score)}"
        ]
    return [_fault(trail, place, suspect, lowest_score) for place, suspect in enumerate(trail.suspects)]


def _fault(trail: BoxTrail, place: int, suspect: Suspect, lowest_score: float) -> str:
    error = suspect.error
    own = decibels(error.isolated or error.inside)
    text = translate("Box", "{0} is wrong by itself ({1}).").format(_link(trail, error), own)
    channels = (
        html.escape(sentence(re.split("[:：]", localized(error.verdict.reason))[0])) if error.verdict.channels else ""
    )
    return " ".join(filter(None, (text, channels, _when_corrected(trail, place, lowest_score))))


def _when_corrected(trail: BoxTrail, place: int, lowest_score: float) -> str:
    if (score := trail.suspects[place].score) is None:
        return ""
    text = (
        translate("Box", "Corrected too, the score is {0:.2f}")
        if place
        else translate("Box", "With it corrected, the score is {0:.2f}")
    ).format(score)
    if trail.match.fate == "lost" and score >= lowest_score and trail.absence(lowest_score) == "score":
        return translate("Box", "{0}: <b>the box is back</b>.").format(text)
    return sentence(text)


def _link(trail: BoxTrail, error: RegionError) -> str:
    return f"<a href='{trail.errors.index(error)}'>{html.escape(error.layer.label)}</a>"
