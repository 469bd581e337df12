"""`.modelgroup`: models and the connectors between them, in protobuf's text form."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from ruyi.engine.formats.package.deployment import BLOB_TYPES
from ruyi.engine.formats.prototext import Message, read_prototext
from ruyi.engine.graph import Shape
from ruyi.engine.support.errors import Problem, RuyiError

PRIORITIES = range(5)
_LONGEST_DELAY = 64


@dataclass(frozen=True)
class Bottom:
    name: str
    """An input's name, or `owner.blob`."""
    delay: int
    """How many frames ago."""
    line: int


@dataclass(frozen=True)
class Top:
    name: str
    type: str
    shape: Shape
    """As declared: the most frames, then a frame's sizes. Empty where the file gives none."""
    reported: bool


@dataclass(frozen=True)
class Member:
    kind: str
    """model or connector"""
    name: str
    bottoms: tuple[Bottom, ...]
    tops: tuple[Top, ...]
    cpu_layers: tuple[str, ...]
    line: int

    @property
    def blobs(self) -> list[str]:
        return [f"{self.name}.{top.name}" for top in self.tops]


@dataclass(frozen=True)
class GroupFile:
    path: Path
    name: str
    priority: int
    """0 is the most urgent."""
    max_temp_mb: int | None
    inputs: tuple[str, ...]
    members: tuple[Member, ...]
    """In an order in which they can run."""

    @property
    def outputs(self) -> list[str]:
        """What is reported, and what nothing reads."""
        read = {bottom.name for member in self.members for bottom in member.bottoms}
        tops = (pair for member in self.members for pair in zip(member.blobs, member.tops, strict=True))
        return [blob for blob, top in tops if top.reported or blob not in read]


def read_group(path: Path) -> GroupFile:
    root = read_prototext(path)
    members = [_member(kind, block) for kind in ("model", "connector") for block in root.messages(kind)]
    members.sort(key=lambda member: member.line)
    inputs = tuple(_name(block) for block in root.messages("input"))
    if not members or not inputs:
        raise RuyiError("this is not a model group", "Give it an input block and a model block.", path)
    priority = root.integer("priority", 2)
    if priority not in PRIORITIES:
        raise RuyiError(f"its priority is {priority}", "Give 0 to 4.", path, root.find("priority")[-1].span.line)
    limit = root.integer("max_tmpbuf_size_mb", 0) or None
    return GroupFile(path, root.text("name", path.stem), priority, limit, inputs, _ordered(members, inputs, path))


def _name(block: Message) -> str:
    if name := block.text("name"):
        return name
    raise RuyiError("this block has no name", 'Add name: "...".', block.path, block.span.line)


def _member(kind: str, block: Message) -> Member:
    bottoms = tuple(Bottom(_name(b), -b.integer("frame_depend", 0), b.span.line) for b in block.messages("bottom"))
    for bottom in bottoms:
        if not 0 <= bottom.delay <= _LONGEST_DELAY:
            hint = f"Give 0 for this frame, or -1 to -{_LONGEST_DELAY} for an earlier one."
            raise RuyiError(f"frame_depend is {-bottom.delay}", hint, block.path, bottom.line)
    tops = tuple(
        Top(
            _name(t), t.choice("type", BLOB_TYPES, ""), tuple(t.message("shape").integers("dim")), t.flag("report_flag")
        )
        for t in block.messages("top")
    )
    return Member(kind, _name(block), bottoms, tops, tuple(map(_name, block.messages("cops"))), block.span.line)


def _ordered(members: list[Member], inputs: tuple[str, ...], path: Path) -> tuple[Member, ...]:
    owners = {blob: member for member in members for blob in member.blobs}
    first_of = {member.name: member for member in reversed(members)}
    problems = [
        Problem("error", f"the name '{member.name}' is used twice", path=path, line=member.line)
        for member in members
        if first_of[member.name] is not member
    ]
    problems += [
        Problem("error", f"nothing gives '{bottom.name}'", "Name an input, or owner.blob.", path, bottom.line)
        for member in members
        for bottom in member.bottoms
        if bottom.name not in owners and bottom.name not in inputs
    ]
    if problems:
        raise RuyiError.from_problems("the group has mistakes", problems, path)
    needs = {member: [owners[b.name] for b in member.bottoms if b.name in owners and not b.delay] for member in members}
    try:
        return tuple(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = " -> ".join(member.name for member in error.args[1])
        hint = "Give one of their bottoms frame_depend: -1."
        raise RuyiError(f"these wait for each other: {circle}", hint, path, error.args[1][0].line) from None
