"""Random nodes of the ops that move values without computing. `draw.micro` keeps to what TFLite Micro takes."""

import math

import numpy as np

from tests.helpers.op_draws import case


@case("RESHAPE")
def reshape(draw):
    shape = draw.shape()
    wanted = draw.choice([-1], shape[::-1], [1, -1, shape[0]])
    draw.node([draw.input(shape), draw.constant(wanted)])


@case("SQUEEZE")
def squeeze(draw):
    draw.node([draw.input([1, *draw.shape(2), 1, 2])], squeeze_dims=draw.choice((), (0,), (-2, 0)))


@case("EXPAND_DIMS")
def expand_dims(draw):
    shape = draw.shape(draw.integer(1, 3))
    draw.node([draw.input(shape), draw.constant([draw.axis(len(shape) + 1)])])


@case("SHAPE", "RANK")
def shape_of(draw):
    attrs = {"out_type": "INT32"} if draw.op == "SHAPE" else {}
    draw.node([draw.input(draw.shape())], [draw.output(dtype="int32")], **attrs)


@case("BROADCAST_ARGS")
def broadcast_args(draw):
    shape = draw.shape()
    draw.node([draw.feed(lambda s=s: np.array(s, draw.dtype), None) for s in (draw.broadcastable(shape), shape)])


@case("BROADCAST_TO")
def broadcast_to(draw):
    shape = draw.shape()
    draw.node([draw.input(draw.broadcastable(shape)), draw.constant(shape)], version=2)


@case("TILE")
def tile(draw):
    shape = draw.shape()
    draw.node([draw.input(shape), draw.constant(draw.shape(len(shape), 3))])


@case("FILL")
def fill(draw):
    value = draw.input([], draw.quantization(zero_point=0))
    draw.node([draw.constant(draw.shape()), value], [draw.output(draw.like(value))])


@case("ZEROS_LIKE")
def zeros_like(draw):
    draw.node([draw.input(draw.shape())])


@case("RANGE")
def number_range(draw):
    sign = draw.choice(1, -1)
    bounds = [draw.values([], low=low, high=high) * sign for low, high in ((-9, 0), (1, 40), (1, 4))]
    draw.node([draw.feed(lambda bound=bound: np.asarray(bound, draw.dtype)) for bound in bounds])


