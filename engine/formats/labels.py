"""Class names, from a text file or from the model itself."""

import ast
import csv
import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ruyi.engine.graph import Model
from ruyi.engine.support.encoding import encoding_of
from ruyi.engine.support.files import read_text

_INDEX_TITLE = re.compile(r"(?:(?:class|label|category)[ _]?)?(?:id|index|idx|no\.?|number)|#|序号|编号", re.IGNORECASE)
_NAME_TITLE = re.compile("name|label|class|category|名|类别|标签", re.IGNORECASE)
_MOST_HEADINGS = 10
_INDEXED = re.compile(r"\"?(\d{1,6})\"?(?:\s*[:,;=]\s*|\s+)(\S.*)")
_QUOTED_ENTRY = re.compile(r"""["']?(\d{1,6})["']?\s*:\s*(["'])(.*?)\2\s*(?=[,}])""")
_SYNONYMS = {"aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "tvmonitor": "tv"}
# COCO's categories by id, from 1. Ten ids were never used.
_COCO = (
    "person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, -, "
    "stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, -, "
    "backpack, umbrella, -, -, handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, "
    "baseball glove, skateboard, surfboard, tennis racket, bottle, -, wine glass, cup, fork, knife, spoon, bowl, "
    "banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, "
    "bed, -, dining table, -, -, toilet, -, tv, laptop, mouse, remote, keyboard, cell phone, microwave, oven, "
    "toaster, sink, refrigerator, -, book, clock, vase, scissors, teddy bear, hair drier, toothbrush "
)


def read_labels(path: Path) -> tuple[str, ...]:
    return parse_labels(read_text(path))


def parse_labels(text: str) -> tuple[str, ...]:
    """One name a line; blank lines do not count. Where every line starts with an index, the indices decide.

    A JSON list, a JSON or Python dictionary, a label map, a table and the `names` of a YOLO `data.yaml` are read too.
    """
    if structured := _from_dictionary(text) or _from_label_map(text) or _from_list(text) or _from_table(text):
        return structured
    if block := re.search(r"^names:[ \t]*(?:#.*)?\n((?:(?:[ \t-].*)?(?:\n|\Z))+)", text, re.MULTILINE):
        text = re.sub(r"^[ \t]*- *|[ \t]*#.*|['\"]", "", block[1], flags=re.MULTILINE)
    lines = [line.strip() for line in text.splitlines() if line.strip() and not re.match(r"# +\S|[,;]{2,}$", line)]
    indexed = {int(match[1]): match[2].strip("'\",;") for line in lines if (match := _INDEXED.fullmatch(line))}
    # Names such as "30 km/h" begin with a number too, but real indices start at 0 or 1.
    if lines and len(indexed) == len(lines) and min(indexed) <= 1:
        return _by_index(indexed)
    return tuple(lines)


def _by_index(names: dict[int, str]) -> tuple[str, ...]:
    return tuple(names.get(index, str(index)) for index in range(max(names, default=-1) + 1))


def _from_dictionary(text: str) -> tuple[str, ...]:
    entries = _QUOTED_ENTRY.findall(text) if text.lstrip().startswith("{") else []
    return _by_index({int(index): name for index, _, name in entries})


def _from_label_map(text: str) -> tuple[str, ...]:
    """TensorFlow's `.pbtxt` and Caffe SSD's `labelmap.prototxt`."""
    names = {}
    for item in re.findall(r"\bitem\s*\{([^{}]*)\}", text):
        index = re.search(r"\b(?:id|label)\s*:\s*(\d{1,6})\b", item)
        found = dict(re.findall(r"""\b(display_name|name)\s*:\s*["'](.*?)["']""", item))
        if index and found:
            names[int(index[1])] = found.get("display_name") or found.get("name", "")
    return _by_index({0: "background", **names}) if names else ()


def _from_list(text: str) -> tuple[str, ...]:
    found = re.search(r"""(?:\A\s*(?=\[\s*["'])|^names:\s*)\[([^\]]*)\]""", text, re.MULTILINE)
    if found is None:
        return ()
    with suppress(ValueError, RecursionError):
        return tuple(map(str, json.loads(f"[{found[1]}]")))
    entries = re.findall(r""""([^"]*)"|'([^']*)'|([^,\s][^,\n]*)""", found[1])
    return tuple("".join(entry).strip() for entry in entries)


def _from_table(text: str) -> tuple[str, ...]:
    """A spreadsheet's export, with a heading over the indices and one over the names."""
    lines = text.splitlines()
    for place, line in enumerate(lines[:_MOST_HEADINGS]):
        separator = max("\t;,", key=line.count)
        titles = cells_of(line, separator)
        index = next((at for at, title in enumerate(titles) if _INDEX_TITLE.fullmatch(title)), None)
        name = next((at for at, title in enumerate(titles) if at != index and _NAME_TITLE.search(title)), None)
        if index is not None and name is not None:
            rows = [row for each in lines[place + 1 :] if len(row := cells_of(each, separator)) > max(index, name)]
            numbered = [row for row in rows if re.fullmatch(r"\d{1,6}(\.0*)?", row[index]) and row[name]]
            return _by_index({int(float(row[index])): row[name] for row in numbered})
    return ()


def cells_of(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


def coco_labels(count: int) -> tuple[str, ...]:
    """COCO's names for a model with 80 classes, or with 90 that include the unused ids; otherwise none."""
    names = [name.strip() for name in _COCO.split(",")]
    if count == len(names):
        return tuple("???" if name == "-" else name for name in names)
    return tuple(name for name in names if name != "-") if count == 80 else ()


def embedded_labels(model: Model) -> tuple[str, ...]:
    """The names in an ONNX file's metadata, or in the archive that is appended to a TFLite file, if any."""
    if names := _from_dictionary(model.metadata.get("names", b"").decode(errors="replace")):
        return names
    for name, content in model.extras.get("attachments", {}).items():
        if name.lower().endswith((".txt", ".json")):
            text = content.decode(encoding_of(content, overridable=False) or "utf-8", "replace")
            if names := _ultralytics_names(text):
                return names
            if name.lower().endswith(".txt"):
                return parse_labels(text)
    return ()


def _ultralytics_names(text: str) -> tuple[str, ...]:
    """Its exports describe themselves in JSON, or in a Python dictionary."""
    for read in (json.loads, ast.literal_eval) if text.lstrip().startswith("{") else ():
        with suppress(ValueError, SyntaxError, TypeError, KeyError, AttributeError, RecursionError, MemoryError):
            names = {int(index): str(name) for index, name in read(text)["names"].items()}
            return _by_index(names) if max(names) < 10**6 else ()
    return ()


def label_of(labels: Sequence[str], index: int) -> str:
    return labels[index] if 0 <= index < len(labels) else str(index)


def same_name(label: str) -> str:
    """Equal for names of one class: `Potted plant` and `potted_plant`, or VOC's `sofa` and COCO's `couch`."""
    bare = re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", label).casefold())
    return _SYNONYMS.get(bare, bare)
