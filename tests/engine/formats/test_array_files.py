import ast
import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from ruyi.engine.formats.inputs.array_files import load_numpy, open_numpy


@pytest.mark.parametrize("way", ["npy", "npz", "bytes"])
def test_a_file_is_sound_though_another_thread_reads_in_the_middle_of_its_header(tmp_path, way):
    values, others = np.arange(6).reshape(2, 3), []
    np.save(tmp_path / "x.npy", values)
    np.savez(tmp_path / "x.npz", x=values)
    read = {
        "npy": lambda: open_numpy(tmp_path / "x.npy")[""],
        "npz": lambda: open_numpy(tmp_path / "x.npz")["x"],
        "bytes": lambda: load_numpy((tmp_path / "x.npy").read_bytes()),
    }[way]

    def let_another_read(*_):
        """As a finalizer may, in any garbage collection."""
        if sys._getframe(1).f_code is ast.parse.__code__ and threading.get_ident() == reader:
            others.append(pool.submit(read))
            wait(others[-1:], 0.01)

    thresholds, reader = gc.get_threshold(), threading.get_ident()
    with ThreadPoolExecutor(1) as pool:
        gc.callbacks.append(let_another_read)
        gc.set_threshold(1)
        try:
            found = read()
        finally:
            gc.set_threshold(*thresholds)
            gc.callbacks.remove(let_another_read)
    for array in (found, *(other.result() for other in others)):
        np.testing.assert_array_equal(np.asarray(array), values)
