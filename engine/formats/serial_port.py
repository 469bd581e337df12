"""Listening to a board's serial port until its probe has printed a whole run."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.formats.probe_log import parse_probe_log
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_bytes
from ruyi.engine.support.names import file_safe
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress

DEFAULT_BAUD = 115200
PATIENCE_SECONDS = 60.0
"""For the probe's next line."""

_PORT = re.compile(r"(?P<name>(?:\\\\\.\\)?COM\d+|/dev/[^@]+)(?:@(?P<baud>\d{1,8}))?\\?", re.IGNORECASE)
"""Python 3.11 on Windows ends a device's path with a backslash."""


@dataclass(frozen=True)
class Port:
    name: str
    baud: int = DEFAULT_BAUD

    @classmethod
    def named(cls, path: Path) -> "Port | None":
        """As in COM3 or /dev/ttyUSB0@921600."""
        found = _PORT.fullmatch(str(path))
        if found is None or path.is_file() or path.is_dir():
            return None
        return cls(found["name"], int(found["baud"] or DEFAULT_BAUD))


def capture(port: Port, progress: Progress) -> Path:
    """Saves what it hears in the user's cache, and gives that file. Nothing is sent to the board."""
    import serial
    from platformdirs import user_cache_path

    heard, lines, deadline = bytearray(), 0, time.monotonic() + PATIENCE_SECONDS
    try:
        with serial.Serial(port.name, port.baud, timeout=0.2) as connection:
            while time.monotonic() < deadline:
                progress(phrase("Listening to {0}; reset the board", port.name), 0, 0)
                heard += (news := connection.read(max(connection.in_waiting, 1)))
                if b"\n" not in news and b"\r" not in news:
                    continue
                if (count := heard.count(b"RUYI1 ")) > lines:
                    lines, deadline = count, time.monotonic() + PATIENCE_SECONDS
                # A run whose start was missed is not worth stopping for.
                ends = b"RUYI1 E" in heard[-len(news) - 80 :]
                if ends and any(run.ended and run.model_checksum is not None for run in parse_probe_log(bytes(heard))):
                    break
    except (OSError, ValueError) as error:
        if not lines:  # Otherwise the board has dropped off the bus, and its last lines show where.
            hint = "Check its name and your right to use it, and close any other program that has it open."
            raise RuyiError(f"the port cannot be read ({error})", hint, Path(port.name)) from None
    if not lines:
        cause = f"{len(heard):,} bytes came in {PATIENCE_SECONDS:g} s, and no line of Ruyi's probe"
        hint = f"Reset the board while Ruyi listens, and check the baud rate: it was {port.baud}."
        raise RuyiError(cause, hint, Path(port.name))
    log = user_cache_path("ruyi") / "logs" / f"{file_safe(Path(port.name).name)}-{time.strftime('%Y%m%d-%H%M%S')}.log"
    write_bytes(log, bytes(heard))
    return log
