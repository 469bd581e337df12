"""Tuned kernels for the commonest ops. Each stands beside the op's plain kernel, which has checked the node."""

from collections.abc import Hashable, Iterable
from weakref import WeakValueDictionary

from ruyi.engine.graph import Node, Tensor
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.ops.context import Kernel, OpContext, Planned, Runtime
from ruyi.engine.ops.tuned import elementwise, moving, pooling

PLANNERS = elementwise.PLANNERS | moving.PLANNERS | pooling.PLANNERS
"""Each takes the node and its plain kernel, and gives None where it has nothing better."""

_IN_USE: WeakValueDictionary[Hashable, Plan] = WeakValueDictionary()


def tuned_plan(ctx: OpContext, kernel: Kernel) -> Plan | None:
    """For a node of a builtin op. The interpreters of models that have the node in common share it."""
    parts = ctx.node, *ctx.inputs, *ctx.outputs
    key = _key(ctx.runtime, parts)
    if (plan := _IN_USE.get(key)) is None and (plan := _new_plan(ctx, kernel)) is not None:
        plan.made_from, _IN_USE[key] = parts, plan
    return plan


def plan_in_use(runtime: Runtime, node: Node, tensors: Iterable[Tensor | None]) -> Plan | None:
    """The one that another interpreter has made for this node, with these very inputs and outputs."""
    return _IN_USE.get(_key(runtime, (node, *tensors)))


def _key(runtime: Runtime, parts: Iterable[object]) -> Hashable:
    return runtime.profile.name, runtime.threads, *map(id, parts)


def _new_plan(ctx: OpContext, kernel: Kernel) -> Plan | None:
    if not ctx.outputs or any(tensor is not None and tensor.size == 0 for tensor in ctx.inputs):
        return None
    if isinstance(kernel, Planned):
        plan = kernel.plan()
    else:
        plan = PLANNERS[ctx.node.op](ctx, kernel) if ctx.node.op in PLANNERS else None
    if plan is None or any(0 in form.shape for form in plan.outputs):
        return None
    # The plain kernel's results are checked on every run, so it is the one to report a mismatch.
    return plan if [form.dtype for form in plan.outputs] == [tensor.dtype for tensor in ctx.outputs] else None
