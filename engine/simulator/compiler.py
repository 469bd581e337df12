"""Building a C or C++ plugin with the system's compiler."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ruyi.engine.support.errors import Problem, RuyiError, Severity
from ruyi.engine.support.files import read_bytes, write_bytes
from ruyi.engine.support.shipped import resource

SOURCE_SUFFIXES = frozenset({".c", ".cc", ".cpp", ".cxx"})
HEADER = resource("include", "ruyi_plugin.h")

_LIBRARY_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
_LONGEST_BUILD_SECONDS = 120
# GCC's and Clang's `file:3:9: error: text`, and Microsoft's `file(3): error C2065: text`.
_DIAGNOSTIC = re.compile(
    r"^(?P<file>.+?)(?::(?P<line>\d+)(?::\d+)?|\((?P<row>\d+)(?:,\d+)?\) ?): "
    r"(?:fatal )?(?P<kind>error|warning)(?: \w+)?: (?P<text>.+?)\r?$",
    re.MULTILINE,
)
_LOCAL_INCLUDE = re.compile(rb'#\s*include\s*"([^"\n\0]{1,200})"')


def library_path(source: Path, folder: Path) -> Path:
    """Named by its sources' content, since a process can neither reload nor overwrite a library that it has loaded."""
    digest = hashlib.sha256(read_bytes(HEADER))
    for file in source_files(source):
        digest.update(read_bytes(file, allow_empty=True))
    return folder / f"{source.stem}-{digest.hexdigest()[:12]}{_LIBRARY_SUFFIX}"


def source_files(source: Path) -> list[Path]:
    """The file, and those that it includes in quotes."""
    files = [source.resolve()]
    for file in files:
        for name in _LOCAL_INCLUDE.findall(read_bytes(file, allow_empty=True)):
            included = (file.parent / name.decode("utf-8", "replace")).resolve()
            if included not in files and included.is_file():
                files.append(included)
    return files


def build_plugin(source: Path, folder: Path) -> tuple[Path | None, list[Problem]]:
    """The library in `folder`, or None, and what the compiler said. The plugin itself is not run."""
    try:
        library = library_path(source, folder)
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch) / f"plugin{_LIBRARY_SUFFIX}"
            done = _run(_command(source, draft), scratch, source)
            said = (done.stdout + done.stderr).decode("utf-8", "replace")
            problems = [_problem(found, source) for found in _DIAGNOSTIC.finditer(said)]
            if done.returncode or not draft.is_file():
                if not any(problem.severity == "error" for problem in problems):
                    ending = " ".join(said.strip().splitlines()[-4:])
                    problems.append(Problem("error", f"it does not build: {ending}", path=source, cause="plugin-build"))
                return None, problems
            if not library.exists():
                write_bytes(library, read_bytes(draft))
    except RuyiError as error:
        return None, list(error.problems)
    return library, problems


def _run(command: list[str], folder: str, source: Path) -> subprocess.CompletedProcess[bytes]:
    in_english = {**os.environ, "LC_ALL": "C", "VSLANG": "1033"}
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=in_english,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LONGEST_BUILD_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RuyiError(f"the compiler {command[0]} did not finish ({error})", "Check CC and CXX.", source) from None


def _command(source: Path, library: Path) -> list[str]:
    variable, names = ("CC", "cc gcc clang cl") if source.suffix.lower() == ".c" else ("CXX", "c++ g++ clang++ cl")
    chosen = os.environ.get(variable, "")
    compiler = [chosen] if shutil.which(chosen) else shlex.split(chosen)
    compiler = compiler or [found for name in names.split() if (found := shutil.which(name))][:1]
    if not compiler:
        hint = f"Install GCC, Clang or Visual C++, or name yours in the variable {variable}."
        raise RuyiError("there is no compiler to build it with", hint, source)
    file = str(source.resolve())
    if Path(compiler[0]).stem.lower() in {"cl", "clang-cl"}:
        return [*compiler, "/nologo", "/LD", "/O2", "/utf-8", f"/I{HEADER.parent}", file, f"/Fe{library}"]
    # Elsewhere a missing function is an error already; on Linux it would wait for the library to be loaded.
    strict = ["-Wl,--no-undefined"] if sys.platform == "linux" else []
    return [*compiler, "-shared", "-fPIC", "-O2", "-Wall", f"-I{HEADER.parent}", file, f"-o{library}", "-lm", *strict]


def _problem(found: re.Match[str], source: Path) -> Problem:
    severity: Severity = "error" if found["kind"] == "error" else "warning"
    path = source if Path(found["file"]) == source.resolve() else Path(found["file"])
    return Problem(severity, found["text"], "", path, int(found["line"] or found["row"]), cause="plugin-build")
