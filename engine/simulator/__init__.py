"""A stand-in for an NNIE board: its blobs, its task queue, its CPU layers, and estimates of its speed."""
