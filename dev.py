#!/usr/bin/env python3
"""Set up and drive a checkout. Needs only Python 3.11 or later.

python dev.py run [ARGS]    open the window on the sample project, or pass ARGS to `ruyi`
python dev.py test [ARGS]   run the tests; ARGS go to pytest
python dev.py check         ruff, mypy and the import direction
python dev.py setup         only make the environment
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SAMPLE = Path("projects") / "signs"


def has_display() -> bool:
    return platform() != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


def platform() -> str:
    return sys.platform


def call(*command: str | Path) -> int:
    return subprocess.run([str(part) for part in command], cwd=ROOT, check=False).returncode


def missing_system_packages() -> list[str]:
    if platform() != "linux":
        return []
    shared = runpy.run_path(str(ROOT / "engine" / "support" / "system_libraries.py"))
    missing: list[str] = shared["missing_packages"](on_screen=has_display())
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        missing.append("fonts-dejavu-core")
    return missing


def install_system_packages() -> None:
    missing = missing_system_packages()
    if missing and shutil.which("apt-get") and os.geteuid() == 0:
        print(f"Installing the system libraries that Qt needs: {' '.join(missing)}", flush=True)
        call("apt-get", "update", "-qq")
        call("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-qq", *missing)
        missing = missing_system_packages()
    if missing:
        print(
            "Qt needs system libraries that were not found. On Debian or Ubuntu, run:\n"
            f"    sudo apt-get install {' '.join(missing)}\n"
            "Elsewhere, install the packages that hold the same libraries.",
            file=sys.stderr,
        )


def install_python_packages() -> None:
    """Does nothing when the environment already matches the pins."""
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(pins + os.fsencode(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed.sha256"
    if PYTHON.exists() and stamp.exists() and stamp.read_text(encoding="ascii") == wanted:
        return
    print(f"Installing Ruyi and its dependencies into {ENVIRONMENT}; this takes a few minutes, once.", flush=True)
    try:
        venv.create(ENVIRONMENT, with_pip=True)
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("Python could not make a virtual environment. On Debian or Ubuntu: sudo apt-get install python3-venv")
    if call(PYTHON, "-m", "pip", "install", "--quiet", "-c", "constraints.txt", "-e", ".[dev]"):
        sys.exit("The installation failed; pip's reason is above. Run the command again once it is mended.")
    # pip writes bytecode for a wheel but not for a checkout, and many containers forbid Python to.
    call(PYTHON, "-m", "compileall", "-q", "engine", "ruyi", "widgets")
    stamp.write_text(wanted, encoding="ascii")


def run(arguments: list[str]) -> int:
    ruyi = (str(PYTHON), "-m", "ruyi")
    if arguments:
        return subprocess.run([*ruyi, *arguments], check=False).returncode
    if has_display():
        return call(*ruyi, SAMPLE)
    print("There is no display, so here is the sample's comparison in the terminal.", flush=True)
    picture = SAMPLE / "build" / "street_00_boxes.png"
    return call(*ruyi, "compare", SAMPLE) or call(
        *ruyi, "detect", SAMPLE, "--input", SAMPLE / "test" / "street_00.jpg", "-o", picture
    )


def test(arguments: list[str]) -> int:
    return call(PYTHON, "-m", "pytest", *(arguments or ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]))


def check(arguments: list[str]) -> int:
    steps = [("ruff", "check"), ("ruff", "format", "--check"), ("tools.check_imports",), ("tools.check_types",)]
    return max(call(PYTHON, "-m", *step) for step in steps)


def setup(arguments: list[str]) -> int:
    print(f"The environment is ready: {PYTHON}")
    return 0


def main() -> int:
    commands = {"run": run, "test": test, "check": check, "setup": setup}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        print(__doc__, file=sys.stderr)
        return 2
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first.
        sys.exit(f"Ruyi needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    install_system_packages()
    install_python_packages()
    call(PYTHON, "-m", "tools.editor_stubs")
    return commands[sys.argv[1]](sys.argv[2:])


if __name__ == "__main__":
    sys.exit(main())
