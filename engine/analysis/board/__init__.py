"""Holding a board's values against the simulation, layer by layer."""
