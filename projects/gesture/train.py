"""Trains the classifier and writes `gesture_float.tflite`: python -m ruyi.projects.gesture.train"""

import time
from itertools import pairwise

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter  # LiteRT ships no types
from torch import nn

from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.projects.gesture.motion import LABELS, LENGTH, PROJECT, TEST_SEED, TRAINING_SEED, recordings

RECORDINGS = 6000
STEPS = 2500
BATCH_SIZE = 64
CHANNELS = (3, 12, 16, 24)
KERNEL = 5


def network() -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(CHANNELS):
        layers += [nn.Conv1d(before, after, KERNEL, padding="same"), nn.ReLU(), nn.MaxPool1d(2)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(CHANNELS[-1], len(LABELS)))


def train() -> nn.Sequential:
    torch.manual_seed(TRAINING_SEED)
    readings, classes = map(torch.from_numpy, recordings(RECORDINGS, TRAINING_SEED))
    net = network()
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=STEPS)
    for _ in range(STEPS):
        batch = torch.randint(RECORDINGS, (BATCH_SIZE,))
        # Smoothing keeps the logits small, so that their int8 steps stay fine.
        loss = nn.functional.cross_entropy(net(readings[batch].mT), classes[batch], label_smoothing=0.02)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return net.eval().requires_grad_(False)


def to_model(net: nn.Sequential) -> Model:
    """TFLite has no 1-D convolution, so time runs along the width of a picture one row high."""
    builder, length = GraphBuilder(), LENGTH

    def add(op: str, name: str, shape: tuple[int, ...], inputs: list[int], **attrs: object) -> int:
        output = builder.tensor(name, shape)
        builder.node(op, inputs, [output], **attrs)
        return output

    def reshape(name: str, source: int, shape: tuple[int, ...]) -> int:
        return add("RESHAPE", name, shape, [source, builder.constant(f"{name}/shape", np.array(shape, np.int32))])

    def pool(op: str, name: str, source: int, width: int) -> int:
        *_, before, channels = builder.tensors[source].shape
        window = {"filter_height": 1, "filter_width": width, "stride_h": 1, "stride_w": width, "padding": "VALID"}
        return add(op, name, (1, 1, before // width, channels), [source], fused_activation_function="NONE", **window)

    def weights(name: str, kernel: torch.Tensor, bias: torch.Tensor) -> list[int]:
        return [builder.constant(f"{name}/weights", kernel.numpy()), builder.constant(f"{name}/bias", bias.numpy())]

    value = reshape("row", builder.input("acceleration", (1, LENGTH, 3)), (1, 1, LENGTH, 3))
    sliding = {"padding": "SAME", "stride_h": 1, "stride_w": 1, "dilation_h_factor": 1, "dilation_w_factor": 1}
    for number, layer in enumerate((layer for layer in net if isinstance(layer, nn.Conv1d)), start=1):
        name, shape = f"conv{number}", (1, 1, length, layer.out_channels)
        inputs = [value, *weights(name, layer.weight.mT[:, None].contiguous(), layer.bias)]
        value = add("CONV_2D", name, shape, inputs, fused_activation_function="RELU", **sliding)
        value, length = pool("MAX_POOL_2D", f"pool{number}", value, 2), length // 2
    value = reshape("features", pool("AVERAGE_POOL_2D", "average", value, length), (1, CHANNELS[-1]))
    inputs = [value, *weights("logits", net[-1].weight, net[-1].bias)]
    value = add("FULLY_CONNECTED", "logits", (1, len(LABELS)), inputs, fused_activation_function="NONE")
    return Model((builder.build([add("SOFTMAX", "scores", (1, len(LABELS)), [value], beta=1.0)]),), "tflite")


def main() -> None:
    torch.set_num_threads(1)
    net = train()
    content = serialize_tflite(to_model(net))
    readings, classes = recordings(3000, TEST_SEED)
    interpreter, found = Interpreter(model_content=content), []
    interpreter.allocate_tensors()
    for sample in readings:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample[None])
        interpreter.invoke()
        found.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0])
    difference = np.abs(np.stack(found) - net(torch.from_numpy(readings).mT).softmax(1).numpy()).max()
    print(f"{np.sum(np.argmax(found, 1) == classes)} of {len(classes)} right in LiteRT; {time.process_time():.0f} s")
    print(f"largest difference between LiteRT's and torch's scores: {difference:.1e}")
    if difference > 1e-4:
        raise SystemExit("to_model does not describe the network that was trained; nothing was written")
    (PROJECT / "gesture_float.tflite").write_bytes(content)


if __name__ == "__main__":
    main()