@case("BITCAST")
def bitcast(draw):
    dtype = np.dtype(draw.choice("uint8", "int16", "uint32"))
    parts = [dtype.itemsize // draw.dtype.itemsize] * (dtype.itemsize > draw.dtype.itemsize)
    draw.node([draw.input(draw.shape(2) + parts, None)], [draw.output(None, dtype)])


@case("CONCATENATION")
def concatenation(draw):
    shape, shared = draw.shape(), draw.quantization()
    axis, parts = draw.axis(len(shape)), []
    for _ in range(draw.integer(1, 4)):
        shape[axis] = draw.integer(1, 9)
        parts.append(draw.input(list(shape), draw.quantization() if draw.dtype == np.uint8 else shared))
    draw.node(parts, [draw.output(shared)], axis=axis)


@case("PACK")
def pack(draw):
    shape, shared, count = draw.shape(draw.integer(1, 3)), draw.quantization(), draw.integer(1, 4)
    draw.node([draw.input(shape, shared) for _ in range(count)], axis=draw.axis(len(shape) + 1), values_count=count)


@case("UNPACK")
def unpack(draw):
    shape = draw.shape(draw.integer(2, 4))
    axis, source = draw.axis(len(shape)), draw.input(shape)
    draw.node([source], [draw.output(draw.like(source)) for _ in range(shape[axis])], axis=axis, num=shape[axis])


@case("SPLIT", "SPLIT_V")
def split(draw):
    shape, count = draw.shape(), draw.integer(1, 3)
    axis, lengths = draw.axis(len(shape)), draw.shape(count)
    shape[axis] = shape[axis] * count if draw.op == "SPLIT" else sum(lengths)
    lengths[0] = draw.choice(lengths[0], -1)
    source, where = draw.input(shape), draw.constant([axis])
    inputs = [where, source] if draw.op == "SPLIT" else [source, draw.constant(lengths), where]
    draw.node(inputs, [draw.output(draw.like(source)) for _ in range(count)], num_splits=count)


@case("SLICE")
def block_slice(draw):
    shape = draw.shape()
    starts = [draw.integer(0, length - 1) for length in shape]
    sizes = [draw.choice(-1, draw.integer(1, length - start)) for length, start in zip(shape, starts, strict=True)]
    draw.node([draw.input(shape), draw.constant(starts), draw.constant(sizes)])


@case("STRIDED_SLICE")
def strided_slice(draw):
    shape = [length + 3 for length in draw.shape(draw.integer(2, 4))]
    rank = len(shape)
    masks = {f"{name}_mask": draw.integer(0, 2**rank - 1) for name in ("begin", "end")}
    masks["shrink_axis_mask"] = draw.integer(0, 1)
    limits = [(draw.integer(0, 1), draw.choice(-1, 3, 99), draw.integer(1, 2))]
    limits += [draw.choice((1, -1, 1), (0, 99, 2), (-1, 0, -1), (99, -99, -2), (-3, 9, 3)) for _ in shape[1:]]
    if not draw.micro:
        masks[draw.choice("ellipsis_mask", "new_axis_mask")] = draw.choice(0, 2)
    draw.node([draw.input(shape), *(draw.constant(column) for column in zip(*limits, strict=True))], **masks)


@case("DYNAMIC_UPDATE_SLICE")
def dynamic_update_slice(draw):
    shape = draw.shape()
    source = draw.input(shape)
    patch = draw.input([draw.integer(1, length) for length in shape], draw.like(source))
    draw.node([source, patch, draw.input([len(shape)], dtype="int32", low=-1, high=6)])


@case("TRANSPOSE")
def transpose(draw):
    shape = draw.shape(draw.integer(1, 5))
    draw.node([draw.input(shape), draw.constant(draw.random.permutation(len(shape)).tolist())])


@case("REVERSE_V2")
def reverse(draw):
    shape = draw.shape()
    first = draw.integer(0, len(shape) - 1)
    draw.node([draw.input(shape), draw.constant(list(range(first, draw.integer(first + 1, len(shape)))))])


@case("REVERSE_SEQUENCE")
def reverse_sequence(draw):
    shape, (batch, sequence, _) = draw.shape(3), draw.random.permutation(3).tolist()
    inputs = [draw.input(shape), draw.input([shape[batch]], dtype="int32", low=0, high=shape[sequence])]
    draw.node(inputs, batch_dim=batch, seq_dim=sequence)


@case("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
def blocks(draw):
    block = draw.integer(1, 3)
    factors = [1, 1, 1, block**2] if draw.op == "DEPTH_TO_SPACE" else [1, block, block, 1]
    draw.node([draw.input(np.multiply(draw.shape(4, 3), factors))], block_size=block)


@case("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")
def batches(draw):
    block = draw.shape(draw.integer(1, 2), 3)
    shape, margins = draw.shape(len(block) + 2, 3), [[draw.integer(0, 1), draw.integer(0, 1)] for _ in block]
    for axis, size in enumerate(block, 1):
        shape[axis] += 2
        if draw.op == "SPACE_TO_BATCH_ND":
            shape[axis] = shape[axis] * size - sum(margins[axis - 1])
    shape[0] *= math.prod(block) if draw.op == "BATCH_TO_SPACE_ND" else 1
    draw.node([draw.input(shape), draw.constant(block), draw.constant(margins)])


@case("MIRROR_PAD")
def mirror_pad(draw):
    shape = draw.shape()
    margins = [[draw.integer(0, length - 1), draw.integer(0, length - 1)] for length in shape]
    draw.node([draw.input(shape), draw.constant(margins)], mode=draw.choice("REFLECT", "SYMMETRIC"))


@case("GATHER")
def gather(draw):
    shape = draw.shape(draw.integer(1, 3))
    axis = draw.integer(0, len(shape) - 1)
    shared, source = draw.integer(0, axis), draw.input(shape)
    indices = draw.input(shape[:shared] + draw.shape(draw.integer(1, 2)), dtype="int32", low=0, high=shape[axis] - 1)
    draw.node([source, indices], axis=axis - draw.choice(0, len(shape)), batch_dims=shared)


def _index_vectors(draw, shape, count):
    depth = draw.integer(1, len(shape))
    return draw.input([count, depth], dtype="int32", low=0, high=np.subtract(shape[:depth], 1)), shape[depth:]


@case("GATHER_ND")
def gather_nd(draw):
    shape = draw.shape()
    draw.node([draw.input(shape), _index_vectors(draw, shape, 5)[0]])


@case("SCATTER_ND")
def scatter_nd(draw):
    shape = draw.shape()
    indices, rest = _index_vectors(draw, shape, 5)
    draw.node([indices, draw.input([5, *rest], None), draw.constant(shape)])


@case("SPARSE_TO_DENSE")
def sparse_to_dense(draw):
    indices = draw.constant(draw.choice([[0, 1], [1, 0], [2, 3]], [[0, 0], [2, 1], [2, 2]]))
    draw.node([indices, draw.constant([3, 4]), draw.input(draw.choice([], [3]), None), draw.input([], None)])


@case("EMBEDDING_LOOKUP")
def embedding_lookup(draw):
    shape = draw.shape(draw.integer(2, 3))
    rows = draw.input([7], dtype="int32", low=0, high=shape[0] - 1)
    table = draw.constant(draw.values(shape), draw.quantization(zero_point=0))
    hybrid = draw.dtype.itemsize == 1 and draw.quantized and draw.seed % 2
    draw.node([rows, table], [draw.output(dtype="float32") if hybrid else draw.output(draw.like(table))])


@case("ONE_HOT")
def one_hot(draw):
    shape = draw.shape(2)
    indices = draw.input(shape, dtype="int32", low=-1, high=5)
    draw.node([indices, draw.constant(5), draw.input([], None), draw.input([], None)], axis=draw.integer(-1, 2))


@case("WHERE")
def where(draw):
    draw.node([draw.input([9, *draw.shape(2)], None, low=0, high=1)], [draw.output(dtype="int64")])


@case("TOPK_V2")
def top_k(draw):
    source = draw.input([*draw.shape(2), 60])
    draw.node(
        [source, draw.constant(draw.integer(1, 60))], [draw.output(draw.like(source)), draw.output(dtype="int32")]
    )


@case("UNIQUE")
def unique(draw):
    outputs = [draw.output(None), draw.output(dtype="int32")]
    draw.node([draw.input([30], None, low=0, high=9)], outputs, idx_out_type="INT32")


@case("SEGMENT_SUM")
def segment_sum(draw):
    draw.node([draw.input([5, *draw.shape(2)]), draw.constant(draw.choice([0, 0, 1, 2, 2], [0, 1, 1, 1, 2]))])


@case("SELECT", "SELECT_V2")
def select(draw):
    shape, shared = draw.shape(), draw.quantization()
    picks = draw.choice(shape, shape[:1]) if draw.op == "SELECT" else draw.broadcastable(shape)
    other = shape if draw.op == "SELECT" else draw.broadcastable(shape)
    inputs = [draw.input(picks, dtype="bool"), draw.input(shape, shared), draw.input(other, shared)]
    draw.node(inputs, [draw.output(shared)])
