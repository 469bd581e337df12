"""What scikit-learn's exporter puts around a network: scaled features before it, and the classes' numbers behind it."""

import numpy as np

from ruyi.engine.formats.onnx.context import NodeContext, translates
from ruyi.engine.formats.translation import arithmetic, layout
from ruyi.engine.formats.translation.emitter import FLOAT, Value, require_support


@translates("ai.onnx.ml.Scaler")
def scaler(node: NodeContext) -> Value:
    offset, scale = (np.array(node.attrs[name], FLOAT) for name in ("offset", "scale"))
    x = arithmetic.cast(node.out, node.x, FLOAT)
    require_support(x.ndim <= 2 or scale.size == 1, "more than one axis of features")
    centred = arithmetic.elementwise(node.out, "SUB", x, offset, role="bias")
    return arithmetic.elementwise(node.out, "MUL", centred, scale, role="scale")


@translates("ai.onnx.ml.ArrayFeatureExtractor")
def chosen_features(node: NodeContext) -> Value:
    x, indices = node.x, node.operand(1)
    chosen = layout.gather(node.out, x, x.ndim - 1, indices)
    return layout.reshape(node.out, chosen, (*(x.shape[:-1] or (1,)), indices.size))
