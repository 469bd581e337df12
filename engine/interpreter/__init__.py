"""Running a model one node at a time, and keeping what it computes."""

from ruyi.engine.interpreter.interpreter import Interpreter
from ruyi.engine.interpreter.reporter import ErrorReporter
from ruyi.engine.interpreter.trace import Blob, Trace

__all__ = ["Blob", "ErrorReporter", "Interpreter", "Trace"]
