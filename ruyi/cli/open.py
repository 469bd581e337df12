"""`ruyi open`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ruyi.cli import options
from ruyi.engine.support.errors import RuyiError


@options.with_feed
def open_window(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="A project, PROJECT@CONFIGURATION, or models, dumps and images."),
    ] = None,
    screenshot: Annotated[Path | None, typer.Option(help="Run, save the window's picture here, and exit.")] = None,
    inputs: options.Inputs = None,
    order: options.Order = None,
    mean: options.Mean = None,
    scale: options.Scale = None,
    resize: options.Resize = None,
    as_json: options.Json = False,
    **feed: Any,
) -> None:
    """Open the window."""
    everything, project = [*(paths or ()), *(inputs or ())], None
    if missing := [path for path in everything if not any(map(os.path.exists, _wholes(path)))]:
        raise RuyiError("no such file", "Check the path and its spelling.", missing[0])
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        if screenshot is None:
            raise RuyiError("there is no display for the window", "Use `ruyi compare` here, or add --screenshot FILE.")
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if everything and (order or mean or scale or resize or any(value is not None for value in feed.values())):
        from ruyi.arguments import FeedArguments, Options, feed_options, image_options
        from ruyi.engine.project.opening import open_project

        project = open_project(everything)
        image = image_options(Options(order=order, mean=mean, scale=scale, resize=resize))
        project = replace(
            project, image=image.over(project.image), feed=feed_options(cast(FeedArguments, feed)).over(project.feed)
        )
    try:
        from ruyi.widgets.application import load_screen_plugin, run_window

        if _uses_x11():
            load_screen_plugin()
    except (ImportError, OSError) as error:
        raise RuyiError(f"Qt cannot start: {error}", _what_to_install()) from None
    status = run_window([] if project else everything, screenshot, project)
    if as_json and not status:
        from ruyi.cli.output import print_json

        print_json({"screenshot": screenshot})
    raise typer.Exit(status)


def _wholes(path: Path) -> list[str]:
    """`project@name` and `data.npz@x_test` name a part of what stands before the `@`."""
    text = str(path)
    return [text, *(text[:place] for place, char in enumerate(text) if char == "@" and text[place - 1] != os.sep)]


def _uses_x11() -> bool:
    usual = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    return sys.platform == "linux" and (os.environ.get("QT_QPA_PLATFORM") or usual) == "xcb"


def _what_to_install() -> str:
    from ruyi.engine.support.system_libraries import missing_packages

    if sys.platform == "linux" and (packages := missing_packages(on_screen=_uses_x11())):
        return f"On Debian or Ubuntu, run: sudo apt-get install {' '.join(packages)}"
    return "Install the system libraries that docs/install.md lists."
