"""Trying another precision or range for a layer of the candidate."""
