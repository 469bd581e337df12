"""Projects as the window opens, changes and remembers them, and the choices that its forms offer."""

from ruyi.engine.detection.presets import preset_names, read_preset
from ruyi.engine.detection.settings import parse_anchors
from ruyi.engine.formats.inputs.conventions import IMAGENET
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.formats.load import MODEL_SUFFIXES
from ruyi.engine.mapper.job import METHODS, MapOptions
from ruyi.engine.mapper.target import target_names
from ruyi.engine.project import PROJECT_FILE, Project
from ruyi.engine.project.building import project_target
from ruyi.engine.project.dependencies import (
    TEXT_SUFFIXES,
    Stamps,
    changed_files,
    missing_files,
    namesake,
    own_files,
    relocated,
    stamps_of,
    text_files,
)
from ruyi.engine.project.opening import holds_samples, is_project, without_strays
from ruyi.engine.project.preferences import Preferences, Recent
from ruyi.engine.project.sample_projects import writable_sample
from ruyi.engine.project.settings import (
    Key,
    Settings,
    as_changes,
    create_project,
    parse_input_values,
    parse_numbers,
    parse_state,
    parse_value,
    save_changes,
    settings_of,
    with_settings,
    written_path,
)
from ruyi.engine.project.stored import SharedFile, exists, is_orphan, own_folder
from ruyi.engine.project.toml_file import ChangedOnDisk, read_project
from ruyi.engine.project.trust import Untrusted, is_trusted, trust

__all__ = [
    "IMAGENET",
    "IMAGE_SUFFIXES",
    "METHODS",
    "MODEL_SUFFIXES",
    "PROJECT_FILE",
    "TEXT_SUFFIXES",
    "ChangedOnDisk",
    "Key",
    "MapOptions",
    "Preferences",
    "Project",
    "Recent",
    "Settings",
    "SharedFile",
    "Stamps",
    "Untrusted",
    "as_changes",
    "changed_files",
    "create_project",
    "exists",
    "holds_samples",
    "is_orphan",
    "is_project",
    "is_trusted",
    "missing_files",
    "namesake",
    "own_files",
    "own_folder",
    "parse_anchors",
    "parse_input_values",
    "parse_numbers",
    "parse_state",
    "parse_value",
    "preset_names",
    "project_target",
    "read_preset",
    "read_project",
    "relocated",
    "save_changes",
    "settings_of",
    "stamps_of",
    "target_names",
    "text_files",
    "trust",
    "with_settings",
    "without_strays",
    "writable_sample",
    "written_path",
]  # fmt: skip
