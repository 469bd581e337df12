import ast

from PySide6.QtCore import QLocale, QTimer, QTranslator
from PySide6.QtWidgets import QDialogButtonBox, QMessageBox

from ruyi.engine.debugger.preferences import Preferences
from ruyi.widgets.application import run_window
from ruyi.widgets.language import language_for
from ruyi.widgets.main_window import MainWindow
from tests.helpers.shell import dialog, small_project
from tools import translate

CHINESE = translate.FOLDER / "ruyi_zh_CN.ts"


def written_strings(node, owner=None):
    """Each with the context in which Qt looks it up when the window runs."""
    owner = node.name if isinstance(node, ast.ClassDef) else owner
    if isinstance(node, ast.Call):
        name, texts = ast.unparse(node.func), [getattr(argument, "value", None) for argument in node.args]
        if name.endswith(".tr"):
            yield owner if name == "self.tr" else name, texts[0] if isinstance(texts[0], str) else ast.unparse(node)
        elif name.endswith(("translate", "QT_TRANSLATE_NOOP")) and [type(text) for text in texts] == [str, str]:
            yield tuple(texts)
    for child in ast.iter_child_nodes(node):
        yield from written_strings(child, owner)


def test_lupdate_files_every_string_where_the_window_looks_for_it(tmp_path):
    translate.gather(translate.sources(), tmp_path / "all_zh_CN.ts")
    gathered = {(context, source) for context, source, _ in translate.messages(tmp_path / "all_zh_CN.ts")}
    trees = (ast.parse(source.read_text(encoding="utf-8")) for source in translate.sources())
    written = {string for tree in trees for string in written_strings(tree)}
    assert len(written) > 100
    assert sorted(written - gathered) == []


def test_the_compiled_translation_is_that_of_the_catalogue(qapp):
    translator = QTranslator()
    assert translator.load(str(CHINESE.with_suffix(".qm"))) and not translate.faults(CHINESE)
    done = [message for message in translate.messages(CHINESE) if message[2]]
    assert done and [(context, source, translator.translate(context, source)) for context, source, _ in done] == done


def test_a_translation_with_other_fields_is_refused(tmp_path):
    message = "<message><source>{{0}} of {{1}}</source><translation>{}</translation></message>"
    messages = "".join(map(message.format, ("{1}: {0}", "{0} / {2}", "{0} / {1")))
    (tmp_path / "x.ts").write_text(f"<TS><context><name>A</name>{messages}</context></TS>", encoding="utf-8")
    assert [fault.split("'")[1] for fault in translate.faults(tmp_path / "x.ts")] == ["{0} / {2}", "{0} / {1"]


def test_the_systems_language_decides_until_one_is_chosen(monkeypatch):
    for system, choice, wanted in (("zh_CN", "", "zh_CN"), ("de_DE", "", "en"), ("zh_CN", "en", "en")):
        monkeypatch.setattr(QLocale, "system", lambda system=system: QLocale(system))
        assert language_for(choice) == wanted


def test_switching_reopens_the_project_in_chinese_with_qts_own_buttons(qapp, tmp_path):
    Preferences().set("language", "en")
    seen, timer = [], QTimer(interval=10)

    def act():
        window = next((w for w in qapp.topLevelWidgets() if isinstance(w, MainWindow) and w.isVisible()), None)
        if window and (window.crash_dialog.faults or window.bench.state.failure):
            window.shut_down()
        if window is None or window.bench.state.outcome is None:
            return
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        cancel = buttons.buttons()[0].text()
        seen.append((window.menuBar().actions()[0].text(), window.pickers.count.text(), cancel.lstrip("&")[:2]))
        if len(seen) > 1:
            seen.append(window.bench.actions["debug.run"].toolTip())
            window.close()
        else:
            window.bench.actions["language.zh_CN"].trigger()
            box = dialog(window)
            next(each for each in box.buttons() if box.buttonRole(each) == QMessageBox.ButtonRole.AcceptRole).click()

    timer.timeout.connect(act)
    timer.start()
    try:
        assert run_window([small_project(tmp_path / "small")]) == 0
    finally:
        timer.stop()
    assert seen[:2] == [("&File", "1 of 3", "Ca"), ("文件(&F)", "第 1 个，共 3 个", "取消")]
    assert "运行 (F5)" in seen[2]
    assert qapp.translate("ActionTable", "&File") == "&File"
