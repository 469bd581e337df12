"""`ruyi simulate`."""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ruyi.cli import options, output
from ruyi.engine.mapper.target import load_target
from ruyi.engine.project.opening import project_at
from ruyi.engine.project.trust import require_trust, trust
from ruyi.engine.simulator.plugin_process import describe_ending
from ruyi.engine.simulator.sdk.journal import start_record
from ruyi.engine.simulator.sdk.library import Program, build_program, environment_for
from ruyi.engine.support.errors import RuyiError

_SIGNALLED = 128


def simulate(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE... [-- ARGS]", help="C or C++ files, or a project; after --, the program's own arguments."
        ),
    ],
    include: Annotated[list[Path] | None, typer.Option("--include", "-I", help="A folder of headers.")] = None,
    libraries: Annotated[
        list[str] | None, typer.Option("--library", "-l", help="A library to link: its name or its file.")
    ] = None,
    defines: Annotated[list[str] | None, typer.Option("--define", "-D", help="A macro, as NAME or NAME=VALUE.")] = None,
    target: Annotated[
        str | None, typer.Option(help="The NNIE chip; by default the one that the model was mapped for.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep each forward call's blobs there, as a dump.")
    ] = None,
    trusted: options.Trust = False,
    arguments: Annotated[list[str] | None, typer.Option("--argument", hidden=True)] = None,
) -> None:
    """Build a board program against the simulator's C library, and run it."""
    project = project_at(sources[0]) if len(sources) == 1 else None
    program = Program(tuple(sources))
    if project is not None:
        if not (program := project.program).sources:
            hint = 'Name its C files, or add sources = "main.c" under [program].'
            raise RuyiError("the project names no program", hint, project.file)
        if trusted:
            trust(project.folder)
        require_trust(project.folder, program.sources[0].name)
    if target is not None and load_target(target).family != "nnie":
        raise RuyiError(f"{target} is no NNIE chip", "Name one such as hi3516dv300, or leave --target out.")
    program = replace(
        program,
        include=(*program.include, *(include or ())),
        libraries=(*program.libraries, *(libraries or ())),
        defines=(*program.defines, *(defines or ())),
        arguments=tuple(arguments or program.arguments),
        chip=target or program.chip,
    )
    with tempfile.TemporaryDirectory(prefix="ruyi-") as scratch:
        with output.progress_bar() as progress:
            executable, problems = build_program(program, Path(scratch), progress)
            if executable is None:
                raise RuyiError.from_problems("the program does not build", problems)
            if project is not None:
                from ruyi.engine.session.program import with_files
                from ruyi.engine.session.session import Session

                program = with_files(program, Session.open(project), 0, Path(scratch), progress)
        output.tell_problems(problems)
        if record is not None:
            start_record(record)
        status = _run(executable, program, project.folder if project else None, record)
    if not 0 <= status < 256:
        hint = "To see where, build it yourself with `ruyi export sdk`, and run it in a debugger."
        output.tell(f"error: the program crashed ({describe_ending(abs(status))}). {hint}", output.STYLES["error"])
    raise typer.Exit(_SIGNALLED - status if status < 0 else min(status, 255))


def _run(executable: Path, program: Program, folder: Path | None, record: Path | None) -> int:
    environment = os.environ | environment_for(program, record)
    try:
        return subprocess.run([executable, *program.arguments], cwd=folder, env=environment).returncode
    except OSError as error:
        hint = "Check that CC and CXX build for this computer, not for the board."
        raise RuyiError(f"the program does not start ({error.strerror})", hint, program.sources[0]) from None
