"""Judging answers: accuracy, precision, and where a box and its error come from."""
