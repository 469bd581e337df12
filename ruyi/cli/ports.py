"""A serial port in place of a probe's log."""

from pathlib import Path

from ruyi.cli import output
from ruyi.engine.formats.serial_port import Port, capture


def log_of(path: Path | None) -> Path | None:
    """For a port, the file that holds what it sends; anything else as it is."""
    if path is None or (port := Port.named(path)) is None:
        return path
    output.tell(f"Listening to {port.name} at {port.baud} baud. Reset the board.")
    log = capture(port, lambda *_: None)
    output.tell(f"The log is kept as {log}")
    return log
