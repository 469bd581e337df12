"""Starting the window."""

import ctypes
import gc
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QEventLoop, QLibraryInfo, QTimer
from PySide6.QtWidgets import QApplication

from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_bytes
from ruyi.engine.support.names import printable
from ruyi.engine.support.writes import sparing_inputs
from ruyi.engine.views.projects import Preferences, Project
from ruyi.widgets.parts.language import install_language
from ruyi.widgets.parts.theme import application_icon
from ruyi.widgets.shell.desktop import DESKTOP_NAME
from ruyi.widgets.shell.main_window import MainWindow


def run_window(paths: Sequence[Path], screenshot: Path | None = None, project: Project | None = None) -> int:
    """Open `project`, or else `paths`. With `screenshot`, wait for the run, save the window's picture and leave."""
    application = QApplication.instance() or QApplication(["ruyi"])
    application.setApplicationName("Ruyi")
    QApplication.setDesktopFileName(DESKTOP_NAME)
    QApplication.setWindowIcon(application_icon())
    while True:
        translators = install_language(Preferences().get("language", ""))
        window = MainWindow(remembers=screenshot is None, welcomes=not (paths or project))
        try:
            status = _run(window, paths, screenshot, project)
        finally:
            window.shut_down()
            window.deleteLater()
            for translator in translators:
                application.removeTranslator(translator)
        if not window.wants_restart:
            return status
        paths, project = (), window.bench.projects.current


def load_screen_plugin() -> None:
    """Raises `OSError` where Qt would abort, and blame one library whichever is missing."""
    ctypes.CDLL(str(Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")))


def _run(window: MainWindow, paths: Sequence[Path], screenshot: Path | None, project: Project | None) -> int:
    hook, sys.excepthook = sys.excepthook, lambda _kind, error, _traceback: _report(window, error)
    # Ctrl+C in the terminal closes the window. The worker's timer lets Python notice the signal.
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: window.close())
    try:
        window.show()
        window.started.connect(gc.freeze)  # Searching the libraries' objects for garbage would stall the window.
        if project is not None:
            window.started.connect(lambda: window.bench.projects.open_project(project))
        elif paths:
            window.started.connect(lambda: window.bench.projects.open(paths))
        if screenshot is not None:
            return _photograph(window, screenshot)
        loop = QEventLoop()
        window.closed.connect(loop.quit)
        return loop.exec()
    finally:
        sys.excepthook = hook
        signal.signal(signal.SIGINT, on_interrupt)


def _report(window: MainWindow, error: BaseException) -> None:
    if isinstance(error, RuyiError):
        window.bench.store.update(failure=error)
    else:
        traceback.print_exception(error)
        window.crash_dialog.report(error)


def _photograph(window: MainWindow, path: Path) -> int:
    window.start()
    loop, quiet_rounds = QEventLoop(), 0
    # Twice, because panels that settle into their places may ask for more work.
    while quiet_rounds < 2:
        QTimer.singleShot(50, loop.quit)
        loop.exec()
        quiet_rounds = 0 if not window.bench.worker.idle or window.bench.io.pending else quiet_rounds + 1
    state, picture = window.bench.state, QBuffer()
    errors = [str(state.failure)] if state.failure else list(map(str, state.problems.get("map", ())))
    window.grab().save(picture, "JPEG" if path.suffix.lower() in {".jpg", ".jpeg"} else "PNG")
    try:
        with sparing_inputs(state.session.inputs if state.session else tuple):
            write_bytes(path, bytes(picture.data().data()))
    except RuyiError as error:
        errors.append(str(error))
    if window.crash_dialog.faults:
        print(window.crash_dialog.details.toPlainText(), file=sys.stderr)
        return 1
    for message in errors:
        print(printable(message), file=sys.stderr)
    return 2 if errors else 0
