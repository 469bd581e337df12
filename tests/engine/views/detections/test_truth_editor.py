import json

import pytest

from ruyi.engine.formats.annotations import read_annotations
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.views.detections.truth_editor import TruthEditor
from tests.helpers.boxes import box
from tests.helpers.corpus import ROOT

SIZE = (64, 48)
EMPTY_VOC = "<annotation><size><width>64</width><height>48</height></size></annotation>"


def content(editor, image="a.jpg"):
    return [(editor.annotations.label(mark.category), mark.box) for mark in editor.sheet(image, SIZE).marks]


def save(editor):
    editor.write(editor.unsaved, editor.path)
    editor.mark_saved(editor.unsaved, editor.path)


@pytest.mark.parametrize("kind", ["coco", "yolo", "voc"])
def test_edits_survive_a_crash_and_then_a_save(tmp_path, kind):
    path, drafts = tmp_path / ("boxes.json" if kind == "coco" else "boxes"), tmp_path / "build"
    if kind == "voc":
        path.mkdir()
        (path / "a.xml").write_text(EMPTY_VOC, encoding="utf-8")
    editor = TruthEditor(path, ["cat"], drafts)
    editor.add("a.jpg", SIZE, [box(0, 0, 16, 12, label="cat"), box(8, 6, 32, 24, label="cat")])
    editor.change("a.jpg", SIZE, 1, box(8, 6, 40, 24, label="狗"))
    editor.change("a.jpg", SIZE, 0, None)
    wanted = [("狗", pytest.approx((8, 6, 40, 24), abs=1e-3))]
    recovered = TruthEditor(path, ["cat"], drafts)
    assert (recovered.recovered, content(recovered)) == (1, wanted)
    save(recovered)
    again = TruthEditor(path, ["cat"], drafts)
    assert (again.recovered, content(again), again.annotations.format) == (0, wanted, kind)
    assert not list(drafts.iterdir())


def test_undo_goes_back_across_images_and_saves(tmp_path):
    editor = TruthEditor(tmp_path / "boxes.json", [], tmp_path)
    for image in ("a.jpg", "b.jpg"):
        editor.add(image, SIZE, [box(0, 0, 16, 12, label="cat")])
    save(editor)
    assert (editor.undo(), editor.undo(), editor.undo(), editor.redo()) == ("b.jpg", "a.jpg", None, "a.jpg")
    assert list(editor.unsaved) == ["b.jpg"]
    save(editor)
    assert [len(sheet.marks) for sheet in read_annotations(editor.path).sheets.values()] == [1, 0]


def test_accepting_a_models_boxes_twice_adds_them_once(tmp_path):
    editor, found = TruthEditor(None, [], tmp_path), [box(0, 0, 16, 12, label="cat", row=3)]
    assert [editor.add("a.jpg", SIZE, found) for _ in range(2)] == [1, 0]
    assert editor.sheet("a.jpg", SIZE).marks[0].score is None


def test_a_save_keeps_what_someone_else_saved_meanwhile(tmp_path):
    path = tmp_path / "boxes.json"
    ours, theirs = (TruthEditor(path, [], tmp_path / name) for name in "ab")
    ours.add("a.jpg", SIZE, [box(0, 0, 16, 12, label="cat")])
    theirs.add("b.jpg", SIZE, [box(1, 1, 9, 9, label="dog")])
    save(theirs)
    save(ours)
    both = TruthEditor(path, [], tmp_path)
    assert content(both) + content(both, "b.jpg") == [("cat", (0, 0, 16, 12)), ("dog", (1, 1, 9, 9))]
    assert len({record["id"] for record in json.loads(path.read_text(encoding="utf-8"))["annotations"]}) == 2


def test_a_stored_draft_is_read_and_a_newer_one_refused(tmp_path):
    TruthEditor(None, [], tmp_path).add("b.jpg", SIZE, [box(0, 0, 1, 1)])
    (draft,) = tmp_path.iterdir()
    text = (ROOT / "tests" / "fixtures" / "boxes-draft-v1.json").read_text(encoding="utf-8")
    draft.write_text(text, encoding="utf-8")
    assert content(TruthEditor(None, [], tmp_path)) == [("dog", (1, 2, 30, 40))]
    draft.write_text(text.replace('"version": 1', '"version": 2'), encoding="utf-8")
    with pytest.raises(RuyiError, match="newer Ruyi"):
        TruthEditor(None, [], tmp_path)
