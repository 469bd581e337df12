"""Imports run one way: each room may import only itself and the rooms before it."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

ENGINE_ROOMS = (
    "support", "graph", "kernels", "ops", "interpreter", "formats", "dataset", "mapper", "detection", "simulator",
    "analysis", "report", "debugger",
)  # fmt: skip
ROOMS = ("resources", *(f"engine.{room}" for room in ENGINE_ROOMS), "widgets", "ruyi", "projects")
QT = frozenset({"PySide6", "pyqtgraph", "qtawesome", "qtpy", "shiboken6"})
ORACLES = frozenset({"ai_edge_litert", "onnxruntime", "pycocotools", "tflite_micro"})


def room_of(module: str) -> str:
    inner = module.removeprefix("ruyi.")
    return next((room for room in ROOMS if f"{inner}.".startswith(f"{room}.")), "ruyi")


def imports(source: str) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.lineno, f"{'.' * node.level}{node.module}.{alias.name}") for alias in node.names)


def fault(room: str, module: str) -> str | None:
    package = module.partition(".")[0]
    if not package:
        return "write imports in full, so that they can be checked"
    if package in ORACLES and room != "projects":
        return f"{package} is a test oracle"
    if package in QT and room.startswith(("engine", "resources")):
        return f"{room} may not import Qt"
    if package == "ruyi" and ROOMS.index(room_of(module)) > ROOMS.index(room):
        return f"{room} may not import {room_of(module)}"
    return None


def violations(root: Path) -> Iterator[str]:
    for top in ("resources", "engine", "widgets", "ruyi", "projects"):
        for path in sorted((root / top).rglob("*.py")):
            parts = path.relative_to(root).with_suffix("").parts
            if top == "engine" and parts[1] not in {*ENGINE_ROOMS, "__init__"}:
                yield f"{path}: engine/{parts[1]} has no place in the order of rooms"
                continue
            room = "engine.support" if parts == ("engine", "__init__") else room_of(".".join(parts))
            for line, module in imports(path.read_text(encoding="utf-8")):
                if reason := fault(room, module):
                    yield f"{path}:{line}: {reason}"


if __name__ == "__main__":
    found = list(dict.fromkeys(violations(Path())))
    print("\n".join(found) or "Imports run one way.")
    sys.exit(bool(found))
