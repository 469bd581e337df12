"""The `ruyi` command."""

import difflib
import functools
import gc
import importlib
import importlib.util
import inspect
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from types import CodeType
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ruyi.engine.support.encoding import CHOSEN, checked_encoding
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.names import printable
from ruyi.engine.support.progress import SECONDS_FOR_THE_GIL
from ruyi.engine.support.streams import guard_streams
from ruyi.engine.support.writes import sparing_inputs

BAD_INPUT = 2
_VERBOSE = "--verbose"
_OBJECTS_AT_THE_START, _OBJECTS_BETWEEN_COLLECTIONS = 300_000, 50_000
"""Imports and reading two models make about 200,000 objects, of which hardly any are garbage."""
_QUIET_LIBRARIES = {"OPENBLAS_THREAD_TIMEOUT": "4", "OPENCV_FOR_THREADS_NUM": "1"}
"""Their idle threads spin on the cores that the samples need: each copy of OpenBLAS for 0.1 s after it is loaded."""

# Command -> its function, in the module of the same name under `ruyi/cli/`.
COMMANDS = {
    "open": "open_window",
    "info": "info",
    "run": "run",
    "map": "map_command",
    "compare": "compare",
    "diagnose": "diagnose",
    "tune": "tune",
    "detect": "detect",
    "eval": "eval_command",
    "profile": "profile",
    "export": "export",
    "simulate": "simulate",
    "convert": "convert",
    "edgetpu": "edgetpu",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(f"ruyi {metadata.version('ruyi-ide')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
    verbose: Annotated[bool, typer.Option(_VERBOSE, help="Log each step, and each that was set aside.")] = False,
) -> None:
    """Find where a quantized network diverges from its float original.

    `ruyi` alone, or `ruyi PATH...`, opens the window.
    """


def _shared_options(
    *,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of lists, labels and other text files. Detected by default.")
    ] = None,
) -> None:
    CHOSEN.flag = checked_encoding(encoding) if encoding else None


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    own, shared = inspect.signature(command, eval_str=True), inspect.signature(_shared_options).parameters

    @functools.wraps(command)
    def extended(**given: Any) -> None:
        _shared_options(**{name: given.pop(name) for name in shared})
        # The window's jobs each spare the inputs of what is open then.
        with nullcontext() if command.__name__ == COMMANDS["open"] else sparing_inputs():
            command(**given)

    vars(extended)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *shared.values()])
    extended.__annotations__ = command.__annotations__ | _shared_options.__annotations__
    return extended


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """The help would show a type beside a flag, which takes no value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


def build_app(names: Sequence[str] = tuple(COMMANDS)) -> typer.Typer:
    app = typer.Typer(
        cls=_Group, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_root)
    for name in names:
        command = getattr(importlib.import_module(f"ruyi.cli.{name}"), COMMANDS[name])
        app.command(name, cls=_Command)(_with_shared_options(command))
    return app


def _listing_app() -> typer.Typer:
    """The commands with their descriptions and nothing else, which is all that `ruyi --help` shows."""
    app = build_app(())
    for name, function in COMMANDS.items():
        # Importing the module would import the engine. Its compiled code holds the docstring.
        loader: Any = getattr(importlib.util.find_spec(f"ruyi.cli.{name}"), "loader", None)
        defined = (code for code in loader.get_code(loader.name).co_consts if isinstance(code, CodeType))
        description = next(code.co_consts[0] for code in defined if code.co_name == function)
        app.command(name, help=inspect.cleandoc(description))(lambda: None)
    return app


def _app_for(words: list[str]) -> typer.Typer:
    """Only the command that runs is imported."""
    if words in (["--help"], ["-h"], ["--version"]):
        return _listing_app()
    return build_app(words[:1] if words and words[0] in COMMANDS else tuple(COMMANDS))


def _with_command(arguments: list[str]) -> list[str]:
    """Paths alone mean `open`."""
    if arguments[:1] == ["simulate"] and "--" in arguments:  # The parser would not say which words followed it.
        end = arguments.index("--")
        return [*arguments[:end], *(word for own in arguments[end + 1 :] for word in ("--argument", own))]
    if "_RUYI_COMPLETE" in os.environ or (arguments and (arguments[0] in COMMANDS or arguments[0].startswith("-"))):
        return arguments
    if arguments and "@" not in arguments[0] and not os.path.exists(arguments[0]):  # noqa: PTH110  (That can raise.)
        close = difflib.get_close_matches(arguments[0].lower(), COMMANDS, 1, 0.6)
        hint = f"Did you mean `ruyi {close[0]}`?" if close else "`ruyi --help` lists the commands."
        raise RuyiError(f"there is no command or file '{arguments[0]}'", hint)
    return ["open", *arguments]


def _without_verbose(arguments: list[str]) -> list[str]:
    """`--verbose` may stand anywhere, with any command."""
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if _VERBOSE not in own:
        return arguments
    logging.basicConfig(format="%(relativeCreated)6d ms %(name)s: %(message)s")
    logging.getLogger("ruyi").setLevel(logging.DEBUG)
    return [word for word in own if word != _VERBOSE] + arguments[len(own) :]


def _collect_more_often(*_: object) -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def start() -> None:
    """`main` as a whole process. Searching the libraries' long-lived objects for garbage would cost it a fifth."""
    is_job = not (COMMANDS.keys() - {"open"}).isdisjoint(sys.argv[1:2])  # One long search would stall the window.
    gc.set_threshold(_OBJECTS_AT_THE_START if is_job else _OBJECTS_BETWEEN_COLLECTIONS)
    gc.callbacks.append(_collect_more_often)
    sys.setswitchinterval(SECONDS_FOR_THE_GIL)
    for name, value in _QUIET_LIBRARIES.items():
        os.environ.setdefault(name, value)
    guard_streams()
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A Windows code page cannot show every layer name.
    try:
        words = _with_command(_without_verbose(list(sys.argv[1:] if arguments is None else arguments)))
        try:
            _app_for(words)(words, prog_name="ruyi")
        finally:
            print(end="", flush=True)  # A full disk shows only now.
    except RuyiError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError:
        print("error: there is not enough memory for this job. Try a smaller input size.", file=sys.stderr)
        sys.exit(BAD_INPUT)
