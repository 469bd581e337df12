"""The arithmetic behind the value that was clicked."""
