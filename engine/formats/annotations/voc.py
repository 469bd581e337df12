"""Pascal VOC: one XML file for each image. Coordinates are taken as they are written."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ruyi.engine.formats.annotations.records import (
    Annotations,
    Mark,
    Sheet,
    file_for,
    image_stem,
    number,
    plain,
    sheet_problems,
)
from ruyi.engine.formats.labels import same_name
from ruyi.engine.support.encoding import encoding_hint
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_text, write_text
from ruyi.engine.support.names import printable

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(path: Path, files: dict[str, Path], labels: Sequence[str] = ()) -> Annotations:
    classes = dict(enumerate(labels))
    by_name = {same_name(name): index for index, name in classes.items()}
    sheets, problems = {}, []
    for name, file in files.items():
        text = read_text(file)
        root = parse_xml(text, file)
        visible = re.sub(r"<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.DOTALL)
        lines = [visible.count("\n", 0, found.start()) + 1 for found in re.finditer(r"<object[\s>/]", visible)]
        marks = []
        for element, line in zip(root.findall("object"), lines, strict=False):
            label = (element.findtext("name") or "").strip()
            if same_name(label) not in by_name:
                by_name[same_name(label)], classes[len(classes)] = len(classes), label
            if labels and by_name[same_name(label)] >= len(labels):
                hint = encoding_hint(label, file)
                problems.append(Problem("warning", f"class '{label}' is unknown", hint, file, line, cause="bad-box"))
            marks.append(_mark(element, by_name[same_name(label)], file, line))
            root.remove(element)
        sheets[name] = sheet = Sheet(name, tuple(marks), _size(root), False, file, _text(root))
        problems += sheet_problems(sheet, None, file)
    found = Annotations("voc", path, classes, sheets, tuple(problems))
    return found if labels else alphabetical(found)


def image_name(sheet: Sheet) -> str:
    """A sheet is named after its XML file, and `<filename>` has the image's extension."""
    written = (parse_xml(sheet.kept).findtext("filename") or "").strip() if sheet.kept else ""
    named = image_stem(sheet.name) != sheet.name
    return sheet.name if named or image_stem(written) == written else sheet.name + PurePosixPath(written).suffix


def alphabetical(found: Annotations) -> Annotations:
    """The files give classes no numbers. VOC's own list, like most, is in this order."""
    order = {old: new for new, old in enumerate(sorted(found.classes, key=found.classes.__getitem__))}
    sheets = {
        name: replace(sheet, marks=tuple(replace(mark, category=order[mark.category]) for mark in sheet.marks))
        for name, sheet in found.sheets.items()
    }
    return replace(found, classes={new: found.classes[old] for old, new in order.items()}, sheets=sheets)


def parse_xml(text: str, path: Path | None = None, tag: str = "annotation") -> Element:
    if "<!ENTITY" in text:
        raise RuyiError("it defines XML entities, which an annotation has no use for", "Remove its DOCTYPE.", path)
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    try:
        # The text is decoded already, whatever its declaration claims.
        root = ElementTree.fromstring(re.sub(r"<\?xml[^>]*\?>", "", text, count=1), parser)
    except ElementTree.ParseError as error:
        raise RuyiError(f"this is not valid XML: {error}", "Correct that line.", path, error.position[0]) from None
    if root.tag != tag or (tag != "annotations" and sum(1 for _ in root.iter()) > 200_000) or _depth(root) > 50:
        tool = "CVAT" if tag == "annotations" else "Pascal VOC"
        raise RuyiError(f"this is not a {tool} annotation", f"Its outer element must be <{tag}>.", path)
    return root


def _depth(root: Element) -> int:
    level, depth = [root], 0
    while level := [child for parent in level for child in parent]:
        depth += 1
    return depth


def _text(element: Element) -> str:
    element.tail = None
    return ElementTree.tostring(element, encoding="unicode")


def _size(root: Element) -> tuple[int, int] | None:
    try:
        width, height = (int(number(root.findtext(f"size/{side}"))) for side in ("width", "height"))
    except ValueError:
        return None
    return (width, height) if min(width, height) > 0 else None


def _mark(element: Element, category: int, path: Path, line: int) -> Mark:
    try:
        x0, y0, x1, y1 = (number(element.findtext(f"bndbox/{edge}")) for edge in _EDGES)
        score = number(element.findtext("score")) if element.findtext("score") else None
    except ValueError:
        cause = "this object's box is not four numbers"
        raise RuyiError(cause, "Give its <bndbox> xmin, ymin, xmax and ymax.", path, line) from None
    difficult = (element.findtext("difficult") or "").strip().lower() in {"1", "true"}
    return Mark((x0, y0, x1, y1), category, score, False, difficult, _text(element), line)


def write_voc(annotations: Annotations, sheet: Sheet) -> None:
    root = parse_xml(sheet.kept) if sheet.kept else Element("annotation")
    if not sheet.kept:
        _set(root, "filename", printable(sheet.name))
        for side, length in zip(("width", "height", "depth"), (*sheet.size, 3) if sheet.size else (), strict=False):
            _set(_child(root, "size"), side, length)
    for mark in sheet.marks:
        element = parse_xml(mark.kept, tag="object") if mark.kept else Element("object")
        if same_name(element.findtext("name") or "") != same_name(label := annotations.label(mark.category)):
            _set(element, "name", printable(label))
        if not mark.kept:
            _set(element, "difficult", int(mark.difficult or mark.crowd))
        if mark.score is not None:
            _set(element, "score", plain(mark.score, 6))
        for edge, value in zip(_EDGES, mark.box, strict=True):
            # Many readers take only whole numbers, so a fraction is written only where one stood.
            old = element.findtext(f"bndbox/{edge}")
            if old is None or number(old) != value:
                _set(_child(element, "bndbox"), edge, round(value))
        root.append(element)
    ElementTree.indent(root, "\t")
    write_text(file_for(sheet, annotations.path, ".xml"), _text(root) + "\n")


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found


def _set(parent: Element, tag: str, value: object) -> None:
    _child(parent, tag).text = str(value)
