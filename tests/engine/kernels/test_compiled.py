import subprocess
import sys

import numpy as np
import pytest

from ruyi.engine.kernels import compiled as module
from ruyi.engine.kernels.compiled import Compiled, cache_folder, cpu_features, warm_up


@pytest.fixture
def fresh(monkeypatch, tmp_path):
    """An empty cache, and a processor that is asked about again."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    for remembered in (cache_folder, cpu_features):
        remembered.cache_clear()
    yield
    for remembered in (cache_folder, cpu_features):
        remembered.cache_clear()


def first(values):
    return values[0]


def new_kernel():
    return Compiled(first, ("float32(const(float32[::1]))",), {})


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.setitem(sys.modules, first.__module__, sys.modules[__name__])


def test_a_later_start_compiles_nothing_and_survives_a_damaged_cache(fresh, importable):
    values = np.array([7], np.float32)
    assert new_kernel()(values) == 7
    later = new_kernel()
    values.flags.writeable = False
    assert later(values) == 7
    assert (later.load().stats.cache_hits.total(), later.load().stats.cache_misses.total()) == (1, 0)
    for path in cache_folder().iterdir():
        path.write_bytes(path.read_bytes()[:40])
    assert new_kernel()(values) == 7
    assert new_kernel().load().stats.cache_hits.total() == 1


def test_another_processor_has_another_folder(fresh, monkeypatch):
    ours = cache_folder()
    monkeypatch.setenv("NUMBA_CPU_FEATURES", "+sse2,-avx2")
    cache_folder.cache_clear()
    cpu_features.cache_clear()
    assert cpu_features() == {"sse2"}
    assert cache_folder() != ours


def test_an_install_that_cannot_be_written_to_uses_the_user_s_cache(fresh, monkeypatch, tmp_path):
    (tmp_path / "install").touch()
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setattr(module, "_FOLDER", tmp_path / "install")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "usér")
    assert cache_folder().parent == tmp_path / "usér"


def test_with_nowhere_to_write_kernels_still_run(monkeypatch):
    monkeypatch.setattr(module, "cache_folder", lambda: None)
    assert new_kernel()(np.array([7], np.float32)) == 7


@pytest.mark.parametrize("name", ["_CacheLocator", "CompileResultCacheImpl", "FunctionCache"])
def test_kernels_run_uncached_when_a_private_name_of_numba_s_is_gone(fresh, importable, monkeypatch, caplog, name):
    monkeypatch.delattr(f"numba.core.caching.{name}")
    with caplog.at_level("INFO", "ruyi"):
        assert new_kernel()(np.array([7], np.float32)) == 7
    assert "compiled at each start" in caplog.text
    assert not list(cache_folder().glob("*.nbc"))


@pytest.mark.parametrize("method", ["load_overload", "save_overload"])
def test_kernels_run_uncached_when_numba_s_cache_takes_other_arguments(fresh, importable, monkeypatch, method):
    monkeypatch.setattr(f"numba.core.caching.FunctionCache.{method}", lambda self: None)
    assert new_kernel()(np.array([7], np.float32)) == 7


def test_warming_up_reports_progress_only_when_there_is_work(fresh, monkeypatch, importable):
    monkeypatch.setattr(module, "_KERNELS", [new_kernel()])
    monkeypatch.setattr(module.pkgutil, "iter_modules", lambda _: [])
    reports = []
    warm_up(lambda what, done, total: reports.append((done, total)))
    warm_up(lambda what, done, total: reports.append("again"))
    assert reports == [(0, 0), (0, 1), (1, 1)]
    assert list(cache_folder().glob("*first*.nbc"))


def test_listing_the_ops_does_not_import_numba():
    code = "import sys, ruyi.engine.ops.resolver as r; r.AllOpsResolver(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
