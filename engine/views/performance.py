"""The shown model's estimated speed on an NNIE chip."""

from ruyi.engine.mapper.target import load_target
from ruyi.engine.simulator.cost import Chip, Estimate, chip_names, estimate_cost
from ruyi.engine.views.state import State

__all__ = ["Chip", "Estimate", "chip_names"]


def estimate(state: State, chip: str) -> Estimate:
    """For the worker."""
    assert state.session is not None and state.model is not None
    # A board's dump has the graph of the simulation beside it, but not its segments.
    reference = state.session.reference.model
    model = reference if reference.graph is state.model.graph else state.model
    return estimate_cost(model, load_target(chip), state.session.project.map_options)
