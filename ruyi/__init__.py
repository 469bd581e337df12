"""Ruyi finds where a quantized network diverges from its float original.

The names in `__all__` are the public API, described in docs/python-api.md. Everything else may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ruyi.api import compare, diagnose, evaluate, quantize, tune
    from ruyi.engine.formats.load import load_model as load
    from ruyi.engine.formats.save import save_model as save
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
    "compare",
    "diagnose",
    "evaluate",
    "load",
    "quantize",
    "save",
    "tune",
]

# Imported on first use, so that `ruyi --help` does not wait for NumPy.
_HOMES = {
    "AllOpsResolver": "engine.ops.resolver.AllOpsResolver",
    "Blob": "engine.interpreter.Blob",
    "ErrorReporter": "engine.interpreter.ErrorReporter",
    "Interpreter": "engine.interpreter.Interpreter",
    "Model": "engine.graph.Model",
    "MutableOpResolver": "engine.ops.resolver.MutableOpResolver",
    "RuyiError": "engine.support.errors.RuyiError",
    "Trace": "engine.interpreter.Trace",
    "compare": "api.compare",
    "diagnose": "api.diagnose",
    "evaluate": "api.evaluate",
    "quantize": "api.quantize",
    "tune": "api.tune",
    "load": "engine.formats.load.load_model",
    "save": "engine.formats.save.save_model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'ruyi' has no attribute '{name}'")
        module, _, attribute = _HOMES[name].rpartition(".")
        return getattr(importlib.import_module(f"ruyi.{module}"), attribute)


def __dir__() -> list[str]:
    return list(__all__)
