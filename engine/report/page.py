"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from ruyi.engine.analysis.comparison.comparison import Comparison
from ruyi.engine.analysis.comparison.table import COLUMNS
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.sensitivity.effect import FIGURES, Effects
from ruyi.engine.analysis.verdict import Verdict
from ruyi.engine.graph import Array
from ruyi.engine.report.charts import layers_svg, picture_svg
from ruyi.engine.report.svg import data_uri, marked_up
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.shipped import resource

_SHOWN = ("isolated_sqnr_db", "sqnr_db", "cosine", "max_abs_error", "relative_distance", "saturated_share")


@dataclass(frozen=True, eq=False)
class Shot:
    """A sample's image with both models' boxes drawn on it."""

    caption: str
    image: Array


@dataclass(frozen=True, eq=False)
class Report:
    reference: str
    candidate: str
    preprocessing: str
    comparison: Comparison | None
    """None for a model that was examined alone."""
    findings: Sequence[Finding] | None
    """None where no diagnosis was made."""
    verdict: Verdict | None = None
    effects: Effects | None = None
    shots: Sequence[Shot] = ()
    problems: Sequence[Problem] = ()


def render(report: Report) -> str:
    import jinja2

    # Names come from users' files, so everything is escaped; the charts escape their own text.
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "picture": picture_svg,
        "marked_up": marked_up,
        "layer_chart": layers_svg,
        "jpeg": lambda image: data_uri(image, "jpeg"),
    }
    template = environment.from_string(resource("report", "report.html").read_text("utf-8"))
    return template.render(
        report=report, figures=FIGURES, columns=[COLUMNS[key] for key in _SHOWN], version=metadata.version("ruyi-ide")
    )
