"""Making machine code of kernels that are written in Python, and calling it."""
