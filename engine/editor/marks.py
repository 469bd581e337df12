"""A prototxt's layers by line, and the edits that give one the endings `_hp`, `_cpu` and `_report`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ruyi.engine.editor.edits import Edit
from ruyi.engine.formats.caffe.network import DATA_TYPES, CaffeLayer, deployed_layers, unmarked
from ruyi.engine.formats.prototext import Field, Message, parse_prototext
from ruyi.engine.mapper.nnie.placement import REPORT, has_mark
from ruyi.engine.support.errors import RuyiError


@dataclass(frozen=True)
class Section:
    """Where a layer is in the text. Lines count from 1."""

    name: str
    tops: tuple[str, ...]
    first_line: int
    last_line: int


_Layer = TypeVar("_Layer", Section, CaffeLayer)


def outline(layers: Sequence[CaffeLayer], text: str) -> tuple[Section, ...]:
    return tuple(
        Section(layer.name, layer.tops, layer.line, layer.line + text.count("\n", layer.span.start, layer.span.end))
        for layer in layers
    )


def is_marked(layer: Section | CaffeLayer, mark: str) -> bool:
    if mark == REPORT:
        return any(top.endswith(REPORT) for top in layer.tops)
    return has_mark(layer.name.partition("#")[0], mark)


def named(layers: Sequence[_Layer], names: Collection[str]) -> list[_Layer]:
    """The text may have gained or lost a mark since the graph was read from it."""
    exact = [layer for layer in layers if layer.name in names]
    lost = tuple(unmarked(name) for name in set(names) - {layer.name for layer in exact})
    if not lost:
        return exact
    return [
        layer
        for layer in layers
        if layer.name in names or (layer.name.startswith(lost) and unmarked(layer.name) in lost)
    ]


def toggle_mark(text: str, names: Collection[str], mark: str) -> tuple[list[Edit], int]:
    """The edits, and the line of the layer. `names` are the layers that the graph shows as one.

    The mark goes on the first of them, or comes off all that have it.
    """
    net = parse_prototext(text, stray_braces=[])
    layers = deployed_layers(net)
    if not (chosen := named(layers, names)):
        raise RuyiError(f"the text has no layer '{next(iter(names), '')}'", "Save it and reload the project.")
    marked = [layer for layer in chosen if is_marked(layer, mark)]
    edits: set[Edit] = set()
    if mark == REPORT:
        for layer in marked or chosen[-1:]:
            edits.update(_report_edits(text, net, layer, add=not marked))
    else:
        edits.update(_name_edit(text, layers, layer, mark) for layer in marked or chosen[:1])
    return sorted(edits), (marked or chosen)[0].line


def _name_edit(text: str, layers: Sequence[CaffeLayer], layer: CaffeLayer, mark: str) -> Edit:
    old = layer.message.text("name") or layer.name
    bare = unmarked(old)
    new = bare + old[len(bare) :].replace(mark, "") if has_mark(old, mark) else old + mark
    if any(other.name == new for other in layers):
        raise RuyiError(f"another layer is called '{new}'", "Rename that one first.", line=layer.line)
    if not (fields := layer.message.find("name")):
        inside = layer.message.span.start + 1
        return Edit(inside, inside, f' name: "{new}"')
    return _renaming(text, fields[-1], new)


def _report_edits(text: str, net: Message, layer: CaffeLayer, add: bool) -> list[Edit]:
    blocks = sorted((*net.messages("layer"), *net.messages("layers")), key=lambda block: block.span.start)
    taken = {*net.texts("input"), *(top for block in blocks for top in block.texts("top"))}
    if not layer.tops:
        raise RuyiError(f"'{layer.name}' has no top to report", "Choose another layer.", line=layer.line)
    edits = []
    for top in layer.tops:
        new = top + REPORT if add else top.removesuffix(REPORT)
        if new != top and new in taken:
            raise RuyiError(f"another blob is called '{new}'", "Rename that one first.", line=layer.line)
        # Layers that work in place share the blob with the one that made it, so they are all renamed.
        earlier = reversed(blocks[: blocks.index(layer.message) + 1])
        maker = next((block for block in earlier if _makes(block, top)), None)
        if maker is None or maker.text("type") in {"Input", *DATA_TYPES}:
            raise RuyiError(f"'{top}' is an input, and cannot be reported", "Choose a later layer.", line=layer.line)
        if add and maker.text("type") == "Custom":
            raise RuyiError("a Custom layer's top cannot be reported", "Your own code has it.", line=layer.line)
        for block in blocks[blocks.index(maker) :]:
            if block is not maker and _makes(block, top):
                break
            fields = (*block.find("bottom"), *block.find("top"))
            edits += [_renaming(text, field, new) for field in fields if field.value == top != new]
    return edits


def _makes(block: Message, blob: str) -> bool:
    return blob in block.texts("top") and blob not in block.texts("bottom")


def _renaming(text: str, field: Field, new: str) -> Edit:
    """Only the ending changes, so quotes and escapes stay as they were written."""
    old, end = str(field.value), field.value_span.end - field.quoted
    if new.startswith(old):
        return Edit(end, end, new[len(old) :])
    kept = len(old.removesuffix(REPORT)) if old.endswith(REPORT) else len(unmarked(old))
    if not text.endswith(old[kept:], 0, end):
        raise RuyiError(f"the ending of '{old}' is written in pieces", "Remove it by hand.", line=field.span.line)
    return Edit(end - len(old[kept:]), end, new[kept:])
