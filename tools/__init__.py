"""Checks that `dev.py check` runs."""
