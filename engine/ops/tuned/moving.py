"""Ops that put values in other places."""

import math

import numpy as np

from ruyi.engine.graph import Array, Tensor
from ruyi.engine.graph.traits import JOINING, PADDING, RESHAPING, SLICING
from ruyi.engine.kernels.native.plan import Plan
from ruyi.engine.kernels.native.routine import address_of
from ruyi.engine.kernels.routines.copies import View, add_copy, add_fill, strides_of
from ruyi.engine.kernels.routines.elementwise import apply_table
from ruyi.engine.kernels.routines.resizing import Blend, Neighbours, resize
from ruyi.engine.ops.activation import zero_point_of
from ruyi.engine.ops.builtin.resizing import Axis
from ruyi.engine.ops.context import Kernel, OpContext
from ruyi.engine.ops.tuned.elementwise import every_code
from ruyi.engine.ops.tuned.formats import Planner
from ruyi.engine.ops.unary import rescaling

_MOST_PARTS = 256


def _is_movable(tensor: Tensor) -> bool:
    return tensor.dtype.kind in "biuf"


def _known(ctx: OpContext, but: int = 0) -> bool:
    """Whether all inputs but one are constants."""
    return all(tensor is None or tensor.data is not None for slot, tensor in enumerate(ctx.inputs) if slot != but)


def _views(ctx: OpContext, kernel: Kernel) -> Plan | None:
    """The plain kernel gives views of its input, which say where each value comes from."""
    slot = 1 if ctx.node.op == "SPLIT" else 0
    source = ctx.input(slot)
    if not (_is_movable(source) and _known(ctx, slot)) or len(ctx.outputs) > _MOST_PARTS:
        return None
    blank = np.empty(source.shape, source.dtype)
    given = kernel(*(blank if at == slot else tensor and tensor.data for at, tensor in enumerate(ctx.inputs)))
    views = [given] if isinstance(given, np.ndarray | np.generic) else list(given)
    if not all(isinstance(view, np.ndarray) and view.base is blank for view in views):
        return None
    plan = Plan()
    start = plan.input(slot, source)
    for view in views:
        target = View(plan.output(view.shape, view.dtype), strides_of(view.shape))
        if not (len(views) == 1 and view.size == blank.size and view.flags.c_contiguous):
            first = start + (address_of(view) - address_of(blank)) // blank.itemsize
            add_copy(plan, view.shape, View(first, [stride // blank.itemsize for stride in view.strides]), target)
    return plan


def _join(ctx: OpContext, _: Kernel) -> Plan | None:
    parts, output = [ctx.input(slot) for slot in range(len(ctx.inputs))], ctx.output
    changes, shape = [rescaling(part, output) for part in parts], list(parts[0].shape)
    if not (_is_movable(output) and shape) or len(parts) > _MOST_PARTS or (any(changes) and output.dtype.itemsize > 1):
        return None
    stacks = ctx.node.op == "PACK"
    axis = ctx.attrs.get("axis", 0) % (len(shape) + stacks)
    outer = math.prod(shape[:axis])
    shape[axis : axis + (not stacks)] = [sum(1 if stacks else part.shape[axis] for part in parts)]
    plan = Plan()
    places = [plan.input(slot, part) for slot, part in enumerate(parts)]
    target, row = plan.output(shape, output.dtype), math.prod(shape[axis:])
    for part, place, change in zip(parts, places, changes, strict=True):
        with plan.reusing_scratch():
            if change:
                stored, place = place, plan.scratch(part.size, output.dtype)
                plan.add(apply_table(change(every_code(part.dtype)), stored, place, part.size))
            run = part.size // outer
            add_copy(plan, (outer, run), View(place, (run, 1)), View(target, (row, 1)))
            target += run
    return plan


def _pad(ctx: OpContext, _: Kernel) -> Plan | None:
    source, pads, filler = ctx.input(0), ctx.input(1).data, ctx.optional(2)
    if pads is None or not (_is_movable(source) and _known(ctx)):
        return None
    zero = zero_point_of(ctx.output) if ctx.output.quantization else 0
    value = np.array(zero if filler is None else filler.data, source.dtype)
    shape = [length + sum(pair) for length, pair in zip(source.shape, pads.tolist(), strict=True)]
    plan, strides = Plan(), strides_of(shape)
    start, corner = plan.input(0, source), plan.output(shape, source.dtype)
    for axis, (before, after) in enumerate(pads.tolist()):
        for first, width in ((0, before), (shape[axis] - after, after)):
            border = (*source.shape[:axis], width, *shape[axis + 1 :])
            add_fill(plan, border, value, View(corner + first * strides[axis], strides))
        corner += before * strides[axis]
    add_copy(plan, source.shape, View(start, strides_of(source.shape)), View(corner, strides))
    return plan


def _resize(ctx: OpContext, _: Kernel) -> Plan | None:
    source, size = ctx.input(0), ctx.input(1).data
    blends = {"float32": Blend.FLOAT, "int8": Blend.FIXED_POINT, "uint8": Blend.CORNER_BY_CORNER}
    blend = blends.get(source.dtype.name)
    if size is None or blend is None:
        return None
    if ctx.node.op == "RESIZE_NEAREST_NEIGHBOR":
        blend = Blend.NEAREST
    (batch, rows, columns, depth), (new_rows, new_columns) = source.shape, size.ravel().tolist()

    def neighbours(axis: Axis, stride: int) -> Neighbours:
        before: Array
        if blend is Blend.NEAREST:
            before = after = weights = axis.nearest()
        else:
            before, after, weights = axis.fixed_point_neighbours() if blend is Blend.FIXED_POINT else axis.neighbours()
        weights = weights.astype(np.float32 if weights.dtype.kind == "f" else np.int32)
        return Neighbours(axis.new_length, before * stride, after * stride, weights)

    down = neighbours(Axis.of(ctx, rows, new_rows), columns * depth)
    across = neighbours(Axis.of(ctx, columns, new_columns), depth)
    plan = Plan()
    images, result = plan.input(0, source), plan.output((batch, new_rows, new_columns, depth), source.dtype)
    return plan.add(resize(images, result, batch, rows * columns * depth, down, across, depth, blend))


PLANNERS: dict[str, Planner] = {
    **dict.fromkeys((*RESHAPING, *SLICING, "REVERSE_V2", "TRANSPOSE", "UNPACK"), _views),
    **dict.fromkeys(JOINING, _join),
    **dict.fromkeys(PADDING, _pad),
    **dict.fromkeys(("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"), _resize),
}
