"""From what was measured to why: one rule for each cause, under `rules/`."""

from ruyi.engine.analysis.diagnosis.finding import Confirmation, Evidence, Finding, Place, Remedy, finding_record

__all__ = ["Confirmation", "Evidence", "Finding", "Place", "Remedy", "finding_record"]
