import ast
import copy
import json
import pickle
import re
import shutil

import pytest
from PySide6.QtCore import QLocale, QTimer, QTranslator
from PySide6.QtWidgets import QDialogButtonBox, QLabel, QMessageBox

from ruyi.engine.analysis.diagnosis import finding_record
from ruyi.engine.project.preferences import Preferences
from ruyi.engine.support.phrases import as_sentence, joined, phrase, reworded
from ruyi.widgets.application import run_window
from ruyi.widgets.parts.language import install_language, language_for
from ruyi.widgets.parts.text import localized, sentence
from ruyi.widgets.shell.main_window import MainWindow
from tests.helpers.shell import dialog, small_project
from tests.helpers.window import cell_texts, press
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


@pytest.fixture(scope="module")
def gathered(tmp_path_factory):
    """The messages of the catalogue, after it is brought up to date with the code."""
    catalogue = shutil.copy(CHINESE, tmp_path_factory.mktemp("catalogue"))
    translate.gather(translate.sources(), catalogue)
    return list(translate.messages(catalogue))


@pytest.fixture
def chinese(qapp):
    translators = install_language("zh_CN")
    yield
    for translator in translators:
        qapp.removeTranslator(translator)


def test_lupdate_files_every_string_where_the_window_looks_for_it(gathered):
    trees = (ast.parse(source.read_text(encoding="utf-8")) for source in translate.sources())
    written = {string for tree in trees for string in written_strings(tree)}
    assert len(written) > 100
    assert sorted(written - {(context, source) for context, source, _ in gathered}) == []


def test_every_string_of_today_is_translated_and_compiled(qapp, gathered):
    """If this fails: run `python -m tools.translate`, translate what is unfinished, and run it again."""
    assert [(context, source) for context, source, translation in gathered if not translation] == []
    assert sorted(translate.messages(CHINESE)) == sorted(gathered) and not translate.faults(CHINESE)
    translator = QTranslator()
    assert translator.load(str(CHINESE.with_suffix(".qm")))
    assert [(context, source, translator.translate(context, source)) for context, source, _ in gathered] == gathered


def test_titles_keep_their_mnemonics_and_ellipses(gathered):
    for _, source, translation in filter(all, gathered):
        keys = [f"(&{key.upper()})" for key in re.findall(r"&(\w)", source)]
        assert re.findall(r"\(?&\w\)?", translation) == keys, source
        assert translation.endswith("…") == source.endswith("…"), source


def test_a_template_that_cannot_be_gathered_is_refused():
    assert list(translate.templates("x = phrase('a {0}' ' b', phrase('c'))")) == ["a {0} b", "c"]
    with pytest.raises(ValueError, match="no literal"):
        list(translate.templates("phrase(f'a {b}')"))


def test_a_phrase_is_english_text_that_can_be_reworded():
    clause = phrase("{0} of {1:.1f}", joined(phrase(" or "), ["weights", phrase("bias")]), 2)
    text = "> " + as_sentence(clause) + phrase(" More.")
    assert (text, json.dumps(text)) == ("> Weights or bias of 2.0. More.", '"> Weights or bias of 2.0. More."')
    assert reworded(text, lambda template: template) == text
    words = {"{0} of {1:.1f}": "{1:.1f} 的 {0}", " or ": " 或", "bias": "偏置", "{0}.": "{0}。", " More.": "还有。"}
    for copied in (text, copy.deepcopy(text), pickle.loads(pickle.dumps(text))):
        assert reworded(copied, words.__getitem__) == "> 2.0 的 weights 或偏置。还有。"


def test_names_from_files_are_neither_translated_nor_read_as_templates(chinese):
    assert localized(phrase("Tensor '{0}' {1}.{2}", "bias", "{0}", "")) == "张量“bias”{0}。"
    assert sentence("the file is empty") == "The file is empty."


def test_the_verdict_and_the_findings_are_shown_in_chinese(chinese, broken_pair):
    window = broken_pair
    press(window, "Ctrl+D")
    banner = " ".join(label.text() for label in window.banner.findChildren(QLabel))
    assert "通道 2（共 8 个）仍然出错" in banner
    panel = window.panel("findings")
    assert cell_texts(panel.table, 0) == ["算子不一致: second (100%)"]
    details = panel.details.toPlainText()
    assert "其偏置与参考模型的吻合度只有" in details and "完全一致" in details
    assert not re.search(r"\b(the|of|is)\b", details + banner, re.IGNORECASE)
    assert panel.picture.accessibleName() == "偏置"
    assert finding_record(panel.table.current)["explanation"].startswith("This is no loss from quantization")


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
