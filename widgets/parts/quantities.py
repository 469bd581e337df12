"""The one name of each quantity that several panels show, and what it means."""

from typing import NamedTuple

from ruyi.widgets.parts.text import translate


class Quantity(NamedTuple):
    name: str
    meaning: str = ""


def metrics() -> dict[str, Quantity]:
    """By the keys of a comparison's columns, in the order in which they are offered."""
    return {
        "isolated_sqnr_db": Quantity(
            translate("Quantities", "Isolated SQNR"),
            translate("Quantities", "In dB, of the layer alone, fed the reference's input."),
        ),
        "sqnr_db": Quantity(
            translate("Quantities", "Cumulative SQNR"),
            translate("Quantities", "In dB, with the error of all earlier layers."),
        ),
        "cosine": Quantity(
            translate("Quantities", "Cosine"),
            translate("Quantities", "Of the whole tensor: it can hide one wrong channel."),
        ),
        "max_abs_error": Quantity(
            translate("Quantities", "Max error"), translate("Quantities", "The largest difference, in real values.")
        ),
        "relative_distance": Quantity(
            translate("Quantities", "Distance"),
            translate("Quantities", "Euclidean distance over the reference's length."),
        ),
        "saturated_share": Quantity(
            translate("Quantities", "Saturated"),
            translate("Quantities", "The share of the candidate's values at an end of their range."),
        ),
        "reference_mean": Quantity(translate("Quantities", "Reference mean")),
        "candidate_mean": Quantity(translate("Quantities", "Candidate mean")),
        "reference_std": Quantity(translate("Quantities", "Reference deviation")),
        "candidate_std": Quantity(translate("Quantities", "Candidate deviation")),
        "isolated_cosine": Quantity(translate("Quantities", "Isolated cosine")),
        "isolated_max_abs_error": Quantity(translate("Quantities", "Isolated max error")),
        "isolated_relative_distance": Quantity(translate("Quantities", "Isolated distance")),
        "isolated_saturated_share": Quantity(translate("Quantities", "Isolated saturated")),
    }


def effect() -> Quantity:
    return Quantity(
        translate("Quantities", "Effect"),
        translate("Quantities", "The output SQNR in dB if only this layer were quantized. Diagnose measures it."),
    )
