"""Breakpoints, watches, and the commands that edit and export blobs."""
