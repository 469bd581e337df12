"""Install Ruyi as a user would, then run every sample and open the window on it.

    python -m tools.check_install             from a wheel built here
    python -m tools.check_install --git       from this repository's last commit, by its URL
    python -m tools.check_install --lowest    with each dependency at its lower bound, which needs Python 3.11

The environment is new and outside the checkout. It gets the newest dependencies, and none of the runtimes
until the last step, which installs that extra and compares a sample in one.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

from tools.check_imports import ORACLES

ROOT = Path(__file__).resolve().parent.parent
_SOURCES = ("docs", "engine", "projects", "resources", "ruyi", "widgets")
_SECONDS_FOR_A_STEP = 600
_COPY_SAMPLE = """
import sys
from ruyi.engine.project.sample_projects import writable_sample
print(writable_sample(sys.argv[1]))
"""
_RUN_IN_LITERT = """
import dataclasses, pathlib, sys
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.session.session import Session
session = Session.open(dataclasses.replace(read_project(pathlib.Path(sys.argv[1])), reference_runner="litert"))
print(session.reference.obstacle or (session.run().reference.outputs and session.reference.name))
assert "ai_edge_litert" not in sys.modules
"""
_READ_NARROW_WEIGHTS = """
import ml_dtypes, numpy, onnx.helper as helper, onnx, ruyi
ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2])] for name in "xy"]
nodes = [helper.make_node("Cast", ["w"], ["f"], to=onnx.TensorProto.FLOAT), helper.make_node("Mul", ["x", "f"], ["y"])]
for kind, dtype in ("BFLOAT16", ml_dtypes.bfloat16), ("FLOAT8E4M3FN", ml_dtypes.float8_e4m3fn):
    stored = numpy.array([-2, 0.5], dtype).tobytes()
    weights = onnx.TensorProto(name="w", data_type=getattr(onnx.TensorProto, kind), dims=[2], raw_data=stored)
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", *ends, [weights])), "narrow.onnx")
    result = ruyi.Interpreter(ruyi.load("narrow.onnx")).run(numpy.ones(2, numpy.float32))
    assert result.outputs[0].real.tolist() == [-2, 0.5], kind
"""


def lowest_versions() -> list[str]:
    """Each bound must name a release."""
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return [requirement.replace(">=", "==") for requirement in needed]


class Installation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        venv.create(folder / "environment", with_pip=True)
        self._programs = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
        homes = {f"XDG_{kind.upper()}_HOME": str(folder / kind) for kind in ("cache", "config", "data", "state")}
        self._variables = {**os.environ, **homes, "QT_QPA_PLATFORM": "offscreen", "PYTHONUTF8": "1"}
        self._variables.pop("PYTHONPATH", None)

    def run(self, program: str, *arguments: str | Path, status: int = 0) -> str:
        command = [str(word) for word in (self._programs / program, *arguments)]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self._variables,
            capture_output=True,
            encoding="utf-8",
            timeout=_SECONDS_FOR_A_STEP,
            check=False,
        )
        if done.returncode != status or "Traceback" in done.stderr:
            sys.exit(f"{' '.join(command)} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}")
        return done.stdout.strip()

    def build_wheel(self) -> Path:
        """From a copy, since setuptools packs whatever an earlier build left in the checkout."""
        source = self.folder / "source"
        for name in _SOURCES:
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("build", "__pycache__"))
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copyfile(ROOT / name, source / name)
        self.run("python", "-m", "pip", "wheel", "--no-deps", "--wheel-dir", self.folder, source)
        shutil.rmtree(source)
        return next(self.folder.glob("*.whl"))

    def check_no_oracle(self) -> None:
        found = self.run("python", "-c", "import pkgutil; print(*(each.name for each in pkgutil.iter_modules()))")
        if oracles := ORACLES.intersection(found.split()):
            sys.exit(f"Ruyi's dependencies bring in test oracles: {', '.join(sorted(oracles))}")

    def check_runtimes(self, package: str | Path) -> None:
        """Asking for a runtime says how to install it, and doing so is enough."""
        project = Path(self.run("python", "-c", _COPY_SAMPLE, "gesture"))
        if "[runtimes]" not in self.run("python", "-c", _RUN_IN_LITERT, project):
            sys.exit("Without the runtimes, choosing one does not say how to install them.")
        url = package.as_uri() if isinstance(package, Path) else package
        self.run("python", "-m", "pip", "install", f"ruyi-ide[runtimes] @ {url}")
        if (said := self.run("python", "-c", _RUN_IN_LITERT, project)) != "litert":
            sys.exit(f"With the runtimes, LiteRT does not run: {said}")
        print("The runtimes install, and LiteRT runs in its own process.", flush=True)

    def check_sample(self, name: str) -> None:
        project = Path(self.run("python", "-c", _COPY_SAMPLE, name))
        layers = json.loads(self.run("ruyi", "compare", project, "--json"))["layers"]
        picture = self.folder / f"{name}.png"
        self.run("ruyi", "open", project, "--screenshot", picture)
        if not layers or not picture.is_file():
            sys.exit(f"The sample {name} gave no comparison, or no picture of the window.")
        if (project / "simulate.py").is_file():
            self.run("python", project / "simulate.py", next(project.rglob("*.rwk")))
        print(f"{name}: {len(layers)} tensors compared, and the window opens.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--git", action="store_true", help="install from the repository's URL")
    parser.add_argument("--lowest", action="store_true", help="install the oldest dependencies that are allowed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ruyi 安装 ") as scratch:
        installation = Installation(Path(scratch))
        package = f"git+{ROOT.as_uri()}" if options.git else installation.build_wheel()
        installation.run("python", "-m", "pip", "install", package, *(lowest_versions() if options.lowest else ()))
        installation.check_no_oracle()
        installation.run("ruyi", "map", "--help")
        installation.run("ruyi", "info", status=2)
        installation.run("python", "-c", _READ_NARROW_WEIGHTS)
        print(f"Installed {installation.run('ruyi', '--version')}.", flush=True)
        for project_file in sorted(ROOT.glob("projects/*/ruyi.toml")):
            installation.check_sample(project_file.parent.name)
        if not options.lowest:  # The runtimes would raise the versions.
            installation.check_runtimes(package)


if __name__ == "__main__":
    main()
