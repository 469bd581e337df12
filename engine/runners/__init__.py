"""What gives a trace for a sample: Ruyi's interpreter, a folder of dumps, or a real runtime."""

from ruyi.engine.runners.runner import InterpreterRunner, Runner

__all__ = ["InterpreterRunner", "Runner"]
