"""Class names, from a text file or from the model itself."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ruyi.engine.graph import Model
from ruyi.engine.support.files import detect_encoding, read_text

_INDEXED = re.compile(r"(\d{1,6})(?:\s*[:,;=]\s*|\s+)(\S.*)")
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

    A JSON list, a JSON or Python dictionary, a label map and the `names` of a YOLO `data.yaml` are read too.
    """
    if structured := _from_dictionary(text) or _from_label_map(text) or _from_list(text):
        return structured
    if block := re.search(r"^names:[ \t]*(?:#.*)?\n((?:(?:[ \t-].*)?(?:\n|\Z))+)", text, re.MULTILINE):
        text = re.sub(r"^[ \t]*- *|[ \t]*#.*|['\"]", "", block[1], flags=re.MULTILINE)
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    indexed = {int(match[1]): match[2].strip("'\",") for line in lines if (match := _INDEXED.fullmatch(line))}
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
            names[int(index[1])] = found.get("display_name") or found["name"]
    return _by_index({0: "background", **names}) if names else ()


def _from_list(text: str) -> tuple[str, ...]:
    found = re.search(r"""(?:\A\s*(?=\[\s*["'])|^names:\s*)\[([^\]]*)\]""", text, re.MULTILINE)
    if found is None:
        return ()
    with suppress(ValueError):
        return tuple(map(str, json.loads(f"[{found[1]}]")))
    entries = re.findall(r""""([^"]*)"|'([^']*)'|([^,\s][^,\n]*)""", found[1])
    return tuple("".join(entry).strip() for entry in entries)


def coco_labels(count: int) -> tuple[str, ...]:
    """COCO's names for a model with 80 classes, or with 90 that include the unused ids; otherwise none."""
    names = [name.strip() for name in _COCO.split(",")]
    if count == len(names):
        return tuple("???" if name == "-" else name for name in names)
    return tuple(name for name in names if name != "-") if count == 80 else ()


def embedded_labels(model: Model) -> tuple[str, ...]:
    """The names in the archive that TFLite metadata appends to a model, if any."""
    for name, content in model.extras.get("attachments", {}).items():
        if name.lower().endswith(".txt"):
            return parse_labels(content.decode(detect_encoding(content), "replace"))
    return ()


def label_of(labels: Sequence[str], index: int) -> str:
    return labels[index] if 0 <= index < len(labels) else str(index)


def same_name(label: str) -> str:
    """Equal for names of one class: `Potted plant` and `potted_plant`, or VOC's `sofa` and COCO's `couch`."""
    bare = re.sub(r"[\s_-]+", "", label.casefold())
    return _SYNONYMS.get(bare, bare)
