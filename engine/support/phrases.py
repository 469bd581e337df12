"""English text that the window can show in another language.

A phrase is a `str`, so the command line, JSON and reports need know nothing of it. `+` keeps it a phrase, and so does
being another's field. An f-string, a slice or `join` gives plain text, which stays English.
"""

from collections.abc import Callable, Iterable


class Phrase(str):
    template: str
    fields: tuple[object, ...]

    def __add__(self, other: str) -> str:
        return remembering(f"{self}{other}", "", (self, other))

    def __radd__(self, other: str) -> str:
        return remembering(f"{other}{self}", "", (other, self))


def remembering(text: str, template: str, fields: tuple[object, ...]) -> Phrase:
    """With no template, the fields follow one another."""
    made = Phrase(text)
    made.template, made.fields = template, fields
    return made


def phrase(template: str, *fields: object) -> str:
    """`template.format(*fields)`. The template must be a literal, for tools/translate.py to find."""
    return remembering(template.format(*fields), template, fields)


_FULL_STOP = phrase("{0}.", "{0}")
"""A template, written as a phrase so that it is gathered."""


def joined(separator: str, parts: Iterable[str]) -> str:
    pieces = [piece for part in parts for piece in (separator, part)][1:]
    return remembering("".join(pieces), "", tuple(pieces))


def as_sentence(clause: str) -> str:
    """With a capital and a full stop."""
    text = f"{clause[:1].upper()}{clause[1:].rstrip('.')}."
    return remembering(text, _FULL_STOP, (clause,)) if isinstance(clause, Phrase) else text


def reworded(text: str, translate: Callable[[str], str]) -> str:
    """Made again from the translations of its templates. What is no phrase, such as a layer's name, stays as it is."""
    if not isinstance(text, Phrase):
        return text
    fields = [reworded(field, translate) if isinstance(field, str) else field for field in text.fields]
    template = text.template and translate(text.template)
    if template == text.template and tuple(fields) == text.fields:
        return text
    return template.format(*fields) if template else "".join(map(str, fields))
