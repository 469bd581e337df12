"""Small mapped nets, and a board program's buffers."""

import numpy as np

from ruyi.engine.mapper.nnie.configured import map_config
from ruyi.simulator import Blob, Memory
from tests.helpers.nnie import conv, layer, normal, write_project

CHIP = "hi3559a"


def mapped(folder, keys="", net=None, resolver=None, **more):
    return map_config(write_project(folder, keys, net, **more), resolver=resolver).mapped.model


def pixels(count=1, channels=3, side=8, seed=0):
    """Planes of B, G and R."""
    return np.random.default_rng(seed).integers(0, 256, (count, channels, side, side), np.uint8)


def custom_net():
    """A Custom layer `mine` between two layers of the engine."""
    layers = [
        conv("conv", "data"),
        layer("Custom", "mine", "conv", params="custom_param { shape { dim: [1, 4, 8, 8] } }"),
        layer("AbsVal", "after", "mine"),
    ]
    return layers, {"conv": [normal(4, 3, 3, 3), normal(4)]}


def call_for(model, planes=None, count=1, **blob_options):
    """The arguments of `Device.forward` for the first segment, with its input flushed."""
    segment = model.segments[0]
    inputs, outputs = (
        [Blob.for_port(port, count, **blob_options) for port in ports] for ports in (segment.inputs, segment.outputs)
    )
    inputs[0].write(pixels(count) if planes is None else planes)
    inputs[0].flush()
    buffers = {"task": Memory(model.task_buffer_sizes(count)[0]), "temp": Memory(model.temp_buffer_size)}
    return {"segment": segment, "inputs": inputs, "outputs": outputs, **buffers}
