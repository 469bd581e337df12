"""Trains the classifier and writes `digits.caffemodel`: python -m ruyi.projects.digits.train"""

from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from ruyi.engine.formats.caffemodel import Layer, encode_caffemodel
from ruyi.projects.digits.dataset import PIXEL_SCALE, TEST_SEED, draw_digits

PROJECT = Path(__file__).parent
SEED = 1
TRAINING_DIGITS, TEST_DIGITS = 20_000, 5_000
STEPS, BATCH_SIZE = 1200, 64


def build_network() -> nn.Sequential:
    """The layers of `digits.prototxt`, without the final Softmax."""
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    for stage, (inputs, outputs, padding) in enumerate([(1, 16, 1), (16, 32, 1), (32, 32, 0)], start=1):
        layers[f"conv{stage}"] = nn.Conv2d(inputs, outputs, 3, padding=padding, bias=False)
        layers[f"bn{stage}"] = nn.BatchNorm2d(outputs)
        layers[f"relu{stage}"] = nn.ReLU()
        if stage < 3:
            layers[f"pool{stage}"] = nn.MaxPool2d(2)
    layers["flatten"] = nn.Flatten()
    layers["fc"] = nn.Linear(32 * 5 * 5, 10)
    return nn.Sequential(layers)


def train() -> nn.Sequential:
    torch.manual_seed(SEED)
    images, labels = (torch.from_numpy(array) for array in draw_digits(TRAINING_DIGITS, SEED))
    network = build_network()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=STEPS)
    for batch in torch.randint(TRAINING_DIGITS, (STEPS, BATCH_SIZE)):
        logits = network(images[batch, None] * PIXEL_SCALE)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, labels[batch]).backward()
        optimizer.step()
        schedule.step()
    return network.eval().requires_grad_(False)


def caffe_layers(network: nn.Sequential) -> Iterator[Layer]:
    for name, module in network.named_children():
        if isinstance(module, nn.Conv2d):
            yield Layer(name, "Convolution", [module.weight.numpy()])
        elif isinstance(module, nn.BatchNorm2d):
            # Caffe divides the statistics by a third blob, and keeps gain and offset in a Scale layer.
            yield Layer(name, "BatchNorm", [module.running_mean.numpy(), module.running_var.numpy(), np.ones(1)])
            yield Layer(name.replace("bn", "scale"), "Scale", [module.weight.numpy(), module.bias.numpy()])
        elif isinstance(module, nn.Linear):
            yield Layer(name, "InnerProduct", [module.weight.numpy(), module.bias.numpy()])


def check_with_opencv(network: nn.Sequential) -> None:
    """Runs the written files on unseen digits, and fails unless they agree with torch."""
    images, labels = draw_digits(TEST_DIGITS, TEST_SEED)
    inputs = images[:, None].astype(np.float32) * PIXEL_SCALE
    net = cv2.dnn.readNet(str(PROJECT / "digits.caffemodel"), str(PROJECT / "digits.prototxt"))
    net.setInput(inputs)
    probabilities = net.forward()
    difference = np.abs(probabilities - network(torch.from_numpy(inputs)).softmax(1).numpy()).max()
    print(f"{np.sum(probabilities.argmax(1) == labels)} of {TEST_DIGITS} unseen digits correct")
    print(f"largest difference between OpenCV's and torch's probabilities: {difference:.1e}")
    if difference > 1e-4:
        raise SystemExit("digits.prototxt does not describe the network that was trained")


def main() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    network = train()
    (PROJECT / "digits.caffemodel").write_bytes(encode_caffemodel("digits", caffe_layers(network)))
    check_with_opencv(network)


if __name__ == "__main__":
    main()
