"""The Python console, and the output of scripts."""
