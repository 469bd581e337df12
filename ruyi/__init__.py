"""Ruyi finds where a quantized network departs from its float original.

The names in `__all__` are the public API, described in docs/python-api.md. Everything else may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ruyi.engine.formats.load import load_model as load
    from ruyi.engine.graph import Model
    from ruyi.engine.interpreter import Blob, ErrorReporter, Interpreter, Trace
    from ruyi.engine.ops.resolver import AllOpsResolver, MutableOpResolver
    from ruyi.engine.support.errors import RuyiError

__all__ = [
    "AllOpsResolver",
    "Blob",
    "ErrorReporter",
    "Interpreter",
    "Model",
    "MutableOpResolver",
    "RuyiError",
    "Trace",
    "load",
]

# Imported on first use, so that `ruyi --help` does not wait for NumPy.
_HOMES = {
    "AllOpsResolver": "ops.resolver.AllOpsResolver",
    "Blob": "interpreter.Blob",
    "ErrorReporter": "interpreter.ErrorReporter",
    "Interpreter": "interpreter.Interpreter",
    "Model": "graph.Model",
    "MutableOpResolver": "ops.resolver.MutableOpResolver",
    "RuyiError": "support.errors.RuyiError",
    "Trace": "interpreter.Trace",
    "load": "formats.load.load_model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'ruyi' has no attribute '{name}'")
        module, _, attribute = _HOMES[name].rpartition(".")
        return getattr(importlib.import_module(f"ruyi.engine.{module}"), attribute)


def __dir__() -> list[str]:
    return list(__all__)
