"""Bring the translations up to date with Qt's own tools: python -m tools.translate

lupdate gathers the window's strings and the engine's phrases into resources/translations/ruyi_LANGUAGE.ts, keeping
what is translated. lrelease compiles that into the .qm file which the window loads. Both files are committed.
"""

import ast
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import Formatter
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from ruyi.widgets.parts.language import LANGUAGES
from ruyi.widgets.parts.text import ENGINE_CONTEXT

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "resources" / "translations"


def run_qt_tool(name: str, *arguments: str | Path) -> None:
    tool = shutil.which(f"pyside6-{name}", path=sysconfig.get_path("scripts")) or f"pyside6-{name}"
    subprocess.run([tool, "-silent", *map(str, arguments)], check=True)


def sources() -> list[Path]:
    return sorted((ROOT / "widgets").rglob("*.py"))


def templates(source: str) -> Iterator[str]:
    """Of the calls to `phrase` in this Python code."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "phrase":
            if not isinstance(first := node.args[0], ast.Constant):
                raise ValueError(f"{ast.unparse(node)} cannot be translated: its template is no literal")
            yield str(first.value)


def engine_templates() -> list[str]:
    texts = (path.read_text(encoding="utf-8") for path in (ROOT / "engine").rglob("*.py"))
    return sorted({template for text in texts if "phrase(" in text for template in templates(text)})


def gather(files: Iterable[Path], catalogue: Path) -> None:
    """Without line numbers, which would change the catalogue with every edit."""
    with TemporaryDirectory() as folder:
        # lupdate knows only Qt's own markers.
        marked = Path(folder) / "engine.py"
        lines = (f"QT_TRANSLATE_NOOP({ENGINE_CONTEXT!r}, {template!r})\n" for template in engine_templates())
        marked.write_text("".join(lines), encoding="utf-8")
        options = ("-locations", "none", "-no-obsolete", "-source-language", "en")
        run_qt_tool("lupdate", *files, marked, *options, "-ts", catalogue)


def messages(catalogue: Path) -> Iterator[tuple[str, str, str]]:
    """Context, English text and translation. The last is empty until it is finished."""
    for context in ElementTree.parse(catalogue).iter("context"):
        for message in context.iter("message"):
            finished = message.find("translation[@type]") is None
            translation = message.findtext("translation", "") if finished else ""
            yield context.findtext("name", ""), message.findtext("source", ""), translation


def faults(catalogue: Path) -> list[str]:
    """A translation whose {0} fields are not the original's would fail when it is shown."""
    return [
        f"{catalogue.name}: {context}: {translation!r} does not have the fields of {source!r}"
        for context, source, translation in messages(catalogue)
        if translation and _fields(translation) != _fields(source)
    ]


def _fields(text: str) -> set[tuple[str, str | None]] | None:
    try:
        return {(name, form) for _, name, form, _ in Formatter().parse(text) if name is not None}
    except ValueError:
        return None


def main() -> int:
    for code in sorted(LANGUAGES.keys() - {"en"}):
        catalogue = FOLDER / f"ruyi_{code}.ts"
        gather(sources(), catalogue)
        if found := faults(catalogue):
            print("\n".join(found), file=sys.stderr)
            return 1
        run_qt_tool("lrelease", "-nounfinished", catalogue, "-qm", catalogue.with_suffix(".qm"))
        done = [bool(translation) for *_, translation in messages(catalogue)]
        print(f"{catalogue.name}: {sum(done)} of {len(done)} strings are translated.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
