"""A decoder, or a task, that the user wrote in Python."""

import sys
import traceback
import types
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ruyi.engine.detection.boxes import Proposals
from ruyi.engine.detection.outputs import Size
from ruyi.engine.interpreter import Trace
from ruyi.engine.support.errors import RuyiError

_CONTRACT = (
    "Define decode(outputs, input_size), returning boxes (N x 4 corners in input pixels), scores, classes "
    "and perhaps keypoints (N x K x 2)."
)


@dataclass(frozen=True)
class Script:
    """Holds the text, so that what was agreed to is what runs, on a cluster too."""

    path: Path
    text: str
    allowed: bool = False

    def propose(self, trace: Trace, size: Size) -> Proposals:
        outputs = {blob.name: np.array(blob.real) for blob in trace.outputs}
        result = self.call("decoder", "decode", _CONTRACT, outputs, size)
        try:
            return _proposals(*result)
        except (ValueError, TypeError) as error:
            raise RuyiError(f"decode returned something else than boxes ({error})", _CONTRACT, self.path) from None

    def call(self, role: str, name: str, contract: str, *arguments: object) -> Any:
        """The result of the file's function of this name."""
        if not self.allowed:
            hint = "Read the code first; then pass --trust, or trust the project in the Results panel."
            raise RuyiError(f"this {role} is Python code, and its project is not trusted", hint, self.path)
        try:
            function = getattr(_module(self), name, None)
            if not callable(function):
                raise RuyiError(f"it has no function named {name}", contract, self.path)
            return function(*arguments)
        except RuyiError:
            raise
        except (Exception, SystemExit) as error:  # The user's code may raise anything.
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.path)]
            line = frames[-1].lineno if frames else getattr(error, "lineno", None)
            cause = f"the {role} failed with {type(error).__name__}: {error}"
            raise RuyiError(cause, "Correct that line.", self.path, line) from None


@lru_cache(maxsize=8)
def _module(script: Script) -> types.ModuleType:
    module = types.ModuleType(f"ruyi_script_{abs(hash(script)):x}")
    module.__file__ = str(script.path)
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    exec(compile(script.text, str(script.path), "exec"), module.__dict__)
    return module


def _proposals(boxes: Any, scores: Any, classes: Any, keypoints: Any = None) -> Proposals:
    scores = np.asarray(scores, np.float64).reshape(-1)
    count = len(scores)
    points = None if keypoints is None or not count else np.asarray(keypoints, np.float64).reshape(count, -1, 2)
    corners, indices = np.asarray(boxes, np.float64).reshape(count, 4), np.asarray(classes, int).reshape(count)
    return Proposals(corners, scores, indices, keypoints=points, fixed_rows=False)
