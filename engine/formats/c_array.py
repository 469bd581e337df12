"""A `.tflite` file as a C array, which is how firmware carries it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.formats.tflite import parse_tflite, serialize_tflite
from ruyi.engine.formats.tflite.signatures import REORDERED
from ruyi.engine.graph import Model
from ruyi.engine.support.errors import RuyiError, log_skipped, skipping
from ruyi.engine.support.files import read_bytes, read_text, write_together
from ruyi.engine.support.writes import stamp_of

HEADER_SUFFIXES = (".h", ".hpp")
SOURCE_SUFFIXES = (".cc", ".cpp", ".c")
_MARK = b"TFL3"
_PER_LINE = 12
_MOST_SIBLINGS = 200
_HOW = "Write it with `xxd -i model.tflite` or `ruyi export c-array`."

_LITERAL = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
# A literal may lack its closing quote here, so that no part of the text is scanned twice.
_COMMENT_OR_LITERAL = re.compile(rf"//[^\n]*|/\*.*?(?:\*/|\Z)|{_LITERAL}?", re.DOTALL)
_ARRAY = r"\b([A-Za-z_]\w{0,200})\s*\[([^\[\]]{0,200})\]"
# Alignment and section macros may stand between the brackets and the equals sign.
_INITIALIZER = re.compile(rf'{_ARRAY}[^;={{}}\[\]]{{0,300}}(?:=\s*)?(?:\{{|(?<==)\s*(?="))')
_DECLARATION = re.compile(rf"\bextern\b[^;{{}}]{{0,300}}?{_ARRAY}")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]+)|([0-7]{1,3})|(.))", re.DOTALL)
_NAMED_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": ""}
_C_WORDS = re.compile(
    "alignas|and|asm|auto|bool|break|case|catch|char|class|const|continue|default|delete|do|double|else|enum|explicit|"
    "export|extern|false|float|for|friend|goto|if|inline|int|long|main|mutable|namespace|new|not|operator|or|private|"
    "protected|public|register|restrict|return|short|signed|sizeof|static|struct|switch|template|this|throw|true|try|"
    "typedef|typename|union|unsigned|using|virtual|void|volatile|while|xor"
)


@dataclass(frozen=True)
class _Array:
    name: str
    declared: str
    """What stands between its brackets."""
    start: int
    """Where its values begin in the text."""


def read_c_array(
    path: Path, input_shapes: Mapping[str, Sequence[int]] | None = None, signature: str | None = None
) -> Model:
    """The one array in the file that holds a model. A header that only declares it leads to its source file."""
    data, source = _model_bytes(path)
    return parse_tflite(data, source, input_shapes, signature)


def tflite_bytes(model: Model) -> bytes:
    """The very bytes of a model that was loaded from a `.tflite` file or a C array; any other is serialized.

    So is one whose file holds another model by now.
    """
    path = model.path
    if path and path.absolute() in model.files and model.format == "tflite" and REORDERED not in model.extras:
        with skipping("the model's own bytes", RuyiError):
            is_text = path.suffix.lower() in (*HEADER_SUFFIXES, *SOURCE_SUFFIXES)
            data = _model_bytes(path)[0] if is_text else read_bytes(path)
            is_untouched = all(stamp_of(file) == stamp for file, stamp in model.files.items())
            if is_untouched or serialize_tflite(parse_tflite(data)) == serialize_tflite(model):
                return data
    return serialize_tflite(model)


def _model_bytes(path: Path) -> tuple[bytes, Path]:
    text = _code(path)
    if (data := _only_model(text, path)) is not None:
        return data, path
    declared = {match[1] for match in _DECLARATION.finditer(text)}
    if not declared or path.suffix.lower() not in HEADER_SUFFIXES:
        raise RuyiError("it holds no array with a TFLite model in it", _HOW, path)
    for source in _sources_beside(path):
        try:
            text = _code(source)
        except RuyiError as error:  # Some other file of the firmware.
            log_skipped("a source beside the header", error)
            continue
        if (data := _only_model(text, source, declared)) is not None:
            return data, source
    cause = f"it only declares {', '.join(sorted(declared)[:5])}, and no source file beside it defines that as a model"
    raise RuyiError(cause, "Open the .cc file that holds the array.", path)


def _sources_beside(header: Path) -> list[Path]:
    try:
        found = [path for path in header.parent.iterdir() if path.suffix.lower() in SOURCE_SUFFIXES]
    except OSError as error:
        log_skipped("the sources beside the header", error)
        return []
    return sorted(found, key=lambda path: (path.stem != header.stem, path.name))[:_MOST_SIBLINGS]


def _code(path: Path) -> str:
    """The text without its comments, each line still on its own line."""
    return _COMMENT_OR_LITERAL.sub(
        lambda match: match[0] if match[0].startswith('"') else " " + "\n" * match[0].count("\n"), read_text(path)
    )


def _only_model(text: str, path: Path, names: set[str] | None = None) -> bytes | None:
    arrays = [_Array(match[1], match[2].strip(), match.end()) for match in _INITIALIZER.finditer(text)]
    models = [array for array in arrays if (names is None or array.name in names) and _has_mark(text, array)]
    if len(models) > 1:
        listed = ", ".join(array.name for array in models[:5])
        raise RuyiError(f"it holds {len(models)} models ({listed})", "Keep one of them in a file of its own.", path)
    return _whole(text, models[0], path) if models else None


def _has_mark(text: str, array: _Array) -> bool:
    head = text[array.start : array.start + 2000]
    if head.lstrip().startswith('"'):
        return _unescaped(head.replace("\n", "") + '"')[4:8] == _MARK
    return [_byte(token) for token in head.split(",", 8)[4:8]] == list(_MARK)


def _whole(text: str, array: _Array, path: Path) -> bytes:
    if literals := re.compile(rf"(?:\s*{_LITERAL})+", re.DOTALL).match(text, array.start):
        data = _unescaped(literals[0])
    elif (end := text.find("}", array.start)) >= 0:
        data = bytes(_listed(text, array.start, end, path))
    else:
        raise RuyiError(f"the array {array.name} is cut off before its closing brace", "Copy the file again.", path)
    stated = re.search(rf"\b{array.name}_(?:len|length|size)\s*=\s*([0-9]{{1,12}})[uUlL]*\s*;", text)
    for size in (array.declared, stated[1] if stated else ""):
        # A string's array has room for a closing zero.
        if re.fullmatch("[0-9]{1,12}", size) and int(size) > len(data) + bool(literals):
            cause = f"the array {array.name} has {len(data):,} bytes, but the file says it has {int(size):,}"
            raise RuyiError(cause, f"Lines may have been lost, or the length is an older model's. {_HOW}", path)
    return data


def _listed(text: str, start: int, end: int, path: Path) -> Iterator[int]:
    known: dict[str, int | None] = {}
    position, end = start, start + len(text[start:end].rstrip().removesuffix(","))
    # A piece at a time, since a string for each byte of a large model would take gigabytes.
    while position < end:
        stop = comma if (comma := text.find(",", position + 2**16, end)) >= 0 else end
        for token in text[position:stop].split(","):
            if token not in known:
                known[token] = _byte(token)
            if (value := known[token]) is None:
                line = text.count("\n", 0, position + len(token) - len(token.lstrip())) + 1
                cause = f"'{' '.join(token.split())[:40]}' is not a byte"
                raise RuyiError(cause, "Each value must be a number up to 0xff, with a comma after it.", path, line)
            yield value
            position += len(token) + 1


def _byte(token: str) -> int | None:
    number = token.strip().rstrip("uUlL")
    try:
        value = int(number, 8 if re.fullmatch("0[0-9]+", number) else 0)
    except ValueError:
        return None
    return value & 0xFF if -128 <= value <= 255 else None


def _unescaped(literals: str) -> bytes:
    def character(match: re.Match[str]) -> str:
        hexadecimal, octal, other = match.groups()
        if other is not None:
            return _NAMED_ESCAPES.get(other, other)
        return chr((int(hexadecimal, 16) if hexadecimal else int(octal, 8)) & 0xFF)

    parts = (_ESCAPE.sub(character, literal[1:-1]) for literal in re.findall(_LITERAL, literals, re.DOTALL))
    return "".join(parts).encode("latin-1", "replace")


def c_identifier(name: str) -> str:
    word = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:100] or "model"
    return f"model_{word}" if word[0].isdigit() or _C_WORDS.fullmatch(word) else word


def array_name(model: Model) -> str:
    """As the TFLite Micro examples name theirs."""
    return f"g_{c_identifier(Path(model.name).stem).removesuffix('_model_data')}_model_data"


def c_string(text: str) -> str:
    plain = re.compile(r"[\w ./:;,+-]", re.ASCII)
    return '"' + "".join(chr(byte) if plain.match(chr(byte)) else f"\\{byte:03o}" for byte in text.encode()) + '"'


def c_bytes(data: bytes) -> str:
    lines = (data[start : start + _PER_LINE].hex(",") for start in range(0, len(data), _PER_LINE))
    return "\n".join(f"  0x{line.replace(',', ', 0x')}," for line in lines)


def write_c_array(data: bytes, path: Path, name: str) -> list[Path]:
    """A source file and the header that declares its array; or, for a header's name, that file alone."""
    if path.suffix.lower() not in (*HEADER_SUFFIXES, *SOURCE_SUFFIXES):
        raise RuyiError("this is not a name for C code", "End it in .cc, .cpp, .c, .h or .hpp.", path)
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or _C_WORDS.fullmatch(name):
        raise RuyiError(f"'{name}' cannot name a C array", f"Try {c_identifier(name)}.")
    alone = path.suffix.lower() in HEADER_SUFFIXES
    scope = "static const" if alone else "const"
    # TFLite Micro reads weights in place, so they need the alignment that they have in the file.
    definition = (
        "#ifndef __cplusplus\n#include <stdalign.h>\n#endif\n\n"
        f"alignas(16) {scope} unsigned char {name}[] = {{\n{c_bytes(data)}\n}};\n"
        f"{scope} unsigned int {name}_len = {len(data)};\n"
    )
    declaration = (
        '#ifdef __cplusplus\nextern "C" {\n#endif\n\n'
        f"extern const unsigned char {name}[];\nextern const unsigned int {name}_len;\n\n"
        "#ifdef __cplusplus\n}\n#endif\n"
    )
    guard, header = f"{name.upper()}_H_", path if alone else path.with_suffix(".h")
    texts = {}
    if not alone:
        if re.search(r'["\\\n]', header.name):
            raise RuyiError("C cannot include a header of this name", "Choose a name without quotes.", header)
        texts[path] = f'#include "{header.name}"\n\n{definition}'
    texts[header] = f"#ifndef {guard}\n#define {guard}\n\n{definition if alone else declaration}\n#endif\n"
    write_together({file: text.encode("utf-8") for file, text in texts.items()})
    return list(texts)
