"""A RuyiStudio project folder as a project of ours. Importing writes nothing."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ruyi.engine.formats.inputs.listing import files_listed, locate
from ruyi.engine.formats.nnie.cfg import Config, is_mapper_config, read_config
from ruyi.engine.formats.nnie.dot import DOT_NAME, read_dot
from ruyi.engine.formats.nnie.sim_ini import read_sim_ini
from ruyi.engine.formats.nnie.values import parse_blob_name
from ruyi.engine.formats.nnie.wk import read_wk
from ruyi.engine.project import PROJECT_FILE, Project
from ruyi.engine.support.errors import Problem, RuyiError, skipping
from ruyi.engine.support.files import read_text
from ruyi.engine.support.names import natural_key
from ruyi.engine.support.phrases import phrase

_DEEPEST, _MOST_FOLDERS = 3, 500
_CHIPS = {"3559a": "hi3559a", "3519a": "hi3519a", "3516dv300": "hi3516dv300", "3516cv500": "hi3516cv500"}
_NAMED_FILES = {
    "prototxt_file": phrase("network"),
    "caffemodel_file": phrase("weights"),
    "image_list": phrase("image list"),
    "mean_file": phrase("mean"),
    "roi_coordinate_file": phrase("calibration boxes"),
}
# By the maker in their names, in the order in which they stand for a board.
_DUMPS = {
    "inst": phrase("board or instruction simulator dumps"),
    "func": phrase("functional simulator dumps"),
    "quant": phrase("mapper dumps"),
    "caffe": phrase("Caffe dumps"),
}


@dataclass(frozen=True)
class Item:
    what: str
    name: str
    """Its path from the project's folder, or as the `.cfg` writes it."""
    status: str
    """found, missing or damaged"""
    remark: str = ""
    path: Path | None = None


@dataclass(frozen=True)
class StudioImport:
    folder: Path
    items: tuple[Item, ...]
    project: Project | None
    """None where there is neither a network nor a dump to open."""

    def require_project(self) -> Project:
        if self.project is None:
            summary = phrase("this RuyiStudio project has neither a network nor dumps")
            raise RuyiError.from_problems(summary, _problems(self.folder, self.items), self.folder)
        return self.project


def is_studio_project(folder: Path) -> bool:
    """It has a mapper `.cfg`, or the folders that RuyiStudio makes, and no project file of ours."""
    try:
        if not folder.is_dir() or (folder / PROJECT_FILE).exists():
            return False
        made = any((folder / name).is_dir() for name in ("mark_prototxt", "mapper_quant", "sim_out"))
        return made or any(map(is_mapper_config, folder.glob("*.cfg")))
    except OSError:
        return False


def import_studio(folder: Path) -> StudioImport:
    survey = _Survey(folder)
    config = survey.configuration()
    named = survey.named_files(config) if config else {}
    target, dumps = survey.compiled_models(), survey.dumps()
    survey.side_files(has_dumps=bool(dumps))
    network = named.get("prototxt_file") or survey.only(".prototxt")
    on_device = next((dumps[maker] for maker in ("inst", "func", "quant") if maker in dumps), None)
    project = Project(name=folder.resolve().name, target=target, problems=_problems(folder, survey.items))
    follows_config = config is not None and not survey.lost & {"prototxt_file", "mean_file"}
    if follows_config and config:
        project = replace(project, config=config.path)
    elif network:
        project = replace(
            project, reference=network, weights=named.get("caffemodel_file") or survey.only(".caffemodel")
        )
    runs = follows_config and not survey.lost
    if dumps and not runs:
        # The dumps are then all that can be looked into.
        first = dumps.get("caffe") or on_device
        project = replace(project, reference=first, weights=None, candidate=None if first == on_device else on_device)
    elif on_device:
        project = replace(project, board=on_device)
    return StudioImport(folder, tuple(survey.items), project if project.reference or project.config else None)


def _problems(folder: Path, items: tuple[Item, ...] | list[Item]) -> tuple[Problem, ...]:
    return tuple(
        Problem("warning", f"{item.status} {item.what}: {item.name}", item.remark, folder, cause=f"{item.status}-file")
        for item in items
        if item.status != "found"
    )


