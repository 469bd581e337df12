"""Estimates of a model's speed on an NNIE chip."""
