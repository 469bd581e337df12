"""Ways to damage a file."""

import re
import struct
from random import Random

_INTEGERS = (0, 1, 2, 3, 4, 7, 8, 127, 128, 255, 256, 65535, 2**20, 2**30, 2**31 - 1, -1, -2, -(2**31))
_FLOATS = (0.0, -1.0, 1e-38, 3e38, float("inf"), float("nan"))
_WORDS = (
    "", "0", "1", "2", "3", "-1", "0.5", "1e99", "nan", "inf", "4096", "99999999999", "9" * 5000, "true", "null",
    '""', '"', "{", "}", "[", "]", "[]", "{}", "<", ">", ":", ",", "#", "\n", "\\",
    "../..", "层", "²", "{" * 2000, "[" * 2000,
)  # fmt: skip
_TOKEN = re.compile(r'"[^"\n]*"|[\w.+-]+|\S')


def damage_binary(data: bytes, random: Random) -> bytes:
    damaged = bytearray(data)
    for _ in range(random.choice((1, 1, 1, 2, 4, 8))):
        at, kind = _structured_place(damaged, random), random.random()
        if kind < 0.35:
            damaged[at] = (damaged[at] + random.choice((-2, -1, 1, 2, 4))) % 256
        elif kind < 0.55:
            damaged[at] = random.randrange(256)
        elif kind < 0.85:
            damaged[at & ~3 : (at & ~3) + 4] = struct.pack("<i", random.choice(_INTEGERS))
        elif kind < 0.92:
            damaged[at & ~3 : (at & ~3) + 4] = struct.pack("<f", random.choice(_FLOATS))
        elif kind < 0.98:
            source = _structured_place(damaged, random)
            block = damaged[source : source + random.choice((2, 4, 8, 32))]
            damaged[at : at + len(block)] = block
        else:
            del damaged[at + 1 :]
    return bytes(damaged)


def _structured_place(data: bytearray, random: Random) -> int:
    """Weights fill most of a model and any value will do there, so prefer places that look like tables."""

    def likeness(at: int) -> int:
        near = data[max(at - 8, 0) : at + 8]
        return sum(byte < 32 for byte in near) if any(near) else 0

    return max((random.randrange(len(data)) for _ in range(random.choice((1, 8, 40)))), key=likeness)


def damage_text(data: bytes, random: Random) -> bytes:
    lines = data.decode("utf-8", "replace").split("\n")
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        at, kind = random.randrange(len(lines)), random.random()
        tokens = list(_TOKEN.finditer(lines[at]))
        if kind < 0.7 and tokens:
            token = random.choice([*tokens, tokens[-1], tokens[-1]])
            word = random.choice(_WORDS if kind < 0.5 else _TOKEN.findall(random.choice(lines)) or _WORDS)
            lines[at] = lines[at][: token.start()] + word + lines[at][token.end() :]
        elif kind < 0.85:
            lines[at] = ""
        elif kind < 0.97:
            lines.insert(at, random.choice(lines))
        else:
            del lines[at + 1 :]
    return "\n".join(lines).encode("utf-8")
