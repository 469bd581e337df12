import subprocess
import sys

import numpy as np
import pytest

from ruyi.engine.kernels.native import machine
from ruyi.engine.kernels.native.plan import Form, Plan
from ruyi.engine.kernels.native.processor import Processor
from ruyi.engine.kernels.native.routine import Routine

ONE = Form((1,), np.dtype(np.float32))


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """An empty cache, and a list that grows with each compilation."""
    made, compile_object = [], machine.compile_object
    monkeypatch.setattr(machine, "cache_folder", lambda: tmp_path / "usér")
    monkeypatch.setattr(machine, "compile_object", lambda *given: made.append(given) or compile_object(*given))
    return made


def double(source, result):
    result[0] = source[0] * 2


def doubled_in_a_new_start(monkeypatch):
    engine = machine._engine.__wrapped__()
    with monkeypatch.context() as patch:
        patch.setattr(machine, "_engine", lambda: engine)
        plan = Plan()
        plan.add(Routine(double)(plan.input(0, ONE), plan.output(*ONE)))
    return plan(np.float32([7]))


def own(compilations):
    return sum(name.startswith("double") for name, _ in compilations)


def test_a_later_start_compiles_nothing_and_survives_a_damaged_cache(compilations, monkeypatch):
    assert [doubled_in_a_new_start(monkeypatch) for _ in range(2)] == [14, 14]
    assert own(compilations) == 1
    for path in machine.cache_folder().iterdir():
        path.write_bytes(path.read_bytes()[:-40])
    assert [doubled_in_a_new_start(monkeypatch) for _ in range(2)] == [14, 14]
    assert own(compilations) == 2


def test_with_nowhere_to_write_kernels_still_run(compilations, monkeypatch):
    machine.cache_folder().touch()
    assert doubled_in_a_new_start(monkeypatch) == 14


def test_another_processor_has_another_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("RUYI_KERNEL_CACHE", str(tmp_path))
    ours = machine.cache_folder.__wrapped__()
    monkeypatch.setattr(machine, "processor", lambda: Processor("x86_64-linux", "generic", "+sse2"))
    assert machine.cache_folder.__wrapped__() != ours
    assert ours.parent == tmp_path


def test_a_plan_refuses_an_array_of_another_size():
    plan = Plan()
    plan.add(Routine(double)(plan.input(0, ONE), plan.output(*ONE)))
    with pytest.raises(ValueError, match="was given"):
        plan(np.float32([]))


def test_listing_the_ops_does_not_load_llvm():
    code = "import sys, ruyi.engine.ops.resolver as r; r.AllOpsResolver(); sys.exit('llvmlite.binding' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
