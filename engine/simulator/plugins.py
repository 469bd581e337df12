"""The user's own code for layers: Python functions, Python files, C sources and shared libraries.

Whoever takes the files from a project checks first that it is trusted.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ruyi.engine.graph import Array, Graph, Node
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import CONVERSIONS
from ruyi.engine.ops.context import Kernel, OpContext, OpError
from ruyi.engine.ops.custom import prepare_custom
from ruyi.engine.ops.registry import Registration
from ruyi.engine.ops.resolver import AllOpsResolver, MutableOpResolver
from ruyi.engine.simulator.compiler import SOURCE_SUFFIXES, build_plugin, library_path
from ruyi.engine.simulator.errors import PluginFailure
from ruyi.engine.simulator.native import LIBRARY_SUFFIXES
from ruyi.engine.simulator.plugin_process import PluginProcess
from ruyi.engine.simulator.python_plugin import hosted_function, line_in, python_function
from ruyi.engine.support.errors import Problem, RuyiError

Plugin = Callable[..., Any] | str | os.PathLike[str]
Plugins = Mapping[str, Plugin]
"""By a layer's name, or else its type."""

_ONLY_MOVE = CONVERSIONS | {"RESHAPE", "TRANSPOSE"}


def served_nodes(keys: Iterable[str], graph: Graph) -> dict[int, str]:
    """Node -> the key of the plugin that computes it."""
    known, served = set(keys), {}
    for layer in layers_of(graph).layers:
        opaque = [index for index in layer.nodes if graph.nodes[index].custom_options is not None]
        index = opaque[0] if opaque else layer.node
        node = graph.nodes[index]
        key = next((name for name in (layer.name, node.name, node.source_op, node.op) if name in known), None)
        if key is None:
            continue
        if not opaque and any(graph.nodes[other].op not in _ONLY_MOVE for other in layer.nodes if other != index):
            cause = f"the plugin for '{key}' cannot stand in for layer '{layer.name}', which Ruyi runs as several ops"
            raise RuyiError(cause, "Make it a Custom layer.", line=node.line)
        served[index] = key
    return served


def plugin_resolver(
    plugins: Plugins, graphs: Iterable[Graph], build_folder: Path | None = None, *, hosted: bool = False
) -> MutableOpResolver:
    """Every built-in op, and these plugins for the layers that they name. This loads, and so runs, their files.

    Libraries always run in a child process. Python files do if they are `hosted`.
    """
    resolver, loaded = AllOpsResolver(), dict[str, _Loaded]()
    by_op: dict[str, dict[str, _Loaded]] = {}
    for graph in graphs:
        for index, key in served_nodes(plugins, graph).items():
            if key not in loaded:
                loaded[key] = _Loaded(key, plugins[key], build_folder, hosted)
            by_op.setdefault(graph.nodes[index].op, {})[graph.nodes[index].name] = loaded[key]
    for op, by_name in by_op.items():
        builtin = resolver.find(op)
        resolver.register(op, Registration(partial(_prepare, by_name, builtin), bool(builtin and builtin.stateful)))
    return resolver


def _prepare(by_name: Mapping[str, "_Loaded"], builtin: Registration | None, context: OpContext) -> Kernel:
    if plugin := by_name.get(context.node.name):
        return plugin.prepare(context)
    if builtin is None:
        raise OpError("no plugin is given for it")
    return builtin.prepare(context)


class _Loaded:
    def __init__(self, key: str, plugin: Plugin, build_folder: Path | None, hosted: bool) -> None:
        self._arguments = key, plugin, build_folder, hosted
        self._path = None if callable(plugin) else Path(plugin)
        self._code = plugin if callable(plugin) else _load(key, Path(plugin), build_folder, hosted)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the file for itself."""
        return _Loaded, self._arguments

    def prepare(self, context: OpContext) -> Kernel:
        code = self._code
        if isinstance(code, PluginProcess):
            code = code.bound(context.node, [tensor.source_shape for tensor in context.outputs])
        kernel = prepare_custom(code, context)

        def located(*arrays: Array | None) -> Any:
            try:
                return kernel(*arrays)
            except RuyiError as error:
                origin = error.__cause__
                said = f"{_title(context.node)} cannot run: {origin}"
                raise self._failure(
                    said if isinstance(origin, PluginFailure) else error.cause, origin, context
                ) from origin
            except SystemExit as error:
                raise self._failure(f"{_title(context.node)} cannot run: it called exit()", error, context) from None

        return located

    def _failure(self, cause: str, error: BaseException | None, context: OpContext) -> RuyiError:
        hint, line = "Correct the plugin.", line_in(self._path, error)
        problem = Problem("error", cause, hint, self._path, line, context.node_index, "plugin-failed")
        return RuyiError(cause, hint, self._path, line, [problem])


def _title(node: Node) -> str:
    return f"{node.op} '{node.name}'"


def _load(key: str, path: Path, build_folder: Path | None, hosted: bool) -> Callable[..., Any] | PluginProcess:
    suffix = path.suffix.lower()
    if suffix == ".py":
        return (hosted_function if hosted else python_function)(key, path)
    if suffix in LIBRARY_SUFFIXES:
        return PluginProcess(path, path)
    if suffix not in SOURCE_SUFFIXES:
        raise RuyiError(f"the plugin for '{key}' is of no known kind", "Give a .py or .c file, or a library.", path)
    if build_folder is None:
        from platformdirs import user_cache_path

        build_folder = user_cache_path("ruyi") / "plugins"
    if not library_path(path, build_folder).is_file():
        library, problems = build_plugin(path, build_folder)
        if library is None:
            raise RuyiError.from_problems(f"the plugin for '{key}' does not build", problems, path)
    return PluginProcess(library_path(path, build_folder), path)
