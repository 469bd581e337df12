"""What `LAYER_LINEAR_PRINT_EN` asks for: each engine layer's output, named as the vendor's simulator names it."""

from pathlib import Path

import numpy as np

from ruyi.engine.formats.nnie.naming import planar_axes
from ruyi.engine.formats.nnie.values import write_values
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.logarithmic import FIXED_20_12
from ruyi.engine.mapper.nnie.logs import write_net_tree
from ruyi.engine.simulator.model import Segment


def write_layer_dumps(model: Model, segment: Segment, arrays: dict[int, Array], beside: Path, mode: str) -> None:
    """The graph that names them goes into the same folder, where it is found before the vendor's own."""
    graph, kind = model.graph, "inst" if mode == "instruction" else "func"
    folder, of_node = beside / f"{kind}_layer_output_linear", layers_of(model.graph).of_node
    write_net_tree(model, folder)
    for position, layer in enumerate(dict.fromkeys(of_node[node] for node in segment._part.nodes)):
        for slot, index in enumerate(layer.outputs):
            tensor, array = graph.tensors[index], arrays[index]
            if not FIXED_20_12.same_as(tensor.quantization):
                array = FIXED_20_12.quantize(tensor.to_real(array), np.dtype(np.int32))
            name = f"seg{segment.id}_layer{position}_output{slot}_{kind}.linear.hex"
            write_values(folder / name, array.transpose(planar_axes(graph, tensor)))
