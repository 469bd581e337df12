"""The controls of a project's form. Each stands for one key of the project file."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QWidget

from ruyi.engine.views.projects import parse_input_values, parse_numbers, parse_state, parse_value, written_path
from ruyi.widgets.file_dialogs import ask_file, ask_files, ask_folder
from ruyi.widgets.parts.controls import narrow_combo

_BETWEEN_PATHS = " ; "


class Field(QWidget):
    """`value` is None for a key that is left out, and raises RuyiError for what cannot be read."""

    changed = Signal()

    def __init__(self, control: QWidget) -> None:
        super().__init__()
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.addWidget(control, 1)
        self.setFocusProxy(control)

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError


class TextField(Field):
    def __init__(
        self, placeholder: str = "", read: Callable[[str], Any] = str, write: Callable[[Any], str] = str
    ) -> None:
        self.edit = QLineEdit(placeholderText=placeholder)
        super().__init__(self.edit)
        self._read, self._write = read, write
        self.edit.textChanged.connect(self.changed)

    def value(self) -> Any:
        return self._read(text) if (text := self.edit.text().strip()) else None

    def set_value(self, value: Any) -> None:
        self.edit.setText("" if value is None else self._write(value))


def numbers_field(placeholder: str) -> TextField:
    def shown(number: float) -> str:
        inverse = f"{1 / number:.10g}" if 0 < number < 0.1 else ""
        return f"1/{inverse}" if 0 < len(inverse) < 7 else f"{number:.10g}"

    return TextField(placeholder, parse_numbers, lambda numbers: ", ".join(map(shown, numbers)))


def state_field(placeholder: str) -> TextField:
    def shown(state: Mapping[str, str]) -> str:
        return "; ".join(f"{output} = {name}" for name, output in state.items())

    return TextField(placeholder, lambda text: parse_state(filter(str.strip, text.split(";"))), shown)


def input_values_field(placeholder: str) -> TextField:
    def shown(values: Mapping[str, tuple[float, ...]]) -> str:
        return "; ".join(f"{name} = {', '.join(f'{n:.10g}' for n in numbers)}" for name, numbers in values.items())

    return TextField(placeholder, lambda text: parse_input_values(filter(str.strip, text.split(";"))), shown)


def toml_field(placeholder: str) -> TextField:
    return TextField(placeholder, parse_value, lambda value: json.dumps(value, default=str))


class ChoiceField(Field):
    def __init__(self, choices: Mapping[Any, str]) -> None:
        self.combo = narrow_combo("", 14)
        super().__init__(self.combo)
        self._values = list(choices)
        self.combo.addItems(list(choices.values()))
        self.combo.currentIndexChanged.connect(self.changed)

    def offers(self, value: Any) -> bool:
        return value in self._values

    def value(self) -> Any:
        return self._values[self.combo.currentIndex()]

    def set_value(self, value: Any) -> None:
        if value not in self._values:
            self._values.append(value)
            self.combo.addItem(str(value))
        self.combo.setCurrentIndex(self._values.index(value))


class PathField(TextField):
    """Typed paths start from `base`. Without `files` it takes a folder; `several` makes its value a tuple."""

    def __init__(
        self, base: Path | None, placeholder: str, files: str = "", *, folders: bool = False, several: bool = False
    ) -> None:
        super().__init__(placeholder, self._paths, self._text)
        self._base, self._files, self._several = base, files, several
        self.start: Callable[[], Path | None] = lambda: base
        """Where the file dialog opens while the field is empty."""
        for wanted, title, browse in (
            (files, self.tr("Files…") if several else self.tr("File…"), self._browse_files),
            (folders, self.tr("Folder…"), self._browse_folder),
        ):
            if wanted:
                button = QPushButton(title, autoDefault=False)
                button.clicked.connect(browse)
                self.row.addWidget(button)

    def _paths(self, text: str) -> Path | tuple[Path, ...]:
        parts = text.split(_BETWEEN_PATHS) if self._several else [text]
        typed = [Path(part.strip().strip('"')) for part in parts]
        expanded = [Path.home().joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path for path in typed]
        paths = tuple((self._base or Path.cwd()) / path for path in expanded)
        return paths if self._several else paths[0]

    def _text(self, value: Path | tuple[Path, ...]) -> str:
        paths = value if isinstance(value, tuple) else (value,)
        return _BETWEEN_PATHS.join(written_path(p, self._base) if self._base else str(p.absolute()) for p in paths)

    def _folder(self) -> Path:
        value = self.value()
        known = value[0] if isinstance(value, tuple) else value
        return Path(known.parent if known else self.start() or "")

    def _browse_files(self) -> None:
        ask = ask_files if self._several else ask_file
        if chosen := ask(self, self.accessibleName(), self._folder(), self._files):
            self.set_value(chosen if isinstance(chosen, Path) else tuple(chosen))

    def _browse_folder(self) -> None:
        if chosen := ask_folder(self, self.accessibleName(), self._folder()):
            self.set_value(chosen)
