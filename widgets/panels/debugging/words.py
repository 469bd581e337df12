"""Breakpoints and stops in words, and the numbers that people type."""

from ruyi.engine.views.state import State
from ruyi.engine.views.stepping import Breakpoint, Hit
from ruyi.widgets.parts.text import translate


def condition_text(breakpoint: Breakpoint) -> str:
    low, high = breakpoint.low, breakpoint.high
    if breakpoint.kind == "always":
        return translate("Breakpoints", "always, before it runs")
    if breakpoint.kind == "nan":
        return translate("Breakpoints", "NaN or infinity")
    if breakpoint.kind == "cosine":
        return translate("Breakpoints", "cosine below {0:g}").format(low or 0)
    if breakpoint.kind == "sqnr":
        return translate("Breakpoints", "SQNR below {0:g} dB").format(low or 0)
    if breakpoint.kind == "saturation":
        return translate("Breakpoints", "saturation above {0:g}%").format(100 * (high or 0))
    if low is not None and high is not None:
        return translate("Breakpoints", "a value outside {0:g} to {1:g}").format(low, high)
    if low is not None:
        return translate("Breakpoints", "a value below {0:g}").format(low)
    return translate("Breakpoints", "a value above {0:g}").format(high or 0)


def measured_text(hit: Hit) -> str:
    kind, value = hit.breakpoint.kind, hit.value
    if kind == "always":
        return ""
    if value is None:
        return translate("Breakpoints", "one side is all zero or NaN")
    if kind == "nan":
        text = translate("Breakpoints", "{0:,} in the reference") if hit.in_reference else "{0:,}"
        return text.format(int(value))
    return {"cosine": f"{value:.5f}", "sqnr": f"{value:.1f} dB", "saturation": f"{value:.1%}"}.get(kind, f"{value:.6g}")


def hit_text(state: State) -> str:
    if (hit := state.hit) is None:
        return ""
    label = state.layers[hit.layer].label
    if hit.breakpoint.kind == "always":
        return translate("Breakpoints", "Stopped at the breakpoint before {0}.").format(label)
    text = translate("Breakpoints", "Stopped after {0}: {1} ({2}).")
    return text.format(label, condition_text(hit.breakpoint), measured_text(hit))


def read_number(text: str) -> float | None:
    """As people type one: with a point or a comma, in hexadecimal, or `nan` and `inf`."""
    text = text.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(int(text, 16)) if "0x" in text.lower() else float(text)
    except (ValueError, OverflowError):
        return None
