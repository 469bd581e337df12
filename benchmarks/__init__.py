"""Speed, memory and quality against peers. Run one with `python -m benchmarks.NAME`."""
