"""Folders for a board's build, and its serial port. Each job imports its own needs, to keep the start short."""

from pathlib import Path

from ruyi.engine.project.building import project_target
from ruyi.engine.session.session import Session
from ruyi.engine.support.errors import Problem
from ruyi.engine.support.files import write_text
from ruyi.engine.support.progress import Progress


def write_caffe(session: Session, folder: Path, progress: Progress) -> tuple[Problem, ...]:
    from ruyi.engine.session.exporting import export_as_caffe

    return export_as_caffe(session, folder, progress).problems


def write_marked(session: Session, folder: Path, progress: Progress) -> tuple[Problem, ...]:
    from ruyi.engine.mapper.nnie.mark import mark_prototxt

    prototxt = session.reference.model.path or Path()
    write_text(folder / f"{prototxt.stem}_marked.prototxt", mark_prototxt(prototxt, project_target(session.project)))
    return ()


def write_probe(session: Session, sample: int, folder: Path, progress: Progress) -> tuple[Problem, ...]:
    from ruyi.engine.mapper.micro import check_micro, probe

    model = session.sides[-1].model
    probe.write_probe(model, folder, session.samples.read(sample) if session.samples else None)
    return tuple(check_micro(model))


def write_sdk(folder: Path, progress: Progress) -> tuple[Problem, ...]:
    from ruyi.engine.simulator.sdk import library

    library.write_sdk(folder)
    return ()


def port_names() -> list[str]:
    from serial.tools.list_ports import comports

    return sorted(port.device for port in comports())


def listen(port: str, baud: int, progress: Progress) -> Path:
    from ruyi.engine.formats.serial_port import Port, capture

    return capture(Port(port, baud), progress)
