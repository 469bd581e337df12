"""One of the two things being compared: a model that runs, or a folder of dumps."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ruyi.engine.formats.inputs import Stimulus
from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Interpreter, Trace
from ruyi.engine.ops.profiles import DEFAULT_PROFILE, find_profile
from ruyi.engine.ops.resolver import MutableOpResolver
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class Side:
    model: Model
    """For dumps: the other side's model, or else one that has only tensors."""
    profile: str = DEFAULT_PROFILE
    threads: int = 1
    dump: Trace | None = None
    resolver: MutableOpResolver | None = None
    """Knows the project's plugins. `replace(side, model=...)` keeps it for a variant of the model."""
    refusal: RuyiError | None = None
    """Why the plugins that it needs cannot run."""

    @classmethod
    def from_dump(cls, folder: Path, model: Model | None) -> "Side":
        from ruyi.engine.formats.dumps import read_dump

        dump = read_dump(folder, model)
        return cls(Model((dump.trace.graph,), "dump", folder, tuple(dump.problems)), dump=dump.trace)

    def fresh(self) -> "Side":
        """The same side with an interpreter of its own, for another thread."""
        return replace(self)

    @cached_property
    def _prepared(self) -> Interpreter | RuyiError:
        if self.refusal is not None:
            return self.refusal
        try:
            return Interpreter(self.model, self.profile, self.threads, resolver=self.resolver)
        except RuyiError as error:
            return error

    @property
    def interpreter(self) -> Interpreter:
        """Raises, with every reason, if the model can only be browsed."""
        if isinstance(self._prepared, RuyiError):
            raise self._prepared
        return self._prepared

    @property
    def can_run(self) -> bool:
        return self.dump is not None or isinstance(self._prepared, Interpreter)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What reading found, and whatever keeps the model from running."""
        found = list(self.model.problems)
        if self.dump is None and isinstance(self._prepared, RuyiError):
            found += [problem.at(self.model.path) for problem in self._prepared.problems if problem not in found]
        if caveat := find_profile(self.profile).caveat:
            found.append(Problem("note", f"the {self.profile} profile is {caveat}"))
        return tuple(found)

    def require_runnable(self) -> None:
        if self.dump is None and isinstance(self._prepared, RuyiError):
            raise self._prepared

    def no_input(self) -> RuyiError:
        hint = phrase("Give an image, a folder or a .npy file: drop it on the window, or pass --input.")
        return RuyiError("there is no input to run it on", hint, self.model.path)

    def run(self, stimulus: Stimulus | None) -> Trace:
        """Each sample starts from fresh state, so that a result does not depend on what was looked at before."""
        if self.dump is not None:
            return self.dump
        interpreter = self.interpreter
        if stimulus is None:
            raise self.no_input()
        interpreter.reset()
        return interpreter.run(*stimulus.inputs(self.model))
