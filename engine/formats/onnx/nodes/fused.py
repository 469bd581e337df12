"""What onnxruntime's optimizer makes of several nodes, and the gated activations."""

from dataclasses import replace

import numpy as np

from ruyi.engine.formats.onnx.context import TRANSLATIONS, NodeContext, translates
from ruyi.engine.formats.onnx.nodes.statistics import normalized
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.arithmetic import affine, elementwise, unary
from ruyi.engine.formats.translation.emitter import Operand, Value, require_support

# Activation -> the attributes that its parameters are.
_PARAMETERS = {
    "Clip": ("min", "max"),
    "HardSigmoid": ("alpha", "beta"),
    "LeakyRelu": ("alpha",),
    **dict.fromkeys(("HardSwish", "Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"), ()),
}


def _as(node: NodeContext, op: str, inputs: list[Operand | None], attrs: dict[str, object]) -> Value:
    made = TRANSLATIONS[op](replace(node, step=replace(node.step, op=op, attrs=attrs), inputs=inputs))
    assert isinstance(made, Value)
    return made


def plus(node: NodeContext, x: Value, slot: int) -> Value:
    """With the optional input at this slot added."""
    other = node.optional(slot)
    return x if other is None else elementwise(node.out, "ADD", x, other, role="bias")


@translates("com.microsoft.FusedConv", "com.microsoft.FusedGemm")
def with_activation(node: NodeContext) -> Value:
    attrs, activation = node.attrs, node.attrs.get("activation")
    x = plus(node, _as(node, node.op.rpartition("Fused")[2], list(node.inputs[:3]), dict(attrs)), 3)
    if activation is None:
        return x
    require_support(activation in _PARAMETERS, f"the activation {activation}")
    names = _PARAMETERS[activation]
    settings = {name: attrs[f"activation_{name}"] for name in names if f"activation_{name}" in attrs}
    return _as(node, activation, [x], settings | dict(zip(names, attrs.get("activation_params", ()), strict=False)))


@translates("com.microsoft.FusedMatMul", "com.microsoft.TransposeMatMul")
def fused_matmul(node: NodeContext) -> Value:
    def operand(slot: int, letter: str) -> Operand:
        x = node.operand(slot)
        axes = list(range(x.ndim))
        if node.attrs.get(f"transBatch{letter}"):
            axes = [*axes[1:-1], 0, axes[-1]]
        if node.attrs.get(f"trans{letter}"):
            axes[-2:] = axes[-2:][::-1]
        return layout.transpose(x, axes) if isinstance(x, Value) else x.transpose(axes)

    product = arithmetic.matmul(node.out, operand(0, "A"), operand(1, "B"))
    return affine(node.out, product, node.attrs.get("alpha", 1.0), 0)


@translates("com.microsoft.BiasGelu", "com.microsoft.FastGelu")
def bias_gelu(node: NodeContext) -> Value:
    return unary(node.out, "GELU", plus(node, node.x, 1), approximate="Fast" in node.op)


@translates("GeGLU")
def gated_gelu(node: NodeContext) -> Value:
    return elementwise(node.out, "MUL", _as(node, "Gelu", [node.x], dict(node.attrs)), node.operand(1))


@translates("SwiGLU")
def gated_swish(node: NodeContext) -> Value:
    return elementwise(node.out, "MUL", _as(node, "Swish", [node.x], dict(node.attrs)), node.operand(1))


@translates("com.microsoft.SkipLayerNormalization", "com.microsoft.SkipSimplifiedLayerNormalization")
def skip_layer_norm(node: NodeContext) -> list[Value]:
    """Its last output is the sum before normalization. The two before that are for training, and rarely named."""
    centres = "Simplified" not in node.op
    total = plus(node, elementwise(node.out, "ADD", node.x, node.operand(1)), 4 if centres else 3)
    offset, epsilon = node.optional(3) if centres else None, node.attrs.get("epsilon", 1e-12)
    made = normalized(node.out, total, [-1], epsilon, node.operand(2), offset, centres)
    return [made.result, made.mean or made.inverse_deviation, made.inverse_deviation, total]


@translates("com.microsoft.EmbedLayerNormalization")
def embed_layer_norm(node: NodeContext) -> list[Value]:
    """The normalized sum of a word's, a position's and a segment's embedding; each sentence's length; the sum."""
    out, (batch, tokens) = node.out, node.x.shape
    positions = node.optional(8)

    def embedded(slot: int, indices: Operand) -> Value:
        table = node.operand(slot)
        return layout.gather(out, table if isinstance(table, Value) else out.weights(table, "weights"), 0, indices)

    total = elementwise(
        out, "ADD", embedded(2, node.x), embedded(3, np.arange(tokens) if positions is None else positions)
    )
    if node.optional(1) is not None:
        total = elementwise(out, "ADD", total, embedded(4, node.operand(1)))
    result = normalized(out, total, [-1], node.attrs.get("epsilon", 1e-12), node.operand(5), node.operand(6)).result
    mask = node.optional(7)
    if mask is None:
        return [result, out.weights(np.zeros(batch, np.int32)), total]
    return [result, arithmetic.reduce(out, "SUM", out.value(mask), [1], keep=False), total]
