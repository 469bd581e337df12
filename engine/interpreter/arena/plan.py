"""A model's buffers with their offsets."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from ruyi.engine.graph import Model
from ruyi.engine.interpreter.arena import planner
from ruyi.engine.interpreter.arena.lifetimes import Lifetimes, Tenant, lifetimes_of
from ruyi.engine.interpreter.arena.offline import TensorKey, read_offline_plan
from ruyi.engine.interpreter.arena.planner import Buffer
from ruyi.engine.interpreter.arena.search import search_offsets
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase
from ruyi.engine.support.progress import Progress, no_progress

_OVERLAPS_SHOWN = 10


@dataclass(frozen=True, eq=False)
class ArenaPlan:
    """`tenants`, `buffers` and `offsets` run side by side."""

    tenants: tuple[Tenant, ...]
    buffers: tuple[Buffer, ...]
    offsets: tuple[int, ...]
    clock: tuple[int | None, ...]
    """For each time, the node of the main graph that is running."""

    @cached_property
    def head(self) -> int:
        return planner.height(self.buffers, self.offsets)

    @cached_property
    def live_bytes(self) -> dict[int, int]:
        return planner.live_bytes(self.buffers)

    @property
    def lower_bound(self) -> int:
        """The most bytes alive at once. Only a plan with overlaps gets below that."""
        return min(max(self.live_bytes.values(), default=0), self.head)

    @property
    def peak_node(self) -> int | None:
        """The node of the main graph at which that happens."""
        times = [time for time in self.live_bytes if time > 0]
        return self.clock[max(times, key=self.live_bytes.__getitem__)] if times else None

    @property
    def offline(self) -> bool:
        return any(buffer.fixed is not None for buffer in self.buffers)

    @cached_property
    def overlaps(self) -> list[tuple[int, int]]:
        """Pairs of buffers that spoil each other. Only an offline plan can have any."""
        return planner.overlaps(self.buffers, self.offsets) if self.offline else []

    @cached_property
    def tensor_offsets(self) -> dict[TensorKey, int]:
        pairs = zip(self.tenants, self.offsets, strict=True)
        return {(tenant.graph, tenant.tensor): offset for tenant, offset in pairs if tenant.tensor is not None}


def tflm_plan(model: Model) -> ArenaPlan:
    """What TFLite Micro does with this file, its offline plan included."""
    return _greedy(lifetimes_of(model, read_offline_plan(model)))


def best_plan(model: Model, progress: Progress = no_progress) -> ArenaPlan:
    """The lowest plan that Ruyi finds, as TFLite Micro would carry it out."""
    if _is_compiled(model):
        return tflm_plan(model)
    lifetimes = lifetimes_of(model, {})
    greedy = _greedy(lifetimes)
    if greedy.head == greedy.lower_bound:
        return greedy
    # A file can fix only tensors: scratch buffers still go wherever the greedy planner finds room.
    found = zip(lifetimes.tenants, lifetimes.buffers, search_offsets(lifetimes.buffers, progress), strict=True)
    buffers = tuple(buffer if tenant.tensor is None else replace(buffer, fixed=at) for tenant, buffer, at in found)
    searched = _greedy(replace(lifetimes, buffers=buffers))
    plans = [greedy, searched]
    with suppress(RuyiError):  # A damaged plan is there to be replaced.
        plans += [plan for plan in (tflm_plan(model),) if not plan.overlaps]
    return min(plans, key=lambda plan: plan.head)


def _is_compiled(model: Model) -> bool:
    """Vela compiles the plan's offsets into the NPU's commands, and overlaps buffers on purpose."""
    return any(node.op == "ethos-u" for node in model.graph.nodes)


def _greedy(lifetimes: Lifetimes) -> ArenaPlan:
    offsets = tuple(planner.greedy_offsets(lifetimes.buffers))
    return ArenaPlan(lifetimes.tenants, lifetimes.buffers, offsets, lifetimes.clock)


def plan_problems(model: Model, plan: ArenaPlan) -> list[Problem]:
    """Overlaps in the file's own plan, which TFLite Micro carries out without a check."""
    if _is_compiled(model):
        return []
    hint = phrase(
        "Unless a kernel is meant to work in place, results will be wrong: write a new plan with `ruyi export plan`."
    )
    problems = []
    for pair in plan.overlaps[:_OVERLAPS_SHOWN]:
        older, newer = sorted(pair, key=lambda index: plan.buffers[index].first)
        message = phrase(
            "the offline memory plan writes '{0}' (offset {1:,}) over '{2}' (offset {3:,}) while that is still needed",
            plan.tenants[newer].name,
            plan.offsets[newer],
            plan.tenants[older].name,
            plan.offsets[older],
        )
        node = plan.clock[max(plan.buffers[newer].first, 0)]
        problems.append(Problem("warning", message, hint, model.path, node=node, cause="arena-size"))
    if (more := len(plan.overlaps) - len(problems)) > 0:
        message = phrase("the offline memory plan has {0:,} more overlaps", more)
        problems.append(Problem("warning", message, path=model.path, cause="arena-size"))
    return problems
