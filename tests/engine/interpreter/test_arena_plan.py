import random
from dataclasses import replace

import numpy as np
import pytest

from ruyi.engine.formats.tflite import parse_tflite, read_tflite, serialize_tflite
from ruyi.engine.graph import Node
from ruyi.engine.interpreter.arena import best_plan, estimate_arena, plan_problems, planner, tflm_plan
from ruyi.engine.interpreter.arena.offline import ENTRY, offline_entry
from ruyi.engine.interpreter.arena.planner import Buffer
from ruyi.engine.interpreter.arena.search import search_offsets
from ruyi.engine.mapper.micro import check_micro, with_offline_plan
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.progress import Cancelled
from tests.helpers.corpus import corpus, corpus_files
from tests.helpers.micro import chain, residual, scratch_models, tflm_arena, tflm_interpreter, tflm_outputs
from tests.helpers.oracles import random_inputs

SCRATCH_MODELS = scratch_models()
FOOLS_GREEDY = (48, 32, 32, 48)


def random_buffers(seed, count=25):
    chance = random.Random(seed)
    births = [chance.randrange(count) for _ in range(count)]
    return [Buffer(16 * chance.randint(1, 20), first, first + chance.randint(0, 6)) for first in births]


def collide(buffers, offsets):
    """Byte by byte and tick by tick, with none of the planner's code."""
    cells = [
        (time, byte)
        for buffer, offset in zip(buffers, offsets, strict=True)
        for time in range(buffer.first, buffer.last + 1)
        for byte in range(offset, offset + buffer.size, 16)
    ]
    return len(cells) != len(set(cells))


@pytest.mark.parametrize("seed", range(12))
def test_plans_never_overlap_and_the_search_never_loses(seed):
    buffers = random_buffers(seed)
    greedy, found = planner.greedy_offsets(buffers), search_offsets(buffers)
    assert not collide(buffers, greedy) and not collide(buffers, found)
    bound = max(planner.live_bytes(buffers).values())
    assert bound <= planner.height(buffers, found) <= planner.height(buffers, greedy)
    assert found == search_offsets(buffers)
    squashed = [offset // 32 * 16 for offset in greedy]
    assert collide(buffers, squashed) and planner.overlaps(buffers, squashed)


def test_equal_buffers_are_placed_last_first_and_around_fixed_ones():
    assert planner.greedy_offsets([Buffer(16, 0, 1), Buffer(16, 1, 2)]) == [16, 0]
    assert planner.greedy_offsets([Buffer(16, 0, 1, fixed=32), Buffer(32, 0, 1), Buffer(16, 0, 1)]) == [32, 0, 48]


def test_a_long_search_can_be_cancelled():
    def cancel(what, done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        for seed in range(20):
            search_offsets(random_buffers(seed, 80), cancel)


@pytest.mark.parametrize("name", SCRATCH_MODELS)
def test_scratch_and_subgraphs_are_planned_as_tflite_micro_does(name, capfd):
    model = SCRATCH_MODELS[name]
    assert tflm_plan(model).head == tflm_arena(serialize_tflite(model), capfd)["head"]


@pytest.mark.parametrize("path", corpus_files("tflite/*.tflite"))
def test_corpus_arenas(path, capfd):
    model = read_tflite(path)
    plan, best = tflm_plan(model), best_plan(model)
    assert best.lower_bound == best.head <= plan.head
    if plan.offline or any(problem.severity == "error" for problem in check_micro(model)):
        return
    real = tflm_arena(path.read_bytes(), capfd)
    assert plan.head == real["head"]
    assert estimate_arena(model, plan).tail == pytest.approx(real["tail"], rel=0.02)
    assert tflm_arena(serialize_tflite(with_offline_plan(model, best)), capfd)["head"] == best.head


@pytest.mark.parametrize("name", ["hello_world_int8", "ad01_int8", "keyword_scrambled", "dtln_noise_suppression"])
def test_the_estimate_covers_what_preparation_borrows(name):
    path = corpus(f"tflite/{name}.tflite")
    model = read_tflite(path)
    estimate = estimate_arena(model, tflm_plan(model))
    assert estimate.needed > 1.1 * estimate.total
    tflm_interpreter(path.read_bytes(), round(1.02 * estimate.needed))
    with pytest.raises(RuntimeError):
        tflm_interpreter(path.read_bytes(), round(0.98 * estimate.needed))


def proved_head(model, capfd):
    """The better plan's head, once tflite-micro has run it in an arena too small for the original."""
    plan, inputs = best_plan(model), random_inputs(model)
    original, planned = serialize_tflite(model), serialize_tflite(with_offline_plan(model, plan))
    real = tflm_arena(planned, capfd)
    assert real["head"] == plan.head == tflm_plan(parse_tflite(planned)).head
    with pytest.raises(RuntimeError):
        tflm_interpreter(original, real["total"] + 16)
    np.testing.assert_array_equal(
        tflm_outputs(planned, inputs, 1, real["total"] + 16), tflm_outputs(original, inputs, 1)
    )
    return real["head"]


def test_a_better_plan_runs_in_tflite_micro(capfd):
    model = chain([length * 16 for length in FOOLS_GREEDY])
    assert proved_head(model, capfd) == 80 * 64 < tflm_plan(model).head


def test_visual_wake_words_falls_to_its_lower_bound(capfd):
    assert proved_head(read_tflite(corpus("tflite/vww_96_int8.tflite")), capfd) == 55_296


@pytest.mark.parametrize("name", ["IF", "WHILE", "MEAN-int8", "detection"])
def test_written_plans_leave_room_for_subgraphs_and_scratch(name, capfd):
    model = SCRATCH_MODELS[name]
    plan = best_plan(model)
    planned = with_offline_plan(model, plan)
    assert tflm_arena(serialize_tflite(planned), capfd)["head"] == plan.head
    assert not check_micro(planned)


def test_a_partial_offline_plan_is_filled_in_as_tflite_micro_does(capfd):
    model = residual(40)
    model = replace(model, metadata={ENTRY: offline_entry(model, {(0, 0): 112, (0, 2): 400})})
    assert tflm_plan(model).head == tflm_arena(serialize_tflite(model), capfd)["head"] == 720


@pytest.mark.parametrize(
    ("words", "fault"),
    [([0, 1, 2, 0, 0], "for 2 tensors"), ([0, 1, 4, 0], "cut off"), ([], "cut off"), ([0, 1, 4, 0, -7, 0, 0], "-7")],
)
def test_a_damaged_plan_is_refused_and_can_be_replaced(words, fault):
    model = replace(residual(), metadata={ENTRY: np.int32(words).tobytes()})
    with pytest.raises(RuyiError, match=fault):
        tflm_plan(model)
    assert [problem.cause for problem in check_micro(model)] == ["arena-size"]
    assert not check_micro(with_offline_plan(model, best_plan(model)))


def test_a_plan_compiled_by_vela_is_left_alone():
    model = read_tflite(corpus("tflite/person_detect_vela.tflite"))
    assert best_plan(model).offsets == tflm_plan(model).offsets == (0, 0, 0, 0)
    assert not plan_problems(model, tflm_plan(model))


def test_subgraphs_that_call_themselves_are_refused():
    model = SCRATCH_MODELS["IF"]
    again = Node("IF", (), (), {"then_subgraph_index": 1, "else_subgraph_index": 1}, "again")
    looping = replace(model.graphs[1], nodes=(again, *model.graphs[1].nodes))
    with pytest.raises(RuyiError, match="without end"):
        tflm_plan(replace(model, graphs=(model.graph, looping, model.graphs[2])))
