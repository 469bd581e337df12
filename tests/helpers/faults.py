"""Planting faults in sound models, in the ways that users' tools would. Each planter yields (label, arguments)."""

from dataclasses import replace

import numpy as np

from ruyi.engine.analysis.pairing.parameters import weighted_layers
from ruyi.engine.graph import Node, Quantization, Tensor
from ruyi.engine.graph.spans import sharing_scale
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.support.opencv import cv2
from tests.helpers.commands import ruyi


def findings(*arguments):
    return ruyi("diagnose", *arguments, "--no-effects", "--json").json["findings"]


def alarms(*arguments):
    return [(one["cause"], one["layer"]) for one in findings(*arguments) if one["severity"] != "note"]


def with_tensors(model, changes):
    tensors = tuple(replace(tensor, **changes.get(index, {})) for index, tensor in enumerate(model.graph.tensors))
    return model.with_graph(replace(model.graph, tensors=tensors))


def with_node(model, index, **changes):
    nodes = list(model.graph.nodes)
    nodes[index] = replace(nodes[index], **changes)
    return model.with_graph(replace(model.graph, nodes=tuple(nodes)))


def rescaled(model, tensor, gain=1.0, shift=0):
    """One activation's scale and zero point edited, and nothing else but those that must equal them."""
    old = model.graph.tensors[tensor].quantization
    new = Quantization.of(old.scales * gain, old.zero_points + shift, old.axis)
    tied = sharing_scale(model.graph, tensor) if model.graph.tensors[tensor].data is None else {tensor}
    return with_tensors(model, {index: {"quantization": new} for index in tied})


def input_scale(subject):
    real = subject.real_input
    for gain, offset in ((255, 0), (0.5, 0), (2, -1), (1, 0.2), (0.8, 0)):
        yield f"x{gain}{offset:+}", subject.sent(real * gain + subject.vary(offset) * real.max(), real=True)
    standard = ((real - real.mean()) / [0.229, 0.224, 0.225] / 3).astype(np.float32)
    yield "by channel, as floats", subject.sent(standard, suffix=".npy")


def channel_order(subject):
    yield "bytes", subject.sent(subject.real_input[..., ::-1], real=True)
    yield "floats", subject.sent(subject.real_input[..., ::-1], suffix=".npy")
    yield "dump", dumped_with_input(subject, subject.real_input[..., ::-1])
    first = subject.layer(0)
    swapped = {first.node.inputs[1]: {"data": first.weights.data[..., ::-1].copy()}}
    yield "weights", subject.pair(with_tensors(subject.quantized, swapped))


def dumped_with_input(subject, real):
    model = subject.quantized
    return subject.arguments(subject.sound_path, subject.dumped(model, inputs=[model.inputs[0].from_real(real)]))


def calibration_range(subject):
    batch = subject.batch
    for label, values in (("x255", batch * 255), ("x16", batch * 16), ("dark", batch * 0.3), ("/255", batch / 255)):
        yield label, subject.pair(subject.mapped(subject.vary(1) * values))
    yield "flat", subject.pair(subject.mapped(batch * 0.1 + batch.mean()))
    for gain in (1 / 10, 40):
        tensor = subject.layer(0.3).node.outputs[0]
        yield f"one scale x{gain}", subject.pair(rescaled(subject.quantized, tensor, subject.vary(gain)))


def zero_point(subject):
    model = subject.quantized
    codes = subject.stimulus.inputs(model)[0]
    if codes.dtype == np.int8:
        yield "uint8 bytes", subject.sent(codes.view(np.uint8) ^ 0x80)
        yield "uint8 array", subject.sent(codes.view(np.uint8) ^ 0x80, suffix=".npy")
    if model.inputs[0].quantization and model.inputs[0].quantization.zero_point == -128:
        yield "left out", subject.sent(np.clip(codes.astype(int) + 128, -128, 127).astype(np.int8))
    for share, shift in ((0.1, 128), (0.5, 200)):
        layer = subject.layer(share, rectified=True)
        yield f"activation {shift:+}", subject.pair(rescaled(model, layer.node.outputs[0], shift=shift))
    yield "weights", subject.pair(rescaled(model, subject.layer(0.5).node.inputs[1], shift=20))
    yield "weights x4", subject.pair(rescaled(model, subject.layer(0.5).node.inputs[1], gain=4))


