"""Finding malformed nodes without running a model."""

from dataclasses import replace

from ruyi.engine.graph import Model
from ruyi.engine.interpreter.runtime import ModelRuntime
from ruyi.engine.ops.profiles import DEFAULT_PROFILE, find_profile
from ruyi.engine.ops.resolver import AllOpsResolver


def require_sound_nodes(model: Model) -> None:
    """Raises for each node whose operands or attributes do not fit its op. Unknown ops are passed over.

    Passes take that for granted. The Caffe and ONNX readers see to it as they translate; the TFLite reader does not,
    so that any file can be browsed.
    """
    if model.format != "tflite":
        return
    resolver, nodes = AllOpsResolver(), [node for graph in model.graphs for node in graph.nodes]
    for node in nodes:
        if resolver.find(node.op) is None:
            resolver.add_custom(node.op, lambda *inputs: ())
    ModelRuntime(replace(model, problems=()), find_profile(DEFAULT_PROFILE), 1, resolver)
