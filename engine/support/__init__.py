"""Errors, files and progress: what every other folder needs."""
