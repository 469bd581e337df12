"""A project's decoder, behind the user's trust."""

from ruyi.engine.detection.decoder import Decoder, load_decoder, recognise_decoder
from ruyi.engine.detection.recognition import recognise
from ruyi.engine.graph import Model
from ruyi.engine.project import Project
from ruyi.engine.project.trust import is_trusted, require_trust
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.phrases import phrase


def decoder_of(project: Project, model: Model) -> Decoder | None:
    """Python that a project file names may run once its folder is trusted. Without a file, the user named it."""
    name = project.decoder or recognise_decoder(model.graph)
    if not name:
        return None
    decoder = load_decoder(name, project.decoder_settings, project.folder)
    return decoder.allowed() if decoder.script and (project.file is None or is_trusted(project.folder)) else decoder


def require_allowed(decoder: Decoder | None, project: Project) -> None:
    """Raises `Untrusted` for Python that may not run."""
    if decoder is not None and decoder.script is not None and not decoder.script.allowed:
        require_trust(project.folder, phrase("the decoder {0}", decoder.script.path.name))


def no_decoder(model: Model) -> RuyiError:
    if candidates := recognise(model.graph).candidates:
        hint = f"Its outputs fit {', '.join(candidates)}: choose with --decoder"
        hint += ", and give the --anchors that it was trained with." if "yolo" in candidates[0] else "."
    else:
        hint = "If it is a detector, give --decoder a Python file or a preset; --list-decoders shows them."
    return RuyiError("Ruyi cannot tell how its outputs become boxes", hint, model.path)
