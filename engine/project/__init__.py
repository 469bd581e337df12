"""What to debug: a project's settings, whether they come from `ruyi.toml`, from dropped files or from flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ruyi.engine.formats.inputs import FeedOptions, ImageOptions
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.ops.profiles import DEFAULT_PROFILE as DEFAULT_PROFILE
from ruyi.engine.simulator.sdk.library import Program
from ruyi.engine.support.errors import Problem

PROJECT_FILE = "ruyi.toml"
BUILD_FOLDER = "build"


class Dropped(NamedTuple):
    value: Any
    in_file: Any
    """What it has taken the place of."""


@dataclass(frozen=True)
class Project:
    """Paths are ready to open: a project file's relative ones have been joined to its folder."""

    name: str = ""
    file: Path | None = None
    """None for files that were opened without a project."""
    reference: Path | None = None
    """A model or a dump folder, as is `candidate`."""
    candidate: Path | None = None
    """None leaves it to the mapper, if there is something to calibrate on."""
    board: Path | None = None
    """A third side: dumps from the real device."""
    dropped: Mapping[str, Dropped] = field(default_factory=dict)
    """By field: what was given in the window. It outlasts reading the file again."""
    plugins: Mapping[str, Path] = field(default_factory=dict)
    """Layer type or name -> the Python or C file that computes it. It runs only once the project is trusted."""
    program: Program = field(default_factory=Program)
    """The board's own code. Like a plugin, it runs only once the project is trusted."""
    weights: Path | None = None
    """The reference's caffemodel, where it has another stem than the prototxt."""
    input_shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    signature: str | None = None
    """Which of a TFLite file's signatures runs. None is its first graph."""
    labels: Path | None = None
    reference_profile: str = ""
    """Empty is the arithmetic of the model's format, as for `candidate_profile`."""
    candidate_profile: str = ""
    reference_runner: str = ""
    """A real runtime's name, as is `candidate_runner`. Empty is Ruyi's interpreter."""
    candidate_runner: str = ""
    samples: tuple[Path, ...] = ()
    image: ImageOptions = field(default_factory=ImageOptions)
    feed: FeedOptions = field(default_factory=FeedOptions)
    target: str | None = None
    """None is the default target of the model or the `.cfg`."""
    calibration: tuple[Path, ...] = ()
    config: Path | None = None
    """An NNIE mapper `.cfg`."""
    map_options: MapOptions = field(default_factory=MapOptions)
    task: str | None = None
    """A task's name or a Python file; None recognises it from the graph."""
    decoder: str | None = None
    """A preset or a file; None recognises it from the graph."""
    decoder_settings: Mapping[str, object] = field(default_factory=dict)
    """As the user wrote them. Loading the decoder checks them."""
    truth: Path | None = None
    encoding: str | None = None
    """Of its lists, labels and other text files. None has each file's detected."""
    scheduler: str | None = None
    """A Dask cluster's address. It comes only from the command line, never from a file."""
    problems: tuple[Problem, ...] = ()
    configuration: str = ""
    """The one of `configurations` whose settings these are; empty for the file's own."""
    configurations: tuple[str, ...] = ()
    text: str = field(default="", repr=False, compare=False)
    """What the file said when it was read."""
    unsaved: Mapping[tuple[str, ...], Any] = field(default_factory=dict, repr=False, compare=False)
    """Changes that are in force, but could not be written to the file."""

    @property
    def title(self) -> str:
        """Loose files are named after their pair of models, and Fix or Tune may since have replaced the candidate."""
        if self.file is None and self.reference and self.candidate:
            start = f"{self.reference.name} vs "
            return start + self.candidate.name if self.name.startswith(start) else self.name
        return self.name

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path()

    def with_dropped(self, **given: Any) -> "Project":
        dropped = dict(self.dropped)
        for name, value in given.items():
            if value != (now := getattr(self, name)):
                dropped[name] = Dropped(value, dropped[name].in_file if name in dropped else now)
        return replace(self, **given, dropped=dropped)
