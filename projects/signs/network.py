"""The detector: a MobileNetV2-style trunk with YOLOv5-style heads at strides 8 and 16."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ruyi.projects.signs.artwork import LABELS

INPUT_SIZE = 192
STRIDES = (8, 16)
ANCHORS = (((16, 18), (22, 24)), ((30, 32), (42, 46)))  # width and height in input pixels, per head
VALUES_PER_ANCHOR = 5 + len(LABELS)


class Convolution(nn.Module):  # type: ignore[misc]  # torch is not installed where mypy runs
    """Convolution, BatchNorm and an optional ReLU6: one TFLite op once folded."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, relu6: bool = True
    ):
        super().__init__()
        self.stride, self.relu6 = stride, relu6
        padding = kernel // 2 if stride == 1 else 0
        self.convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        if self.stride == 2:
            x = functional.pad(x, (0, 1, 0, 1))  # TFLite's SAME pads only after an even-sized map
        x = self.norm(self.convolution(x))
        return functional.relu6(x) if self.relu6 else x


class Block(nn.Module):  # type: ignore[misc]  # as above
    """An inverted residual: expand, depthwise, project, and add the input where the shapes allow."""

    def __init__(self, inputs: int, hidden: int, outputs: int, stride: int = 1):
        super().__init__()
        self.residual = stride == 1 and inputs == outputs
        self.layers = nn.Sequential()
        if hidden != inputs:
            self.layers.add_module("expand", Convolution(inputs, hidden))
        self.layers.add_module("depthwise", Convolution(hidden, hidden, 3, stride, groups=hidden))
        self.layers.add_module("project", Convolution(hidden, outputs, relu6=False))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x) if self.residual else self.layers(x)


class Detector(nn.Module):  # type: ignore[misc]  # as above
    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(3, 16, 3, stride=2)
        self.to_stride8 = nn.Sequential(Block(16, 16, 16, 2), Block(16, 48, 32, 2), Block(32, 64, 32))
        self.to_stride16 = nn.Sequential(Block(32, 96, 48, 2), Block(48, 144, 48), Block(48, 144, 48))
        self.neck16 = Convolution(48, 64)
        self.lateral = Convolution(64, 32, relu6=False)
        self.neck8 = nn.Sequential(Convolution(32, 32, 3, groups=32), Convolution(32, 48))
        self.head8 = nn.Conv2d(48, len(ANCHORS[0]) * VALUES_PER_ANCHOR, 1)
        self.head16 = nn.Conv2d(64, len(ANCHORS[1]) * VALUES_PER_ANCHOR, 1)
        with torch.no_grad():
            for head in (self.head8, self.head16):
                head.bias.view(-1, VALUES_PER_ANCHOR)[:, 4] = -4.5  # nearly every cell is empty

    def forward(self, images: Tensor) -> list[Tensor]:
        """Takes NHWC images in 0..1 and returns each head's NHWC logits."""
        fine = self.to_stride8(self.stem(images.permute(0, 3, 1, 2)))
        coarse = self.neck16(self.to_stride16(fine))
        merged = fine + functional.interpolate(self.lateral(coarse), scale_factor=2)
        return [head.permute(0, 2, 3, 1) for head in (self.head8(self.neck8(merged)), self.head16(coarse))]