def shared_scale(subject):
    """The model's first output as scores, joined to the same numbers as boxes in pixels."""
    graph = subject.float.graph
    source = graph.tensors[graph.outputs[0]]
    peak = np.abs(Interpreter(subject.float).run(subject.real_input).outputs[0].real).max()
    for size in (64, 640):
        count = len(graph.tensors)
        tensors = (
            Tensor("size", (1,), np.dtype(np.float32), data=np.array([size / peak], np.float32)),
            *(Tensor(name, source.shape, source.dtype) for name in ("boxes", "scores")),
            Tensor("joined", (*source.shape[:-1], 2 * source.shape[-1]), source.dtype),
        )
        nodes = (
            Node("MUL", (graph.outputs[0], count), (count + 1,), name="boxes"),
            Node("LOGISTIC", graph.outputs[:1], (count + 2,), name="scores"),
            Node("CONCATENATION", (count + 1, count + 2), (count + 3,), {"axis": -1}, "joined"),
        )
        joined = replace(graph, tensors=graph.tensors + tensors, nodes=graph.nodes + nodes, outputs=(count + 3,))
        model = replace(subject.float.with_graph(joined), extras={})
        yield f"{size} pixels", subject.pair(subject.mapped(model=model), model)


def unbalanced(subject, spread):
    """The same function, with channels scaled in one layer and back in the next."""
    model, graph = subject.float, subject.float.graph
    layers = {layer.index: layer for layer in weighted_layers(graph)}
    for layer in list(layers.values())[1:]:
        readers = graph.consumers[layer.node.outputs[0]]
        if len(readers) == 1 and (after := layers.get(readers[0])) and after.node.op == "CONV_2D":
            break
    else:
        return None
    gains = np.float32(subject.vary(spread)) ** -(
        np.random.default_rng(subject.seed).random(layer.channels, np.float32) ** 0.3
    )
    gains[np.abs(layer.parameters.rows).max(axis=1).argmax()] = 1
    changes = {
        layer.node.inputs[1]: {"data": layer.weights.data * gains.reshape(layer.slots.channel_shape(4))},
        layer.node.inputs[2]: {"data": layer.bias.data * gains},
        after.node.inputs[1]: {"data": after.weights.data / gains},
    }
    return with_tensors(model, changes)


def channel_imbalance(subject):
    for spread, per_channel in ((60, False), (500, False), (300, True)):
        if (model := unbalanced(subject, spread)) is None:
            return
        mapped = subject.mapped(model=model, per_channel=per_channel)
        yield f"{spread} to 1, per {'channel' if per_channel else 'tensor'}", subject.pair(mapped, model)


def layout(subject):
    planar = subject.real_input.transpose(0, 3, 1, 2)
    yield "NCHW bytes", subject.sent(np.ascontiguousarray(planar), real=True)
    yield "NCHW array", subject.sent(planar, real=True, suffix=".npy")
    yield "rows for columns", subject.sent(subject.real_input.transpose(0, 2, 1, 3), real=True)
    spoil = {subject.layer(0.3, maps=True).index: lambda codes: codes.transpose(0, 3, 1, 2).reshape(codes.shape)}
    yield "on the board", subject.arguments(subject.sound_path, subject.dumped(subject.quantized, spoil))


def outliers(subject):
    for percentile in (98, 95):
        yield f"percentile {percentile}", subject.pair(subject.mapped(method="percentile", percentile=percentile))
    for size in (40, 200):
        batch = subject.batch[:4].copy()
        batch[0, 9, 9] = subject.vary(size) * batch.max()
        yield f"a spike of {size}", subject.pair(subject.mapped(batch), source=subject.array(batch))


