"""The one graph form: every reader makes it, and every pass, kernel and panel works on it."""

from ruyi.engine.graph.builder import GraphBuilder
from ruyi.engine.graph.model import OMITTED, Graph, Model, Node
from ruyi.engine.graph.quantization import Quantization
from ruyi.engine.graph.tensor import NCHW, Array, Shape, Tensor, format_shape

__all__ = [
    "NCHW",
    "OMITTED",
    "Array",
    "Graph",
    "GraphBuilder",
    "Model",
    "Node",
    "Quantization",
    "Shape",
    "Tensor",
    "format_shape",
]
