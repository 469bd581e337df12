"""numba's side of `compiled`: its dispatcher, with a cache in the folder that we choose."""

import hashlib
import inspect
import logging
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

_log = logging.getLogger(__name__)


def make_dispatcher(
    function: Callable[..., Any], signatures: tuple[str, ...], options: Mapping[str, Any], folder: Path | None
) -> Any:
    if signatures and folder is not None:
        try:
            return _compile(function, signatures, options, _cache(function, folder))
        except Exception:  # The cache stands on numba's private names, which any release may change in any way.
            _log.info("numba's cache does not work, so %s is compiled at each start", function.__name__, exc_info=True)
    return _compile(function, signatures, options, None)


def _compile(function: Callable[..., Any], signatures: tuple[str, ...], options: Mapping[str, Any], cache: Any) -> Any:
    if not signatures:
        options = {"no_cpython_wrapper": True, **options}
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if signatures:
        if cache is not None:
            dispatcher._cache = cache
        names = {**vars(numba.types), "const": lambda array: array.copy(readonly=True)}
        for signature in signatures:
            dispatcher.compile(eval(signature, names))
        dispatcher.disable_compile()
    return dispatcher


def _source_stamp(function: Callable[..., Any]) -> str:
    """Covers the kernel modules that the function's module imports from: numba alone would miss a change there."""
    modules = [function.__module__]
    for name in modules:
        homes = {str(getattr(value, "__module__", "")) for value in vars(sys.modules[name]).values()}
        modules.extend(sorted(home for home in homes if home.startswith(f"{__package__}.") and home not in modules))
    sources = (Path(inspect.getfile(sys.modules[name])).read_bytes() for name in modules)
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _cache(function: Callable[..., Any], folder: Path) -> Any:
    from numba.core import caching

    stamp = _source_stamp(function)

    class Locator(caching._CacheLocator):  # type: ignore[misc]
        _py_file = inspect.getfile(function)

        @classmethod
        def from_function(cls, *_: object) -> "Locator":
            return cls()

        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> str:
            return stamp

        def get_disambiguator(self) -> str:
            return stamp[:16]  # So that a process which still runs older code never writes to the same file.

    class Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):  # type: ignore[misc]
        """A damaged file or a full disk costs a compilation, not the run."""

        _impl_class = Implementation

        def load_overload(self, *key: object) -> Any:
            try:
                return super().load_overload(*key)
            except (OSError, EOFError, pickle.UnpicklingError):
                with suppress(OSError):
                    self.flush()
                return None

        def save_overload(self, *entry: object) -> None:
            with suppress(OSError):
                super().save_overload(*entry)

    return Cache(function)
