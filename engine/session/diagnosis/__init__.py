"""Diagnosing a session, applying a remedy, and writing the report."""
