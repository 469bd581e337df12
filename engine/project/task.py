"""A project's task, behind the user's trust."""

from collections.abc import Sequence
from functools import partial

from ruyi.engine.detection.decoder import Decoder
from ruyi.engine.formats.inputs.feed import Wiring
from ruyi.engine.graph import Graph, Model
from ruyi.engine.project import Project
from ruyi.engine.project.decoder import decoder_of, require_allowed
from ruyi.engine.project.trust import Untrusted, require_trust
from ruyi.engine.support.errors import RuyiError, skipping
from ruyi.engine.support.phrases import phrase
from ruyi.engine.tasks import Outputs, Record, Task, choose_task
from ruyi.engine.tasks.measures import SIGNAL


class Unusable(Task):
    name = ""
    measure = SIGNAL

    def __init__(self, graph: Graph, error: RuyiError) -> None:
        super().__init__(graph)
        self._error = error

    def _compare(self, reference: Outputs, candidate: Outputs) -> Record:
        raise self._error


def task_of(
    project: Project,
    model: Model,
    labels: Sequence[str] = (),
    decoder: Decoder | None = None,
    wiring: Wiring | None = None,
) -> Task:
    """A decoder that nobody named, or that may not run, can leave the outputs to be judged as signals."""
    name, wiring = project.task or "auto", wiring or Wiring()
    choose = partial(choose_task, model, state=wiring.links.values(), guessed=wiring.guessed)
    if name.lower().endswith(".py"):
        if project.file is not None:
            require_trust(project.folder, phrase("the task {0}", name))
        return choose(name, folder=project.folder, trusted=True)
    if name != "auto":
        decoder = (decoder or decoder_of(project, model)) if name in {"boxes", "masks", "keypoints"} else None
        require_allowed(decoder, project)
        return choose(name, decoder, labels=labels)
    with skipping("the decoder", Untrusted if project.decoder else RuyiError):
        decoder = decoder or decoder_of(project, model)
        require_allowed(decoder, project)
        return choose(name, decoder, labels=labels)
    return choose("signal")
