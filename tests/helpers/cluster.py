"""A real Dask scheduler and workers, as processes on the loopback address."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest


@contextmanager
def loopback_cluster(folder, workers=2):
    """Gives the scheduler's address and the workers' processes."""
    distributed = pytest.importorskip("distributed")
    contact, processes = folder / "scheduler.json", []

    def launch(role, *flags):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{role}",
            *flags,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        processes.append(
            subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], cwd=folder, stderr=subprocess.DEVNULL)
        )

    try:
        launch("scheduler", "--port", "0", "--scheduler-file", str(contact))
        for _ in range(workers):
            launch("worker", "--scheduler-file", str(contact), "--nthreads", "1", "--no-nanny")
        deadline = time.monotonic() + 60
        while not (contact.exists() and contact.read_text(encoding="utf-8").endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.1)
        address = json.loads(contact.read_text(encoding="utf-8"))["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
