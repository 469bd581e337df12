"""Imports run one way: each room may import only itself and the rooms before it, and nothing forms a cycle.

An import inside a function or under TYPE_CHECKING counts like any other.
"""

import ast
import sys
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ENGINE_ROOMS = (
    "support", "graph", "kernels", "ops", "interpreter", "formats", "dataset", "mapper", "detection", "simulator",
    "runners", "tasks", "analysis", "report", "project", "session", "views", "editor", "console",
)  # fmt: skip
ROOMS = ("resources", *(f"engine.{room}" for room in ENGINE_ROOMS), "widgets", "ruyi", "projects")
QT = frozenset({"PySide6", "pyqtgraph", "qtawesome", "qtpy", "shiboken6"})
RUNTIMES = frozenset({"ai_edge_litert", "onnxruntime", "tflite_micro"})
ORACLES = RUNTIMES | {"pycocotools"}
CHILD = ("engine", "runners", "child")
"""Its functions run in a process of their own, so they alone may import the runtimes."""
FRONT = tuple(f"engine.{room}" for room in ("views", "editor", "console", "graph", "support"))
"""All that widgets may import of the engine: what panels show and do, and the words that it is said in."""


def room_of(module: str) -> str:
    inner = module.removeprefix("ruyi.")
    return next((room for room in ROOMS if f"{inner}.".startswith(f"{room}.")), "ruyi")


def imports(source: str) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.lineno, f"{'.' * node.level}{node.module}.{alias.name}") for alias in node.names)


def function_lines(source: str) -> set[int]:
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return {line for node in functions for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def fault(room: str, module: str) -> str | None:
    package = module.partition(".")[0]
    if not package:
        return "write imports in full, so that they can be checked"
    if package in ORACLES and room != "projects":
        if package in RUNTIMES:
            return f"only a function in {'/'.join(CHILD)} may import {package}"
        return f"{package} is a test oracle"
    if package in QT and room.startswith(("engine", "resources")):
        return f"{room} may not import Qt"
    if package == "ruyi" and ROOMS.index(room_of(module)) > ROOMS.index(room):
        return f"{room} may not import {room_of(module)}"
    if room == "widgets" and room_of(module).startswith("engine.") and room_of(module) not in FRONT:
        return f"widgets may not import {room_of(module)}: go through the feature's module in engine/views"
    return None


def module_name(parts: tuple[str, ...]) -> str:
    """Of the file with these parts: every top folder installs inside `ruyi`."""
    return ".".join(parts if parts[0] == "ruyi" else ("ruyi", *parts)).removesuffix(".__init__")


def neighbours(importer: str, module: str) -> tuple[str, str]:
    """The two as their nearest common package sees them: an import of a folder's module is one of the folder."""
    one, other = importer.split("."), module.split(".")
    shared = sum(one[:length] == other[:length] for length in range(1, len(one) + 1))
    return ".".join(one[: shared + 1]), ".".join(other[: shared + 1])


def cycles(imported: Mapping[str, set[str]]) -> Iterator[list[str]]:
    """`imported` has the dotted names that each module imports: of modules, or of things in them."""
    needs: dict[str, set[str]] = {}
    for importer, names in imported.items():
        modules = {name if name in imported else name.rpartition(".")[0] for name in names}
        for module in (modules & imported.keys()) - {importer}:
            one, other = neighbours(importer, module)
            needs.setdefault(one, set()).add(other)
    while True:
        try:
            TopologicalSorter({module: sorted(needed) for module, needed in needs.items()}).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][::-1]
        yield cycle
        needs[cycle[0]].remove(cycle[1])


def violations(root: Path) -> Iterator[str]:
    imported: dict[str, set[str]] = {}
    for top in ("resources", "engine", "widgets", "ruyi", "projects"):
        for path in sorted((root / top).rglob("*.py")):
            parts = path.relative_to(root).with_suffix("").parts
            if top == "engine" and parts[1] not in {*ENGINE_ROOMS, "__init__"}:
                yield f"{path}: engine/{parts[1]} has no place in the order of rooms"
                continue
            room = "engine.support" if parts == ("engine", "__init__") else room_of(".".join(parts))
            names = imported[module_name(parts)] = set()
            source = path.read_text(encoding="utf-8")
            for line, module in imports(source):
                names.add(module)
                if parts[:3] == CHILD and module.partition(".")[0] in RUNTIMES and line in function_lines(source):
                    continue
                if reason := fault(room, module):
                    yield f"{path}:{line}: {reason}"
    for cycle in cycles(imported):
        yield f"a cycle of imports: {' -> '.join(cycle)}"


if __name__ == "__main__":
    found = list(dict.fromkeys(violations(Path())))
    print("\n".join(found) or "Imports run one way.")
    sys.exit(bool(found))
