"""A project's plugins, behind the user's trust."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ruyi.engine.graph import Model
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.project import Project
from ruyi.engine.project.trust import Untrusted, require_trust
from ruyi.engine.support.errors import Problem, RuyiError


@dataclass(frozen=True)
class ProjectPlugins:
    resolver: MutableOpResolver | None = None
    refusal: RuyiError | None = None
    """Why the plugins that the models need cannot run: `Untrusted`, or a file that does not load."""
    problems: tuple[Problem, ...] = ()


def load_plugins(project: Project, models: Sequence[Model]) -> ProjectPlugins:
    """No plugin's file is read, built or run unless the project is trusted."""
    if not project.plugins or not models:
        return ProjectPlugins()
    from ruyi.engine.simulator.plugins import plugin_resolver, served_nodes

    problems: tuple[Problem, ...] = ()
    try:
        used = {key for model in models for key in served_nodes(project.plugins, model.graph).values()}
        problems = tuple(
            Problem("warning", f"the plugin for '{key}' is not used", "Name a layer or a layer's type.", project.file)
            for key in project.plugins
            if key not in used
        )
        if not used:
            return ProjectPlugins(problems=problems)
        require_trust(project.folder, f"the plugin {project.plugins[min(used)].name}")
        return ProjectPlugins(
            plugin_resolver(project.plugins, [model.graph for model in models], hosted=True), None, problems
        )
    except Untrusted as error:
        hint = "Read the code first. Then choose Tools > Trust Plugins, or give the command --trust once."
        error.hint, error.problems = hint, (replace(error.problems[0], hint=hint, cause="untrusted"),)
        return ProjectPlugins(None, error, problems)
    except RuyiError as error:
        return ProjectPlugins(None, error, problems)