def resize(subject):
    image, (height, width) = subject.stimulus.image, subject.real_input.shape[1:3]

    def sent(pixels):
        return subject.sent(subject.stimulus.preprocessing.normalize(pixels)[None], real=True)

    rows, columns = image.shape[:2]
    margin = np.pad(image, ((0, max(columns - rows, rows // 5)), (0, max(rows - columns, 0)), (0, 0)))
    yield "padded", sent(cv2.resize(margin, (width, height)))
    yield "cropped", sent(cv2.resize(image[rows // 16 : -rows // 16, columns // 16 : -columns // 16], (width, height)))
    yield "nearest", sent(cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST))
    yield "shifted", sent(np.roll(cv2.resize(image, (width, height)), 1, axis=1))


def operator_mismatch(subject):
    def with_attrs(model, layer, **attrs):
        return subject.pair(with_node(model, layer.index, attrs={**layer.node.attrs, **attrs}))

    for kind, model in (("int8", subject.quantized), ("float", subject.float)):
        layers = weighted_layers(model.graph)
        wide = next(one for one in layers[1:] if one.weights.shape[1] > 1 and one.node.attrs.get("padding") == "SAME")
        yield f"dilation, {kind}", with_attrs(model, wide, dilation_h_factor=2, dilation_w_factor=2)
        linear = [one for one in layers if one.node.attrs["fused_activation_function"] == "NONE"]
        yield f"activation, {kind}", with_attrs(model, linear[0], fused_activation_function="RELU")
    for index, node in enumerate(subject.quantized.graph.nodes):
        if node.op == "AVERAGE_POOL_2D":
            yield "max for average", subject.pair(with_node(subject.quantized, index, op="MAX_POOL_2D"))


def stride(subject):
    codes = subject.stimulus.inputs(subject.quantized)[0][0]
    rows = codes.reshape(len(codes), -1)
    yield "16 pixels more", subject.sent(np.pad(codes, ((0, 0), (0, 16), (0, 0))))
    yield "4 bytes more", subject.sent(np.pad(rows, ((0, 0), (0, 4))), suffix=".npy")
    yield "cut to size", subject.sent(np.pad(codes, ((0, 0), (0, 7), (0, 0))).reshape(-1)[: codes.size])
    yield "RGBA", subject.sent(np.pad(codes, ((0, 0), (0, 0), (0, 1))))


def target_kernel(subject):
    def dead_channel(codes):
        codes = codes.copy()
        codes[..., codes.reshape(-1, codes.shape[-1]).std(axis=0).argmax()] = 0
        return codes

    kernels = {
        "saturates": lambda codes: np.minimum(codes, np.quantile(codes[codes > codes.min()], 0.7)),
        "offset": lambda codes: np.clip(codes.astype(int) + 6, -128, 127),
        "one channel": dead_channel,
        "a column late": lambda codes: np.roll(codes, 1, axis=2),
    }
    for share, (label, kernel) in zip((0.2, 0.4, 0.6, 0.1), kernels.items(), strict=True):
        folder = subject.dumped(subject.quantized, {subject.layer(share, maps=True).index: kernel})
        yield label, subject.arguments(subject.sound_path, folder)
    folder = subject.dumped(subject.float, {subject.layer(0.5, subject.float).index: lambda values: values * 0.9})
    yield "float", [subject.float_path, folder]


def fp16_overflow(subject):
    layer = subject.layer(0.4, subject.float)
    peak = np.abs(Interpreter(subject.float).run(subject.real_input)[layer.node.outputs[0]].real).max()
    gain = np.float32(2e5 / peak)
    changes = {index: {"data": subject.float.graph.tensors[index].data * gain} for index in layer.node.inputs[1:]}
    attrs = {**layer.node.attrs, "fused_activation_function": "RELU"}
    model = with_node(with_tensors(subject.float, changes), layer.index, attrs=attrs)
    for label, kernel in (("infinite", np.float16), ("saturated", lambda values: np.clip(values, -65504, 65504))):
        yield label, subject.arguments(subject.saved(model), subject.dumped(model, {layer.index: kernel}))


def overflowed(model, layer, shrink, channel=1):
    """One channel's weights almost zero, so that its bias stops at the limit."""
    weights, bias = layer.weights.quantization, layer.bias.quantization
    factors = np.where(np.arange(layer.channels) == channel, shrink, 1)
    data = np.clip(layer.bias.data / factors, -(2**31), 2**31 - 1).astype(np.int32)
    changes = {
        layer.node.inputs[1]: {"quantization": Quantization.of(weights.scales * factors, 0, weights.axis)},
        layer.node.inputs[2]: {"quantization": Quantization.of(bias.scales * factors), "data": data},
    }
    return with_tensors(model, changes)


def bias_overflow(subject):
    for share, shrink in ((0.2, 1e-7), (0.7, 1e-9)):
        layer = subject.layer(share, op="CONV_2D")
        channel = int(np.where(np.abs(layer.bias.data) < 2**24, layer.bias.data, 0).argmax())
        enough = min(shrink, abs(int(layer.bias.data[channel])) / 2**33)
        yield f"weights x{shrink}", subject.pair(overflowed(subject.quantized, layer, enough, channel))


def rounding(subject):
    exact = subject.dumped(subject.quantized)
    for profile in ("xnnpack", "litert-optimized"):
        folder = subject.dumped(subject.quantized, profile=profile)
        if any(file.read_bytes() != (exact / file.name).read_bytes() for file in folder.iterdir()):
            yield profile, subject.arguments(subject.sound_path, folder)


def bias_scale(subject):
    for gain in (5, 0.5):
        yield f"x{gain}", subject.pair(rescaled(subject.quantized, subject.layer(0.5).node.inputs[2], gain))


def invalid_quantization(subject):
    tensor = subject.layer(0.5).node.outputs[0]
    for gain in (0, 1e-30, -1, 1e20):
        yield f"scale x{gain}", subject.pair(rescaled(subject.quantized, tensor, gain))
    yield "zero point", subject.pair(rescaled(subject.quantized, tensor, shift=400))


PLANTERS = {
    planter.__name__.replace("_", "-"): planter
    for planter in (
        input_scale, channel_order, calibration_range, zero_point, shared_scale, channel_imbalance, layout, outliers,
        resize, operator_mismatch, stride, target_kernel, fp16_overflow, bias_overflow, rounding, bias_scale,
        invalid_quantization,
    )
}  # fmt: skip
