"""Looking into a model, and measuring its results."""

import numpy as np


def ops_of(model):
    return [node.op for node in model.graph.nodes]


def tensor_named(model, name):
    return model.graph.tensors[model.graph.names[name]]


def sqnr(reference, candidate):
    return 10 * np.log10(np.square(reference).sum() / max(np.square(reference - candidate).sum(), 1e-30))
