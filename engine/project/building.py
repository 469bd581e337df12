"""Mapping a project's reference into its candidate, and knowing when the last result still holds."""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.save import require_suffix
from ruyi.engine.graph import Model
from ruyi.engine.mapper.job import Segment
from ruyi.engine.mapper.pipeline import output_suffix, write_mapped
from ruyi.engine.mapper.target import DEFAULT_TARGET, Target, load_target
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.project import Project
from ruyi.engine.project.dependencies import config_files
from ruyi.engine.project.preprocessing import other_than_configured
from ruyi.engine.project.stored import build_folder
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.progress import Progress
from ruyi.engine.support.writes import Stamp, place_for, rewriting, sparing_inputs, stamp_of
from ruyi.engine.tasks import Task, choose_task

_FINGERPRINT = "built_from"
_DEFAULT_CHIP = "hi3559a"


@dataclass(frozen=True)
class BuildResult:
    model: Model | None
    """None where a `.cfg` asks only for a check, and it passed."""
    segments: tuple[Segment, ...]
    problems: tuple[Problem, ...]


class Build:
    """One project's mapping for one target. Without `calibration`, the project's `.cfg` names the images."""

    def __init__(
        self,
        project: Project,
        reference: Model,
        calibration: SampleSet | None,
        resolver: MutableOpResolver | None = None,
        task: Task | None = None,
    ) -> None:
        self.task = task
        self.project, self.reference, self.calibration = project, reference, calibration
        self.target, self.resolver = project_target(project), resolver

    @property
    def output(self) -> Path:
        """In the project's build folder; in the user's cache where there is none."""
        source = self.reference.path or Path("model")
        parts = source.stem.removesuffix("_float"), re.sub(r"[^\w-]", "_", self.project.configuration), self.target.name
        name = "_".join(filter(None, parts)) + output_suffix(self.target)
        if (folder := build_folder(self.project)) is None:
            from platformdirs import user_cache_path

            folder = user_cache_path("ruyi") / "builds" / hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:12]
        return folder / name

    def current(self) -> Model | None:
        """The last result, if nothing that it was made from has changed."""
        with skipping("the last build", RuyiError), rewriting():
            built = load_model(self.output, input_shapes=self.project.input_shapes)
            if built.notes.get(_FINGERPRINT) == self._fingerprint(self._files()):
                return built
        return None

    def sources(self) -> tuple[Model, SampleSet]:
        """The float model with all that its `.cfg` says, and what it is calibrated on."""
        if self.project.config is None:
            assert self.calibration is not None, "only a configuration names its own samples"
            return self.reference, self.calibration
        from ruyi.engine.mapper.nnie.configured import open_config
        from ruyi.engine.mapper.nnie.settings import settings_of, with_settings

        opened, given = open_config(self.project.config), self.calibration
        model = with_settings(opened.model, replace(settings_of(opened.model), resolver=self.resolver))
        samples = opened.samples if given is None else replace(given, preprocessing=opened.preprocessing)
        return model, replace(samples, scheduler=self.project.scheduler)

    def default_destination(self) -> Path | None:
        """Where the `map` command writes unless told: where a loose `.cfg` says, or into the working directory."""
        if self.project.file is not None:
            return None
        if self.project.config is None:
            return Path(self.output.name)
        from ruyi.engine.formats.nnie.cfg import read_config
        from ruyi.engine.mapper.nnie.configured import output_path

        return output_path(read_config(self.project.config), output_suffix(self.target))

    def make(self, progress: Progress) -> BuildResult:
        """Map, in memory."""
        project, options, files = self.project, self.project.map_options, self._files()
        if project.config is not None:
            from ruyi.engine.mapper.nnie.configured import map_config

            result = map_config(
                project.config,
                self.target,
                progress,
                samples=self.calibration,
                options=options,
                resolver=self.resolver,
                scheduler=project.scheduler,
            )
            mapped, problems = result.mapped, (*result.problems, *other_than_configured(project))
        elif self.calibration is not None:
            from ruyi.engine.analysis.tuning.safeguard import safely_mapped

            task = self.task or choose_task(self.reference)
            mapped = safely_mapped(self.reference, self.target, self.calibration, options, task, progress)
            problems = mapped.problems
        if mapped is None:
            return BuildResult(None, (), problems)
        return BuildResult(replace(mapped.model, path=None, files=files), mapped.segments, problems)

    def run(self, progress: Progress, destination: Path | None = None) -> BuildResult:
        """Map and write, to `output` unless told otherwise."""
        path = destination or self.output
        require_suffix(path, output_suffix(self.target))
        # The last build may be the open candidate, and is replaced all the same.
        with nullcontext() if destination else rewriting(), sparing_inputs(self._files):
            place_for(path)
            mapped = self.make(progress)
            if mapped.model is None:
                return mapped
            # Only our own builds are marked: a file that the user names depends on nothing but its content.
            mark = {} if destination else {_FINGERPRINT: self._fingerprint(mapped.model.files)}
            model = replace(mapped.model, path=path, notes={**mapped.model.notes, **mark})
            write_mapped(model, self.target, path)
        return replace(mapped, model=model)

    def _files(self) -> dict[Path, Stamp]:
        """All that a mapping reads. The reference is in memory, so its files count as they were when it was read."""
        project, reference = self.project, self.reference
        files = [reference.path, project.weights, project.config, *project.plugins.values()]
        files += config_files(project.config, with_pictures=self.calibration is None) if project.config else []
        files += [sample.path for sample in self.calibration.samples] if self.calibration else []
        present = {path.absolute(): stamp for path in dict.fromkeys(files) if path and (stamp := stamp_of(path))}
        return {**present, **reference.files}

    def _fingerprint(self, files: Mapping[Path, Stamp]) -> str:
        project, calibration = self.project, self.calibration
        settings = (
            project.map_options,
            project.input_shapes,
            project.signature,
            calibration and calibration.preprocessing.describe(),
        )
        # The same files give other samples under another hop, or as another array of a .npz.
        cut = calibration and (calibration.request, sorted({sample.part for sample in calibration.samples}))
        facts = (
            cut,
            metadata.version("ruyi-ide"),
            self.target.name,
            settings,
            [(path.name, *files[path]) for path in files],
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def is_build(model: Model) -> bool:
    """Whether it is the plain result of mapping a project."""
    return _FINGERPRINT in model.notes


def build_mark(model: Model) -> str:
    """The fingerprint of all that a build was made from. Empty for any other model."""
    return str(model.notes.get(_FINGERPRINT, ""))


def without_build_mark(model: Model) -> Model:
    return replace(model, notes={key: value for key, value in model.notes.items() if key != _FINGERPRINT})


def project_target(project: Project) -> Target:
    return load_target(project.target or (_DEFAULT_CHIP if project.config else DEFAULT_TARGET))
