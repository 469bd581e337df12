"""What `LAYER_LINEAR_PRINT_EN` asks for: each engine layer's output, named as the vendor's simulator names it."""

from pathlib import Path

import numpy as np

from ruyi.engine.formats.nnie.naming import filed_blobs, frame_shape, planar_axes
from ruyi.engine.formats.nnie.values import write_values
from ruyi.engine.graph import Array, Model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.logarithmic import FIXED_20_12
from ruyi.engine.mapper.nnie.logs import write_net_tree
from ruyi.engine.simulator.model import Segment
from ruyi.engine.support.names import file_safe


def write_layer_dumps(model: Model, segment: Segment, arrays: dict[int, Array], beside: Path, mode: str) -> None:
    """The graph that names them goes into the same folder, where it is found before the vendor's own.

    So does the net's input, since no picture tells how the program resized it.
    """
    graph, kind = model.graph, "inst" if mode == "instruction" else "func"
    folder, of_node = beside / f"{kind}_layer_output_linear", layers_of(model.graph).of_node
    write_net_tree(model, folder, as_filed=True)
    positions = {layer.index: at for at, layer in enumerate(dict.fromkeys(of_node[n] for n in segment._part.nodes))}
    for blob in (blob for blob in filed_blobs(graph) if blob.tensor in arrays):
        tensor, array = graph.tensors[blob.tensor], arrays[blob.tensor]
        if blob.tensor in graph.inputs:
            shape = "_".join(map(str, frame_shape(graph, tensor)))
            name, array = f"{file_safe(blob.layer)}_output0_{shape}_caffe.linear.float", tensor.to_real(array)
        elif blob.first in positions:
            name = f"seg{segment.id}_layer{positions[blob.first]}_output{blob.slot}_{kind}.linear.hex"
            if not FIXED_20_12.same_as(tensor.quantization):
                array = FIXED_20_12.quantize(tensor.to_real(array), np.dtype(np.int32))
        else:
            continue
        write_values(folder / name, array.transpose(planar_axes(graph, tensor)))
