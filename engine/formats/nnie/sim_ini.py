"""`nnie_sim.ini`. Despite its name it is no INI file: each `[KEY]` has 0 or 1 on the next line."""

import re
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text, write_text

_FIELDS = {
    "LAYER_LINEAR_PRINT_EN": "dump_layers",
    "CUDA_CALC_EN": "cuda",
    "OPEN_INSTSIM": "instructions",
    "OPEN_PERFSIM": "performance",
}
_TOKEN = re.compile(r"\[\s*(\w+)\s*\]|[^\s=]+")


@dataclass(frozen=True)
class SimulatorSettings:
    dump_layers: bool = False
    cuda: bool = False
    instructions: bool = False
    performance: bool = False


def read_sim_ini(path: Path) -> SimulatorSettings:
    """Keys that the file lacks are off, and unknown ones are passed over."""
    lines = enumerate(read_text(path).split("\n"), start=1)
    tokens = [(number, token) for number, line in lines for token in _TOKEN.finditer(re.split("[#;]", line)[0])]
    hint = "Write each [KEY] with 0 or 1 on the next line."
    values = {}
    for position in range(0, len(tokens), 2):
        line, key = tokens[position]
        if key[1] is None:
            raise RuyiError(f"{key[0][:40]!r} is not a key", hint, path, line)
        value = tokens[position + 1][1][0] if position + 1 < len(tokens) else ""
        if value not in {"0", "1"}:
            raise RuyiError(f"[{key[1]}] is not followed by 0 or 1", hint, path, line)
        if key[1].upper() in _FIELDS:
            values[_FIELDS[key[1].upper()]] = value == "1"
    return SimulatorSettings(**values)


def write_sim_ini(path: Path, settings: SimulatorSettings) -> None:
    entries = "".join(f"[{key}]\n{int(getattr(settings, name))}\n" for key, name in _FIELDS.items())
    write_text(path, f"#===== CONFIG =====\n{entries}")
