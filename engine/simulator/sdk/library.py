"""The C library's files, and building a program against them."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.simulator.compiler import SDK, SOURCE_SUFFIXES, Compiler, has_failed, is_c
from ruyi.engine.simulator.sdk.journal import FOLDER_VARIABLE
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_bytes, write_together
from ruyi.engine.support.progress import Progress, no_progress
from ruyi.engine.support.writes import rewriting

CHIP_VARIABLE = "RUYI_CHIP"

# What tells an earlier export from the vendor's headers, or from the user's own build file.
_MARK = {".h": b"RUYI_", ".c": b"ruyi_call(", ".txt": b"project(ruyi_sdk"}


@dataclass(frozen=True)
class Program:
    """A board program in C or C++."""

    sources: tuple[Path, ...] = ()
    include: tuple[Path, ...] = ()
    libraries: tuple[str, ...] = ()
    """Names, as -l takes them, or files."""
    defines: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    chip: str | None = None


def write_sdk(folder: Path) -> list[Path]:
    """The headers and sources. They start the Python that writes them, unless RUYI_PYTHON names another."""
    own = [file for file in sorted(SDK.rglob("*")) if file.is_file()]
    files = {folder / file.relative_to(SDK): read_bytes(file) for file in own}
    for file in files:
        if file.is_file() and _MARK[file.suffix] not in read_bytes(file, allow_empty=True):
            raise RuyiError("this file is not Ruyi's, and would be replaced", "Name another folder with -o.", file)
    python = "".join(_in_c_string(byte) for byte in os.fsencode(sys.executable))
    setting = folder / "src" / "ruyi_python.h"
    files[setting] = files[setting].replace(b'"python"', f'"{python}"'.encode())
    with rewriting():
        write_together(files)
    return list(files)


def _in_c_string(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"


def build_program(
    program: Program, folder: Path, progress: Progress = no_progress
) -> tuple[Path | None, list[Problem]]:
    """The executable in `folder`, or None, and what the compiler said."""
    for source in program.sources:
        read_bytes(source)
        if source.suffix.lower() not in SOURCE_SUFFIXES:
            hint = "Name .c, .cc, .cpp or .cxx files. The program's own arguments go after --."
            raise RuyiError("this is not a C or C++ source", hint, source)
    leading = next((source for source in program.sources if not is_c(source)), program.sources[0])
    linker, objects, problems = Compiler.for_source(leading), [], []
    # The library's headers come first, so that a project may hold the vendor's too.
    include, sources = [SDK / "include", *program.include], [*program.sources, *sorted(SDK.glob("src/*.c"))]
    for done, source in enumerate(sources):
        progress(source.name, done, len(sources))
        objects.append(folder / f"{done}-{source.stem}.obj")
        defines = program.defines if source in program.sources else ()
        problems += Compiler.for_source(source).compile(source, objects[-1], include, defines)
    executable = folder / (leading.stem + ".exe" * (sys.platform == "win32"))
    if not has_failed(problems):
        problems += linker.link(leading, objects, executable, program.libraries)
    return None if has_failed(problems) else executable, list(dict.fromkeys(problems))


def environment_for(program: Program, record: Path | None) -> dict[str, str]:
    """What a program that `build_program` made needs besides this process's own variables."""
    chosen = {CHIP_VARIABLE: program.chip, FOLDER_VARIABLE: record and record.absolute(), "RUYI_PYTHON": sys.executable}
    return {name: str(value) for name, value in chosen.items() if value}
