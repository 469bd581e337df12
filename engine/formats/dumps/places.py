"""Where dumps lie: in a folder or in one file, for one sample or for many, and of one run or of several."""

from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.formats.dumps.entries import RAW_SUFFIXES, TEXT_SUFFIXES
from ruyi.engine.formats.dumps.index import INDEX_NAME, read_index
from ruyi.engine.formats.dumps.toolchains import polygraphy, qualcomm, rknn
from ruyi.engine.formats.inputs.array_files import archived_names
from ruyi.engine.formats.inputs.splits import split_part
from ruyi.engine.formats.inputs.tables import holds_text_numbers
from ruyi.engine.formats.nnie.values import parse_blob_name
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.names import natural_key

ASIDE = "earlier-dump-"
"""Begins the name of the folder that a dump moves to while it is being replaced."""
_HEAD_BYTES = 256


@dataclass(frozen=True)
class Parts:
    """Of a toolchain's analysis, which holds several runs of one sample."""

    simulation: Path
    float_run: Path | None = None
    board: Path | None = None


def is_tool_file(path: Path) -> bool:
    """A file that can be nothing but a dump."""
    return path.suffix.lower() == ".info" or polygraphy.is_polygraphy(path)


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz" and path.is_file()


def is_dump(path: Path) -> bool:
    """Of what was named where a model or its dump may stand."""
    if path.is_dir() or path.suffix.lower() in {".npy", ".npz", ".raw"} or is_tool_file(split_part(path)[0]):
        return True
    return path.suffix.lower() in TEXT_SUFFIXES and path.is_file() and holds_text_numbers(path)


def is_dump_folder(path: Path) -> bool:
    """Folders of arrays in a folder are as likely a data set's classes, so only an index or a model can tell."""
    if not path.is_dir() or (path / "ruyi.toml").exists():
        return False
    try:
        first = sample_folders(path)[0]
        if rknn.is_analysis(path) or rknn.analysis_of(path) or qualcomm.is_qualcomm(first) or read_index(first):
            return True
        # Labels and recordings are text too, with several numbers to a line.
        return any(file.suffix.lower() not in TEXT_SUFFIXES or _is_column(file) for file in dump_files(path)[:1])
    except RuyiError:
        return (path / INDEX_NAME).is_file()


def parts_of(path: Path) -> Parts:
    if rknn.is_analysis(path):
        golden, simulator, runtime = (path / name for name in (rknn.GOLDEN, rknn.SIMULATOR, rknn.RUNTIME))
        if not simulator.is_dir():
            hint = "Copy the whole of accuracy_analysis's output_dir."
            raise RuyiError(f"this analysis lacks its folder {rknn.SIMULATOR}", hint, path)
        return Parts(simulator, golden if golden.is_dir() else None, runtime if runtime.is_dir() else None)
    if polygraphy.is_polygraphy(path) and (count := len(polygraphy.runs_of(path))) > 1:
        return Parts(path.with_name(f"{path.name}@{count - 1}"), path.with_name(f"{path.name}@0"))
    return Parts(path)


def sample_folders(folder: Path) -> tuple[Path, ...]:
    """The folder itself; or, where it has no dumps of its own, each folder or archive in it that holds a sample's."""
    file, part = split_part(folder)
    if polygraphy.is_polygraphy(file) and "." not in part:
        count = len(polygraphy_run(folder).iterations)
        return tuple(file.with_name(f"{file.name}@{part or 0}.{at}") for at in range(count)) if count > 1 else (folder,)
    return (folder,) if not folder.is_dir() or _holds_dump(folder) else samples_within(folder) or (folder,)


def samples_within(folder: Path) -> tuple[Path, ...]:
    """Whatever other files lie beside them."""
    # AIMET keeps them one further down, beside a folder of the inputs.
    parent = folder / "outputs" if any(folder.glob("outputs/layer_outputs_*")) else folder
    inner = [path for path in parent.iterdir() if path.is_dir() and not path.name.startswith((".", ASIDE))]
    inner.sort(key=lambda path: natural_key(path.name))
    if found := tuple(filter(_holds_dump, inner)):
        return found
    archives, archived = archives_in(folder), tuple(filter(archives_in, inner))
    return tuple(_archived_samples(archives)) or (archived if len(archived) > len(archives) else ())


def _archived_samples(archives: list[Path]) -> list[Path]:
    """Those that have tensors in common. Where none have, they are parts of one sample's dump."""
    kinds: list[tuple[set[str], list[Path]]] = []
    damaged = []
    for path in archives:
        if not (names := archived_names(path)):
            damaged.append(path)
        elif alike := next((paths for known, paths in kinds if not known.isdisjoint(names)), None):
            alike.append(path)
        else:
            kinds.append(({*names}, [path]))
    repeated = [paths for _, paths in kinds if len(paths) > 1]
    if len(repeated) > 1:
        cause = f"each sample's arrays are in several archives, such as {repeated[0][0].name} and {repeated[1][0].name}"
        raise RuyiError(cause, "Put each sample's archives in a folder of their own.", archives[0].parent)
    return sorted([*repeated[0], *damaged], key=archives.index) if repeated else []


def polygraphy_run(path: Path) -> polygraphy.Run:
    """`FILE@1` is the file's second runner."""
    file, part = split_part(path)
    runs, number = polygraphy.runs_of(file), part.partition(".")[0] or "0"
    if number not in map(str, range(len(runs))):
        raise RuyiError(f"it has no runner {number}", f"Give a number below {len(runs)} after the @.", file)
    return runs[int(number)]


def dump_files(folder: Path) -> list[Path]:
    """Text counts only where there is nothing else, since tools leave their reports beside their arrays."""
    files = _files_in(folder)
    found = [path for path in files if path.suffix.lower() in {".npy", *RAW_SUFFIXES} or parse_blob_name(path.name)]
    return found or [path for path in files if path.suffix.lower() in TEXT_SUFFIXES and holds_text_numbers(path)]


def archives_in(folder: Path) -> list[Path]:
    return list(filter(is_archive, _files_in(folder)))


def count_arrays(folder: Path) -> int:
    """Of one sample's binary files, or else of the arrays in its archives."""
    files = sum(path.suffix.lower() not in TEXT_SUFFIXES for path in dump_files(folder))
    return files or sum(len(archived_names(path)) for path in archives_in(folder))


def _files_in(folder: Path) -> list[Path]:
    try:
        files = [path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file()]
    except OSError as error:
        raise RuyiError(f"cannot be listed ({error.strerror})", "Check its permissions.", folder) from None
    return sorted(files, key=lambda path: natural_key(path.name))


def _holds_dump(folder: Path) -> bool:
    is_tools = rknn.analysis_of(folder) is not None or qualcomm.is_qualcomm(folder)
    return is_tools or read_index(folder) is not None or bool(dump_files(folder))


def _is_column(path: Path) -> bool:
    from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES

    with path.open("rb") as stream:
        lines = stream.read(_HEAD_BYTES).splitlines()
    has_pictures = any(other.suffix.lower() in IMAGE_SUFFIXES for other in path.parent.iterdir())
    return not has_pictures and all(len(line.replace(b",", b" ").split()) <= 1 for line in lines)
