"""`.tflite` files built with LiteRT's own schema, for what Ruyi's bindings are too old to write."""

import flatbuffers
import numpy as np
import pytest

schema = pytest.importorskip("ai_edge_litert.schema_py_generated")
_BITS = {"INT2": 2, "INT4": 4, "UINT4": 4}


def table(kind, **fields):
    made = getattr(schema, f"{kind}T")()
    assert vars(made).keys() >= fields.keys()
    vars(made).update(fields)
    return made


def _packed(values, bits):
    rows = np.resize(values.astype(np.uint8) % 2**bits, (-(-values.size * bits // 8), 8 // bits))
    return np.bitwise_or.reduce(rows << np.arange(0, 8, bits, dtype=np.uint8), axis=1)


class File:
    def __init__(self):
        self.model = table("Model", version=3, buffers=[table("Buffer")], operatorCodes=[], subgraphs=[])
        self.model.signatureDefs = []

    def begin(self, name="main"):
        self.graph = table("SubGraph", name=name, tensors=[], operators=[], inputs=[], outputs=[])
        self.model.subgraphs.append(self.graph)
        return self

    def tensor(self, shape, kind="FLOAT32", **fields):
        name = f"{self.graph.name}_{len(self.graph.tensors)}"
        kind = getattr(schema.TensorType, kind)
        self.graph.tensors.append(table("Tensor", name=name, shape=list(shape), type=kind, **fields))
        return len(self.graph.tensors) - 1

    def input(self, shape, kind="FLOAT32", **fields):
        self.graph.inputs.append(self.tensor(shape, kind, **fields))
        return self.graph.inputs[-1]

    def constant(self, values, kind=None, **fields):
        kind = kind or values.dtype.name.upper()
        data = _packed(values, _BITS[kind]) if kind in _BITS else np.frombuffer(values.tobytes(), np.uint8)
        self.model.buffers.append(table("Buffer", data=data))
        return self.tensor(values.shape, kind, buffer=len(self.model.buffers) - 1, **fields)

    def op(self, name, inputs, outputs, options=None, /, **fields):
        code = getattr(schema.BuiltinOperator, name)
        self.model.operatorCodes.append(table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        node = table("Operator", opcodeIndex=len(self.model.operatorCodes) - 1, inputs=inputs, outputs=outputs)
        if options and hasattr(schema.BuiltinOptions, options):
            node.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            node.builtinOptions = table(options, **fields)
        elif options:
            node.builtinOptions2Type = getattr(schema.BuiltinOptions2, options)
            node.builtinOptions2 = table(options, **fields)
        self.graph.operators.append(node)
        self.graph.outputs = outputs
        return outputs[0]

    def sign(self, key):
        inputs, outputs = (
            [table("TensorMap", name=f"{role}{place}", tensorIndex=index) for place, index in enumerate(indices)]
            for role, indices in (("x", self.graph.inputs), ("y", self.graph.outputs))
        )
        index = len(self.model.subgraphs) - 1
        self.model.signatureDefs.append(
            table("SignatureDef", signatureKey=key, subgraphIndex=index, inputs=inputs, outputs=outputs)
        )

    def finish(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def affine(scales, zero_point=0):
    scales = np.ravel(scales).tolist()
    return table("QuantizationParameters", scale=scales, zeroPoint=[zero_point] * len(scales))


def blockwise(**fields):
    return table("QuantizationParameters", detailsType=2, details=table("BlockwiseQuantization", **fields))


def _weights(file, *shape):
    return file.constant(np.random.default_rng(shape).normal(0, 0.5, shape).astype(np.float32))


def two_signatures(path):
    """`encode` takes 6 values to 4. `decode` takes 4 to 6, and ends in a composite."""
    file = File()
    for key, depth, units in (("encode", 6, 4), ("decode", 4, 6)):
        given = [file.begin(key).input((1, depth)), _weights(file, units, depth), -1]
        result = file.op("FULLY_CONNECTED", given, [file.tensor((1, units))], "FullyConnectedOptions")
        if key == "decode":
            options = {"name": "test.tanh", "decompositionSubgraphIndex": 2, "compositeAttributes": [0]}
            file.op("STABLEHLO_COMPOSITE", [result], [file.tensor((1, 6))], "StableHLOCompositeOptions", **options)
        file.sign(key)
    file.begin("tanh").op("TANH", [file.input((1, 6))], [file.tensor((1, 6))])
    path.write_bytes(file.finish())
    return path


def open_sized(path):
    """An unpadded convolution of any height and width, which cannot run at the 1x1 that the file states."""
    file = File().begin()
    given = [file.input((1, 1, 1, 2), shapeSignature=[-1, -1, -1, 2]), _weights(file, 4, 3, 3, 2), _weights(file, 4)]
    result = file.tensor((1, 1, 1, 4), shapeSignature=[-1, -1, -1, 4])
    file.op("CONV_2D", given, [result], "Conv2DOptions", padding=1, strideH=1, strideW=1)
    path.write_bytes(file.finish())
    return path
