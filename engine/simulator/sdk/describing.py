"""A loaded model as `SVP_NNIE_MODEL_S` describes it."""

from ruyi.engine.formats.package.deployment import BLOB_TYPES, Port, deployment_of
from ruyi.engine.graph import Graph, Model, Node
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.simulator.sdk.structs import NAME_BYTES, MemInfo, ModelInfo, NodeInfo, RoiInfo


def model_info(model: Model, number: int, temp_size: int, base: MemInfo) -> ModelInfo:
    deployment, graph = deployment_of(model), model.graph
    parts = [part for part in deployment.segments if part.device == "nnie"]
    info, rois = ModelInfo(deployment.functional_only, temp_size, len(parts), base=base), 0
    for part, segment in zip(parts, info.segments, strict=False):
        segment.net_type, segment.model_number, segment.roi_count = part.net_type, number, len(part.boxes)
        segment.input_count, segment.output_count = len(part.inputs), len(part.outputs)
        steps = [min(port.count, deployment.max_steps) for port in part.inputs if port.type == "SEQ_S32"]
        segment.most_steps = max(steps, default=0)
        for ports, nodes in ((part.inputs, segment.inputs), (part.outputs, segment.outputs)):
            nodes[: len(ports)] = [_node_info(port) for port in ports]
        pools = [graph.nodes[index] for index in part.nodes if graph.nodes[index].op in ROI_OPS]
        for slot, (port, node) in enumerate(zip(part.boxes, pools, strict=False)):
            segment.rois[slot], info.rois[rois] = rois, _roi_info(graph, node, port, deployment.max_rois)
            rois += 1
    return info


def _name(port: Port) -> bytes:
    return port.name.encode("utf-8", "replace")[: NAME_BYTES - 1]


def _node_info(port: Port) -> NodeInfo:
    return NodeInfo(BLOB_TYPES.index(port.type), port.width, port.height, port.channels, port.tensor, _name(port))


def _roi_info(graph: Graph, node: Node, boxes: Port, most: int) -> RoiInfo:
    source, result = graph.tensors[node.inputs[0]], graph.tensors[node.outputs[0]]
    return RoiInfo(
        *source.shape[1:],
        *result.shape[1:],
        most_boxes=most,
        spatial_scale=round(node.attrs["spatial_scale"] * 4096),
        position_sensitive=node.op == "PSROI_POOL",
        name=_name(boxes),
    )
