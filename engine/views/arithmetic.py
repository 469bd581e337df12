"""How one value was computed, for the Arithmetic panel."""

from ruyi.engine.analysis.inspection.arithmetic import Arithmetic, can_explain, explain_value

__all__ = ["Arithmetic", "can_explain", "explain_value"]
