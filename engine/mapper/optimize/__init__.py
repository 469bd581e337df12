"""Passes that simplify a float model and leave its results as they were."""

from ruyi.engine.graph import Model
from ruyi.engine.mapper.optimize.activations import fuse_activations
from ruyi.engine.mapper.optimize.constants import fold_constants
from ruyi.engine.mapper.optimize.no_ops import drop_no_ops
from ruyi.engine.mapper.optimize.origins import record_origins
from ruyi.engine.mapper.optimize.padding import fold_padding
from ruyi.engine.mapper.optimize.scales import fold_scales
from ruyi.engine.mapper.optimize.spelled import join_gelus
from ruyi.engine.mapper.optimize.transposes import merge_transposes
from ruyi.engine.mapper.rewriter import NOTHING, Keep

__all__ = [
    "Keep",
    "drop_no_ops",
    "fold_constants",
    "fold_padding",
    "fold_scales",
    "fuse_activations",
    "join_gelus",
    "merge_transposes",
    "optimize",
    "record_origins",
]


def optimize(model: Model, keep: Keep = NOTHING, *, explicit_padding: bool = True) -> Model:
    """Every pass. Without `explicit_padding`, a PAD folds only where SAME or VALID can stand for it."""
    model = record_origins(model.with_fixed_sizes())
    for simplify in (fold_constants, drop_no_ops, merge_transposes, drop_no_ops, fold_scales, fuse_activations):
        model = simplify(model, keep)
    return fold_padding(model, keep, explicit=explicit_padding)
