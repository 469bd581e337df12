"""What the inspector's tabs share."""

from dataclasses import dataclass

from ruyi.engine.views.blob_heat import Photo
from ruyi.engine.views.blob_view import BlobPair, Side
from ruyi.widgets.parts.text import translate
from ruyi.widgets.parts.theme import Theme


@dataclass(frozen=True, eq=False)
class Subject:
    """What a tab is asked to show."""

    pair: BlobPair
    channel: int | None
    theme: Theme
    labels: tuple[str, ...] = ()
    """Class names, if the blob is a classifier's output."""
    editable: bool = False
    photo: Photo | None = None


def side_name(side: Side) -> str:
    names = {
        "reference": translate("Blob", "Reference"),
        "candidate": translate("Blob", "Candidate"),
        "difference": translate("Blob", "Difference"),
        "board": translate("Blob", "Board"),
        "board_difference": translate("Blob", "Board − simulation"),
    }
    return names[side]
