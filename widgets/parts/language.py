"""The window's language."""

from pathlib import Path

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from ruyi.engine.support.shipped import resource
from ruyi.widgets.parts.text import QT_TRANSLATE_NOOP

LANGUAGES = {"en": "English", "zh_CN": "简体中文"}
"""Each under its own name, so that it can be found from any other."""

# Qt's own Chinese catalogue lacks these, so they go into Ruyi's.
QT_TRANSLATE_NOOP("QFileDialog", "&Look in:")
QT_TRANSLATE_NOOP("QFileDialog", "Files of &type:")


def translations_folder() -> Path:
    return resource("translations")


def language_for(choice: str) -> str:
    """With no choice, the first of the system's languages that Ruyi has."""
    if choice in LANGUAGES:
        return choice
    wanted = (name[:2] for name in QLocale.system().uiLanguages())
    return next((code for start in wanted for code in LANGUAGES if code.startswith(start)), "en")


def install_language(choice: str) -> list[QTranslator]:
    """For the windows that are made from now on. Qt's own buttons and dialogs follow only if Ruyi's text does."""
    code, installed = language_for(choice), []
    qt_folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    for name, folder in ((f"ruyi_{code}", str(translations_folder())), (f"qtbase_{code}", qt_folder)):
        translator = QTranslator()
        if not translator.load(name, folder):
            break
        QCoreApplication.installTranslator(translator)
        installed.append(translator)
    return installed
