"""Evaluating a session's models over a data set."""
