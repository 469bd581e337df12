"""Building C and C++ plugins and programs with the system's compiler."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.support.errors import Problem, RuyiError, Severity
from ruyi.engine.support.files import read_bytes, write_bytes
from ruyi.engine.support.shipped import resource

SOURCE_SUFFIXES = frozenset({".c", ".cc", ".cpp", ".cxx"})
HEADER = resource("include", "ruyi_plugin.h")
SDK = resource("sdk")

_LIBRARY_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
_INSTALL = {
    "win32": "Install MinGW-w64, or start Ruyi from the Developer Command Prompt of Visual C++.",
    "darwin": "Install Clang with `xcode-select --install`.",
}.get(sys.platform, "Install GCC or Clang, as with `apt install build-essential`.")
_LONGEST_BUILD_SECONDS = 600
# GCC's and Clang's `file:3:9: error: text`, and Microsoft's `file(3): error C2065: text`.
_DIAGNOSTIC = re.compile(
    r"^(?P<file>.+?)(?::(?P<line>\d+)(?::\d+)?|\((?P<row>\d+)(?:,\d+)?\) ?): "
    r"(?:fatal )?(?P<kind>error|warning)(?: \w+)?: (?P<text>.+?)\r?$",
    re.MULTILINE,
)
# The GNU linker's `file:3: undefined reference to `name'`.
_UNDEFINED = re.compile(
    r"^(?:\S*ld(?:\.\w+)?: )?(?P<file>.+?):(?P<line>\d+):(?:\(.*?\):)? (?P<text>undefined .+?)\r?$", re.M
)
_LOCAL_INCLUDE = re.compile(rb'#\s*include\s*"([^"\n\0]{1,200})"')


@dataclass(frozen=True)
class Compiler:
    """Each method gives what the compiler said. It has failed if, and only if, one of those is an error."""

    command: tuple[str, ...]

    @classmethod
    def for_source(cls, source: Path) -> "Compiler":
        variable, names = ("CC", "cc gcc clang cl") if is_c(source) else ("CXX", "c++ g++ clang++ cl")
        chosen = os.environ.get(variable, "")
        command = [chosen] if shutil.which(chosen) else split_command(chosen, variable)
        command = command or [found for name in names.split() if (found := shutil.which(name))][:1]
        if not command:
            raise RuyiError(
                "there is no compiler to build it with", _INSTALL + f" Or name yours in {variable}.", source
            )
        return cls(tuple(command))

    @property
    def _is_microsoft(self) -> bool:
        return Path(self.command[0]).stem.lower() in {"cl", "clang-cl"}

    def build_library(self, source: Path, result: Path) -> list[Problem]:
        file, include = str(source.resolve()), [f"-I{HEADER.parent}", f"-I{SDK / 'include'}"]
        if self._is_microsoft:
            return self._run(["/nologo", "/LD", "/O2", "/utf-8", *include, file, f"/Fe{result}"], source, result)
        # Elsewhere a missing function is an error already; on Linux it would wait for the library to be loaded.
        strict = ["-Wl,--no-undefined"] if sys.platform == "linux" else []
        flags = ["-shared", "-fPIC", "-O2", "-Wall", *include, file, f"-o{result}", "-lm", *strict, *_own_runtime()]
        return self._run(flags, source, result)

    def compile(self, source: Path, result: Path, include: Sequence[Path], defines: Sequence[str]) -> list[Problem]:
        """For a debugger: with symbols, and not optimized."""
        flags = [*(f"-I{folder.resolve()}" for folder in include), *(f"-D{define}" for define in defines)]
        if self._is_microsoft:
            flags += ["/nologo", "/c", "/Z7", "/EHsc", "/utf-8", f"/Fo{result}"]
        else:
            flags += ["-c", "-g", "-Wall", f"-o{result}"]
        return self._run([*flags, str(source.resolve())], source, result)

    def link(self, source: Path, objects: Sequence[Path], result: Path, libraries: Sequence[str]) -> list[Problem]:
        """`source` is the file that messages name. A library is a file, or a name as -l takes it."""
        pattern = "{}.lib" if self._is_microsoft else "-l{}"
        named = [str(Path(each).resolve()) if Path(each).is_file() else pattern.format(each) for each in libraries]
        if self._is_microsoft:
            flags = ["/nologo", "/Z7", f"/Fe{result}"]
        else:
            flags = [f"-o{result}", "-lm", "-pthread", *_own_runtime()]
        return self._run([*map(str, objects), *named, *flags], source, result)

    def _run(self, flags: list[str], source: Path, result: Path) -> list[Problem]:
        try:
            done = subprocess.run(
                [*self.command, *flags],
                cwd=result.parent,
                env={**os.environ, "LC_ALL": "C", "VSLANG": "1033"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_LONGEST_BUILD_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = f"the compiler {self.command[0]} did not finish ({error})"
            raise RuyiError(cause, "Check CC and CXX.", source) from None
        said = (done.stdout + done.stderr).decode("utf-8", "replace")
        problems = [_problem(found, source) for found in (*_DIAGNOSTIC.finditer(said), *_UNDEFINED.finditer(said))]
        if (done.returncode or not result.is_file()) and not has_failed(problems):
            ending = " ".join(said.strip().splitlines()[-4:])
            problems.append(Problem("error", f"it does not build: {ending}", path=source, cause="build"))
        return problems


def has_failed(problems: Sequence[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)


def is_c(source: Path) -> bool:
    return source.suffix.lower() == ".c"


def split_command(text: str, variable: str) -> list[str]:
    """As a shell would, except that on Windows a backslash is part of a path."""
    try:
        return shlex.split(text.replace("\\", "\\\\") if sys.platform == "win32" else text)
    except ValueError as error:
        raise RuyiError(f"{variable} is not a command ({error})", "Correct the variable.") from None


def _own_runtime() -> list[str]:
    """Windows looks for MinGW's libstdc++, libgcc and libwinpthread in no folder that has them."""
    return ["-static"] if sys.platform == "win32" else []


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
            said = Compiler.for_source(source).build_library(source, draft)
            problems = [replace(problem, cause="plugin-build") for problem in said]
            if has_failed(problems):
                return None, problems
            if not library.exists():
                write_bytes(library, read_bytes(draft))
    except RuyiError as error:
        return None, list(error.problems)
    return library, problems


def _problem(found: re.Match[str], source: Path) -> Problem:
    severity: Severity = "warning" if found.groupdict().get("kind") == "warning" else "error"
    path = source if Path(found["file"]) == source.resolve() else Path(found["file"])
    return Problem(severity, found["text"], "", path, int(found["line"] or found["row"]), cause="build")
