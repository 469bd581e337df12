"""Searching with Qt's regular expressions, which give up where Python's would backtrack for ever."""

import re
from dataclasses import dataclass

from PySide6.QtCore import QRegularExpression, QRegularExpressionMatch

from ruyi.engine.support.errors import RuyiError
from ruyi.widgets.parts.text import translate

_Option = QRegularExpression.PatternOption


@dataclass(frozen=True)
class TextQuery:
    query: str
    match_case: bool = False
    whole_words: bool = False
    regex: bool = False

    def matches(self, text: str) -> list[QRegularExpressionMatch]:
        pattern = self.query if self.regex else QRegularExpression.escape(self.query)
        options = _Option.MultilineOption | _Option.UseUnicodePropertiesOption
        compiled = QRegularExpression(
            rf"(?<!\w)(?:{pattern})(?!\w)" if self.whole_words else pattern,
            options if self.match_case else options | _Option.CaseInsensitiveOption,
        )
        if not compiled.isValid():
            cause = translate("Search", "this is not a regular expression: {0}")
            raise RuyiError(cause.format(compiled.errorString()))
        if not self.query:
            return []
        found, rest = [], compiled.globalMatch(text)
        while rest.hasNext():
            found.append(rest.next())
        if not rest.isValid():
            raise RuyiError(translate("Search", "this expression takes too long to match"))
        return found

    def replacement(self, match: QRegularExpressionMatch, new: str) -> str:
        """Only with a regular expression does `new` have escapes: `\\1` for a group, `\\n`, `\\t` and `\\\\`."""

        def meant(escape: re.Match[str]) -> str:
            if not escape[1].isdecimal():
                return {"n": "\n", "t": "\t", "\\": "\\"}[escape[1]]
            if int(escape[1]) > match.regularExpression().captureCount():
                raise RuyiError(translate("Search", "the expression has no group {0}").format(escape[1]))
            return match.captured(int(escape[1]))

        return re.sub(r"\\([0-9nt\\])", meant, new) if self.regex else new
