from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.inputs import ImageOptions
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter.program import Program
from ruyi.engine.mapper.job import LayerOverride
from ruyi.engine.project import Project
from ruyi.engine.project.settings import with_settings
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.runners import InterpreterRunner
from ruyi.engine.session.outcome import run_sample
from ruyi.engine.session.rerun import rerun
from ruyi.engine.session.session import Session
from ruyi.engine.session.whatif import whatif
from ruyi.engine.support.errors import RuyiError
from tests.helpers.commands import copy_sample
from tests.helpers.corpus import corpus
from tests.helpers.oracles import assert_matches, run_litert

CHANGES = [LayerOverride("int16"), LayerOverride("float"), LayerOverride(method="kl"), LayerOverride(range=(0, 0.5))]


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whatif")
    return {name: Session.open(read_project(copy_sample(name, folder))).mapped() for name in ("signs", "digits")}


@pytest.fixture(scope="module")
def published():
    """A pair that TensorFlow's converter made."""
    models = (corpus(f"tflite/resnet8_{kind}.tflite") for kind in ("float", "int8"))
    pictures = tuple(sorted(corpus("images/coco").glob("*.jpg"))[:4])
    return Session.open(
        Project(reference=next(models), candidate=next(models), samples=pictures, image=ImageOptions(scale=(1.0,)))
    )


def layer_of(session, place):
    layers = layers_of(session.candidate.model.graph).layers
    return layers[place] if isinstance(place, int) else next(layer for layer in layers if layer.label == place)


def assert_same(trace, other):
    assert trace.arrays.keys() == other.arrays.keys()
    for tensor, array in trace.arrays.items():
        np.testing.assert_array_equal(array, other.arrays[tensor])


@pytest.mark.parametrize("change", CHANGES, ids=str)
@pytest.mark.parametrize(("name", "label"), [("signs", "block5/project"), ("digits", "conv3")])
def test_keeping_builds_the_model_that_was_tried(sessions, name, label, change):
    session = sessions[name]
    before = run_sample(session, 0)
    trial = whatif.tried(session, layer_of(session, label), change, before)
    assert whatif.setting_of(trial, layer_of(trial, label)) == change
    rebuilt = Session.open(with_settings(session.project, whatif.kept(trial).settings)).mapped()
    for sample in (0, 1):
        assert_same(trial.run(sample).candidate, rebuilt.run(sample).candidate)
    assert whatif.output_sqnrs(trial, run_sample(trial, 0))[0] == whatif.output_sqnrs(session, before)[0]
    assert_same(whatif.undone(trial, run_sample(trial, 0)).run(0).candidate, before.shown)


def test_only_what_lies_downstream_runs_again(sessions, monkeypatch):
    session = sessions["signs"]
    first = whatif.tried(session, layer_of(session, "stem"), LayerOverride("int16"))
    shown, ran, invoke = run_sample(first, 0), [], Program.invoke

    def counted(program, index, inputs):
        ran.append(program.graph.nodes[index].name)
        return invoke(program, index, inputs)

    monkeypatch.setattr(Program, "invoke", counted)
    second = whatif.tried(first, layer_of(first, "head16"), LayerOverride("float"), shown)
    for side in second.sides:
        side.run(shown.run.stimulus)
    assert 1 <= len(ran) <= 2 and ran[-1] == "head16"
    assert [trial.layers_run for trial in whatif.trials_of(second)][-1] == 1


def test_an_edit_runs_on_as_stepping_does(sessions):
    session = sessions["signs"]
    run, side, tensor = session.run(0), session.candidate, layer_of(session, 20).outputs[0]
    edits, stimulus = {tensor: np.zeros_like(run.candidate.arrays[tensor])}, run.stimulus
    quick, whole = (rerun(side, stimulus, earlier, edits) for earlier in (run.candidate, None))
    assert_same(quick.trace, whole.trace)
    assert min(quick.nodes) > 20 and min(whole.nodes) == 0


def test_mapping_again_ends_the_whatif(sessions):
    trial = whatif.tried(sessions["signs"], layer_of(sessions["signs"], 3), LayerOverride("float"))
    assert whatif.trials_of(trial) and not whatif.trials_of(trial.mapped())


def test_another_tools_layers_are_replaced_one_by_one(published, monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    session, before = published, run_sample(published, 0)
    for place, change in zip(
        (8, 9, 12, 7), (*CHANGES[:2], LayerOverride("float"), LayerOverride(method="mse")), strict=True
    ):
        session = whatif.tried(session, layer_of(session, place), change, run_sample(session, 0))
    after = run_sample(session, 0)
    old, new = ([row.isolated.sqnr_db for row in outcome.run.comparison.layers[1:]] for outcome in (before, after))
    assert new[:7] == old[:7] and new[7] != old[7] and new[8] > old[8] + 3 and new[12] > old[12] + 3
    saved = load_model(whatif.kept(session).saved.path)
    theirs = run_litert(serialize_tflite(saved), after.run.stimulus.inputs(saved))
    assert_matches(after.shown.outputs[0].array, theirs[saved.graph.outputs[0]])


def test_every_layer_in_float_is_the_reference(published):
    session = published
    for name in [layer.name for layer in layers_of(session.candidate.model.graph).layers]:
        layer = next(layer for layer in layers_of(session.candidate.model.graph).layers if layer.name == name)
        session = whatif.tried(session, layer, LayerOverride("float"))
    run = session.run(0)
    assert_matches(run.candidate.outputs[0].array, run.reference.outputs[0].array)


def test_what_cannot_be_tried_is_refused(published, sessions):
    with pytest.raises(RuyiError, match="fixed by its op"):
        whatif.tried(published, layer_of(published, -1), LayerOverride(range=(0, 2)))
    with pytest.raises(RuyiError, match="the lower first"):
        whatif.tried(published, layer_of(published, 1), LayerOverride(range=(1, float("nan"))))
    digits = sessions["digits"]
    foreign = replace(digits, candidate=InterpreterRunner(replace(digits.candidate.model, notes={})))
    with pytest.raises(RuyiError, match="finished package"):
        whatif.tried(foreign, layer_of(foreign, 0), LayerOverride("int16"))
