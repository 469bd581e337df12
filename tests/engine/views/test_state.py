import pytest

from ruyi.engine.support.errors import Problem
from ruyi.engine.views.state import Focus, Store


def test_listeners_hear_once_of_each_real_change_to_their_fields():
    store, heard = Store(), []
    store.subscribe(heard.append, "selected", "focus")
    store.update(selected=1, position=2, focus=Focus(3))
    store.update(selected=1, focus=Focus(3))
    store.update(position=3)
    assert heard == [{"selected", "position", "focus"}]


def test_a_listeners_own_update_is_told_after_the_round():
    store, heard = Store(), []
    store.subscribe(lambda _: store.update(position=5), "selected")
    store.subscribe(heard.append)
    store.select(1)
    assert heard == [{"selected"}, {"position"}]


def test_a_failing_listener_does_not_silence_the_others():
    store, heard = Store(), []
    store.subscribe(lambda _: 1 / 0, "selected")
    store.subscribe(heard.append)
    with pytest.raises(ZeroDivisionError):
        store.select(1)
    store.update(sample=1)
    assert heard == [{"selected"}, {"sample"}]


def test_a_misspelt_field_is_refused():
    with pytest.raises(ValueError, match="selection"):
        Store().subscribe(print, "selection")
    with pytest.raises(AttributeError, match="selection"):
        Store().update(selection=1)


def test_each_source_replaces_only_its_own_problems():
    store, note, error = Store(), Problem("note", "a"), Problem("error", "b")
    store.report("one", (note,))
    store.report("two", (error, note))
    assert store.state.all_problems == [error, note]
    store.report("two", ())
    assert store.state.all_problems == [note]
