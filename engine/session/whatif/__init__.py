"""Trying other quantization on a session, one layer at a time."""
