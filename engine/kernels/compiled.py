"""The one way to make a numba kernel. Nothing here imports numba until a kernel is first called."""

import hashlib
import importlib
import importlib.metadata
import os
import pkgutil
import platform
import sys
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

P = ParamSpec("P")
R = TypeVar("R")

_FOLDER = Path(__file__).parent
_KERNELS: list["Compiled[..., Any]"] = []
_LOCK = threading.RLock()


class Compiled(Generic[P, R]):
    """A function that is compiled, or fetched from the cache, when it is first needed."""

    def __init__(self, function: Callable[P, R], signatures: tuple[str, ...], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.plain = function
        self._signatures = signatures
        self._options = options
        self._dispatcher: Any = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = (self._dispatcher or self.load())(*args, **kwargs)
        return result

    def load(self) -> Any:
        """numba's own callable."""
        from ruyi.engine.kernels.jit import make_dispatcher

        with _LOCK:
            if self._dispatcher is None:
                self._dispatcher = make_dispatcher(self.plain, self._signatures, self._options, cache_folder())
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self.load()._numba_type_


def compiled(*signatures: str, **options: Any) -> Callable[[Callable[P, R]], Compiled[P, R]]:
    """Compile a function for exactly these signatures. It releases the GIL, and divides as NumPy does.

    A signature is numba's, such as `"void(const(float32[::1]), int64[::1])"`. Mark each array that is only read with
    `const`, so that read-only arrays are accepted too. With no signature, it is a helper for other kernels to call.
    """

    def decorate(function: Callable[P, R]) -> Compiled[P, R]:
        kernel = Compiled(function, signatures, options)
        if signatures:
            _KERNELS.append(kernel)
        return kernel

    return decorate


def warm_up(progress: Progress = no_progress) -> None:
    """Compile every kernel in this folder, unless an earlier start has."""
    folder = cache_folder()
    sources = b"".join(path.read_bytes() for path in sorted(_FOLDER.glob("*.py")))
    marker = folder / f"ready-{_digest(sources)}" if folder else None
    if marker and marker.exists():
        return
    progress(phrase("Compiling kernels"), 0, 0)
    for module in pkgutil.iter_modules([str(_FOLDER)]):
        importlib.import_module(f"{__package__}.{module.name}")
    kernels = list(_KERNELS)
    for done, kernel in enumerate(kernels):
        progress(phrase("Compiling kernels"), done, len(kernels))
        kernel.load()
    if marker:
        with suppress(OSError):
            for stale in marker.parent.glob("ready-*"):
                stale.unlink()
            marker.touch()
    progress(phrase("Compiling kernels"), len(kernels), len(kernels))


@cache
def cpu_features() -> frozenset[str]:
    """What kernels may use, in LLVM's words. numba's own variables narrow it, as they narrow numba."""
    from llvmlite import binding

    listed = os.environ.get("NUMBA_CPU_FEATURES")
    if listed is None:
        if os.environ.get("NUMBA_CPU_NAME") or os.environ.get("NUMBA_ENABLE_AVX") == "0":
            return frozenset()
        try:
            listed = binding.get_host_cpu_features().flatten()
        except RuntimeError:
            return frozenset()
    return frozenset(feature[1:] for feature in listed.split(",") if feature.startswith("+"))


@cache
def cache_folder() -> Path | None:
    """The first place that can be written to. Each install and each kind of processor has a folder of its own."""
    import platformdirs
    from llvmlite import binding

    processor = platform.machine(), os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    identity = _FOLDER, sys.version, importlib.metadata.version("numba"), processor, sorted(cpu_features())
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for parent in (chosen, _FOLDER / "__pycache__", platformdirs.user_cache_path("ruyi", appauthor=False)):
        if parent:
            folder = Path(parent) / f"kernels-{_digest(ascii(identity).encode())}"
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                # Not `tempfile`, which on Windows keeps trying other names in a folder that refuses it.
                probe = folder / uuid.uuid4().hex
                probe.touch()
                probe.unlink()
                return folder
    return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
