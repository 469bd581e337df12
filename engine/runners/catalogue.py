"""The real runtimes by name: those that Ruyi knows, and those that other packages add."""

import importlib.util
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ruyi.engine.runners.child import litert, ort
from ruyi.engine.runners.child.backend import Backend, from_entry_point
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase

OWN_RUNNER = "ruyi"
ENTRY_POINT_GROUP = "ruyi.runners"


@dataclass(frozen=True)
class Runtime:
    name: str
    backend: Backend
    format: str | None = None
    """The one that it runs; None for any."""
    module: str | None = None
    """What the `runtimes` extra installs for it."""
    profile: str = ""
    """The arithmetic with which Ruyi's interpreter comes nearest to it."""
    most_processes: int = 4
    """Each holds the model twice. Another package's runner gets one, because it may stand for one board."""

    @property
    def is_installed(self) -> bool:
        return self.module is None or importlib.util.find_spec(self.module) is not None

    @property
    def install_hint(self) -> str:
        if self.module == "tflite_micro":
            return phrase('Install Ruyi with its extra, on x86-64 Linux: pip install ".[runtimes]".')
        return phrase('Install Ruyi with its extra: pip install ".[runtimes]".')


def _litert(kernels: str) -> Backend:
    load = partial(litert.litert, kernels=kernels)
    return Backend(partial(load, tapped=False), partial(load, tapped=True))


_MICRO = Backend(partial(litert.micro, tapped=False), partial(litert.micro, tapped=True))
RUNTIMES = (
    Runtime("onnxruntime", Backend(ort.untouched, ort.tapped), "onnx", "onnxruntime", "onnxruntime"),
    Runtime("litert", _litert("AUTO"), "tflite", "ai_edge_litert", "xnnpack"),
    Runtime("litert-reference", _litert("BUILTIN_REF"), "tflite", "ai_edge_litert", "litert"),
    Runtime("tflite-micro", _MICRO, "tflite", "tflite_micro", "tflm"),
)


def runtime_for(model_format: str) -> Runtime | None:
    """The one with the most ops."""
    return next((runtime for runtime in RUNTIMES if runtime.format == model_format), None)


def runner_names() -> list[str]:
    return list(dict.fromkeys([OWN_RUNNER, *(runtime.name for runtime in (*RUNTIMES, *_added()))]))


def find_runtime(name: str, path: Path | None = None) -> Runtime:
    """`path` is the file that names it."""
    for runtime in (*RUNTIMES, *_added()):
        if runtime.name.lower() == name.strip().lower():
            return runtime
    hint = phrase("Choose one of {0}, or install the package that adds it.", ", ".join(runner_names()))
    raise RuyiError(f"there is no runner '{name}'", hint, path)


def _added() -> list[Runtime]:
    """Listing them runs none of their code."""
    from importlib.metadata import entry_points

    entries = entry_points(group=ENTRY_POINT_GROUP)
    return [Runtime(entry.name, Backend(partial(from_entry_point, entry)), most_processes=1) for entry in entries]
