"""The tabbed editor."""
