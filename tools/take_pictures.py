"""Retakes the pictures in docs/images: `xvfb-run -a -s "-screen 0 1600x1000x24" python -m tools.take_pictures`."""

import shutil
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSize, QTimer
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from ruyi.widgets.panels.diagnosis.commands import DiagnosisCommands
from ruyi.widgets.shell.main_window import MainWindow

ROOT = Path(__file__).parent.parent
_SIZE = QSize(1440, 900)


def _settle(window: MainWindow) -> None:
    calm = 0
    while calm < 8:
        loop = QEventLoop()
        QTimer.singleShot(100, loop.quit)
        loop.exec()
        calm = calm + 1 if window.bench.worker.idle else 0


def _photograph(window: MainWindow, name: str) -> None:
    _settle(window)
    window.statusBar().clearMessage()
    window.grab().save(str(ROOT / "docs" / "images" / f"{name}.png"))


def take_pictures(window: MainWindow, projects: Path) -> None:
    bench = window.bench
    bench.projects.open([projects / "signs-broken"])
    _settle(window)
    bench.actions["diagnosis.run"].trigger()
    _photograph(window, "window")
    window.panel("detections")
    _photograph(window, "findings")
    bench.service(DiagnosisCommands).fix()
    window.panel("overview")
    _photograph(window, "candidates")
    bench.projects.open([projects / "digits"])
    _settle(window)
    bench.actions["layout.edit"].trigger()
    prototxt = projects / "digits" / "digits.prototxt"
    bench.open_file(prototxt, 49)
    _settle(window)
    text = window.panel("editor").findChildren(QPlainTextEdit)[0]
    text.find('pool1"')
    text.insertPlainText('pol1"')
    _settle(window)
    for name in ("problems", "output", "console"):  # Problems would show the temporary folder.
        window.docking.close(name)
    window.resize(_SIZE.width(), 600)
    _photograph(window, "editor")


def main() -> None:
    application = QApplication(["ruyi"])
    with tempfile.TemporaryDirectory() as scratch:
        leftovers = shutil.ignore_patterns("build", "candidates")
        projects = shutil.copytree(ROOT / "projects", Path(scratch, "projects"), ignore=leftovers)
        window = MainWindow(size=_SIZE, remembers=False, welcomes=False)
        window.show()
        window.start()
        take_pictures(window, projects)
        window.shut_down()
    application.quit()


if __name__ == "__main__":
    main()
