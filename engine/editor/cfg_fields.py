"""A `.cfg` as the fields of a form. Unlike the mapper, a form must show a file that has mistakes."""

import re
from pathlib import Path

from ruyi.engine.formats.nnie.cfg import Setting, parse_config, with_setting
from ruyi.engine.formats.nnie.cfg_keys import KEYS, OTHER_SPELLINGS, Key
from ruyi.engine.support.errors import RuyiError

__all__ = ["KEYS", "Key"]

Fields = dict[str, list[Setting]]

_SETTING = re.compile(r"\s*[\[【［]\s*(\w+)\s*[\]】］]\s*[=:]?(.*?)((?<!\S)[#;].*)?")
_NAMES = {name.lower(): name for name in KEYS} | OTHER_SPELLINGS


def fields_of(text: str) -> Fields:
    """Each key's values: as the mapper reads them, or as they are written where it would refuse them."""
    fields: Fields = {}
    for number, line in enumerate(text.split("\n"), 1):
        if (found := _SETTING.fullmatch(line)) and (name := _NAMES.get(found[1].lower())):
            try:
                value = parse_config(line, Path()).get(name).value
            except RuyiError:
                value = found[2].strip()
            fields.setdefault(name, []).append(Setting(value, number))
    return fields


def group_count(fields: Fields, repeats: str) -> int:
    """How many inputs, or ROI layers, the file speaks of."""
    return max([1, *(len(given) for name, given in fields.items() if repeats and KEYS[name].repeats == repeats)])


def field_at(fields: Fields, name: str, position: int) -> Setting:
    """The value in force, which has no line if it is the default."""
    given = fields.get(name) or [Setting(KEYS[name].default)]
    return given[min(position, len(given) - 1) if KEYS[name].repeats else -1]


def with_field(text: str, name: str, position: int, value: str) -> str:
    """A key that served several inputs is first written out for each, so that only this one changes."""
    fields = fields_of(text)
    groups = group_count(fields, KEYS[name].repeats)
    for missing in range(len(fields.get(name, ())), groups if groups > 1 else 0):
        text = with_setting(text, name, _quoted(field_at(fields, name, missing).value), missing)
    return with_setting(text, name, _quoted(value), position)


def without_field(text: str, name: str) -> str:
    """Back to its default. A comment on its line stays. A key that is given for each input stays too."""
    given, lines = fields_of(text).get(name, []), text.split("\n")
    if len(given) == 1 and (line := given[0].line) and (found := _SETTING.fullmatch(lines[line - 1])):
        lines[line - 1 : line] = [found[3]] if found[3] else []
    return "\n".join(lines)


def _quoted(value: str) -> str:
    return f'"{value}"' if re.search(r"(?<!\S)(?:[#;]|//\s)", value) else value