class _Survey:
    def __init__(self, folder: Path) -> None:
        self.folder, self.items = folder, list[Item]()
        self.lost: set[str] = set()
        """The keys of the `.cfg` whose files cannot be used."""
        self._files: list[Path] = []
        for count, (place, folders, names) in enumerate(os.walk(folder)):
            deep = len(Path(place).relative_to(folder).parts) >= _DEEPEST or count > _MOST_FOLDERS
            folders[:] = [] if deep else sorted(name for name in folders if not name.startswith("."))
            self._files += [Path(place, name) for name in sorted(names, key=natural_key)]

    def only(self, suffix: str) -> Path | None:
        found = self._with_suffix(suffix)
        return found[0] if len(found) == 1 else None

    def configuration(self) -> Config | None:
        """Of several, the first that is for the chip."""
        configs = []
        for path in filter(is_mapper_config, self._with_suffix(".cfg")):
            try:
                configs.append(read_config(path))
            except RuyiError as error:
                self._damaged(phrase("configuration"), path, error)
        configs.sort(key=lambda config: config.integer("is_simulation"))
        for config in configs:
            self._found(
                phrase("configuration"),
                config.path,
                "" if config is configs[0] else phrase("Open it to use it instead."),
            )
        if not self.items:
            self.items.append(
                Item(phrase("configuration"), "*.cfg", "missing", phrase("Without it the net cannot be mapped."))
            )
        return configs[0] if configs else None

    def named_files(self, config: Config) -> dict[str, Path]:
        """Those that the configuration names. One that has moved within the folder is given too."""
        files: dict[str, Path] = {}
        has_mean = any(int(setting.value) % 3 for setting in config.given("norm_type"))
        for key, what in _NAMED_FILES.items():
            needed = key in {"prototxt_file", "caffemodel_file", "image_list"} or (key == "mean_file" and has_mean)
            given = [setting for setting in config.given(key) if setting.value != "null"]
            if needed and not given:
                self.lost.add(key)
                self.items.append(Item(what, f"[{key}]", "missing", phrase("{0} names none.", config.path.name)))
            for position, setting in enumerate(given if needed or key != "mean_file" else ()):
                if path := locate(setting.value, config.path):
                    self._found(what, files.setdefault(key, path) if not position else path)
                    if key == "image_list" and config.integer("image_type", position) and path.is_file():
                        self._images(path)
                    continue
                self.lost.add(key)
                place, name = (
                    phrase("line {0} of {1}", setting.line, config.path.name),
                    re.split(r"[\\/]", setting.value)[-1],
                )
                moved = next((file for file in self._files if file.name.lower() == name.lower()), None)
                remark = (
                    phrase("Correct {0} to {1}.", place, self._name(moved))
                    if moved
                    else phrase("Copy it there, or correct {0}.", place)
                )
                self.items.append(Item(what, setting.value, "missing", remark))
                if moved:
                    files.setdefault(key, moved)
        return files

    def compiled_models(self) -> str | None:
        """Returns the chip: the one in Eclipse's settings, or else the first that loads the `.wk`."""
        chips: list[str] = []
        for name in (".cproject", ".project"):
            with skipping("looking for the chip", RuyiError):
                text = read_text(self.folder / name).lower()
                named = [chip for word, chip in _CHIPS.items() if word in text]
                chips += named if len(named) == 1 else []
        for path in self._with_suffix(".wk"):
            try:
                wk = read_wk(path)
                if not wk.crc_ok:
                    raise RuyiError(wk.problems[0].message)
            except RuyiError as error:
                self._damaged(phrase("compiled model"), path, error)
                continue
            chips += wk.chips
            runs_on = phrase("the functional simulator") if wk.functional else ", ".join(wk.chips) or phrase("a chip")
            self._found(phrase("compiled model"), path, phrase("For {0}.", runs_on))
        return chips[0] if chips else None

    def dumps(self) -> dict[str, Path]:
        """By maker."""
        counts: dict[tuple[str, Path], int] = {}
        for file in self._files:
            if (blob := parse_blob_name(file.name)) and blob.maker in _DUMPS:
                counts[blob.maker, file.parent] = counts.get((blob.maker, file.parent), 0) + 1
        for (maker, folder), count in counts.items():
            self._found(_DUMPS[maker], folder, phrase("{0} files.", count))
        return dict(reversed(counts.keys()))

    def side_files(self, *, has_dumps: bool) -> None:
        readers = {
            DOT_NAME: (phrase("layer ids"), read_dot),
            "nnie_sim.ini": (phrase("simulator settings"), read_sim_ini),
        }
        for path in self._files:
            if path.name in readers:
                what, read = readers[path.name]
                try:
                    read(path)
                    self._found(what, path)
                except RuyiError as error:
                    self._damaged(what, path, error)
            elif path.name.endswith("_detResult.txt"):
                self._found("detections", path)
        if has_dumps and not any(path.name == DOT_NAME for path in self._files):
            self.items.append(
                Item(phrase("layer ids"), DOT_NAME, "missing", phrase("Numbered dumps will pair by order and size."))
            )

    def _images(self, image_list: Path) -> None:
        try:
            self.items[-1] = replace(self.items[-1], remark=phrase("{0} images.", len(files_listed(image_list))))
        except RuyiError as error:
            self.lost.add("image_list")
            remark = f"{error.cause.partition(':')[0].capitalize()}."
            self.items.append(
                Item(phrase("calibration images"), phrase("those in {0}", self._name(image_list)), "missing", remark)
            )

    def _with_suffix(self, suffix: str) -> list[Path]:
        return [path for path in self._files if path.suffix.lower() == suffix]

    def _name(self, path: Path) -> str:
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    def _found(self, what: str, path: Path, remark: str = "") -> None:
        self.items.append(Item(what, self._name(path), "found", remark, path))

    def _damaged(self, what: str, path: Path, error: RuyiError) -> None:
        self.items.append(Item(what, self._name(path), "damaged", str(replace(error.problems[0], path=None)), path))
