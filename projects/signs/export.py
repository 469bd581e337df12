"""Turns a checkpoint into `signs_float.tflite`: python -m ruyi.projects.signs.export CHECKPOINT"""

import argparse
from pathlib import Path

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter  # LiteRT ships no types
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.projects.signs.evaluate import PROJECT, letterbox, read_rgb
from ruyi.projects.signs.network import INPUT_SIZE, Block, Convolution, Detector


class DetectorBuilder(GraphBuilder):
    """Adds the detector's layers. Each method takes tensor indices and returns its output's."""

    def convolution(self, name: str, source: int, layer: nn.Conv2d, activation: str = "NONE") -> int:
        weights, stride, depthwise = layer.weight.numpy(), layer.stride[0], layer.groups > 1
        weights = weights.transpose(1, 2, 3, 0) if depthwise else weights.transpose(0, 2, 3, 1)
        inputs = [source, self.constant(f"{name}/weights", weights), self.constant(f"{name}/bias", layer.bias.numpy())]
        _, rows, columns, _ = self.tensors[source].shape
        output = self.tensor(name, (1, rows // stride, columns // stride, layer.out_channels))
        attrs = {"padding": "SAME", "stride_w": stride, "stride_h": stride, "fused_activation_function": activation}
        attrs |= {"dilation_w_factor": 1, "dilation_h_factor": 1}
        if depthwise:
            self.node("DEPTHWISE_CONV_2D", inputs, [output], depth_multiplier=1, **attrs)
        else:
            self.node("CONV_2D", inputs, [output], **attrs)
        return output

    def folded(self, name: str, source: int, layer: Convolution) -> int:
        convolution = fuse_conv_bn_eval(layer.convolution, layer.norm).requires_grad_(False)
        return self.convolution(name, source, convolution, "RELU6" if layer.relu6 else "NONE")

    def block(self, name: str, source: int, block: Block) -> int:
        output = source
        for part, layer in block.layers.named_children():
            output = self.folded(f"{name}/{part}", output, layer)
        return self.sum(f"{name}/add", source, output) if block.residual else output

    def sum(self, name: str, first: int, second: int) -> int:
        output = self.tensor(name, self.tensors[first].shape)
        self.node("ADD", [first, second], [output], fused_activation_function="NONE")
        return output

    def upsample(self, name: str, source: int) -> int:
        _, rows, columns, channels = self.tensors[source].shape
        size = self.constant(f"{name}/size", np.array([2 * rows, 2 * columns], np.int32))
        output = self.tensor(name, (1, 2 * rows, 2 * columns, channels))
        self.node("RESIZE_NEAREST_NEIGHBOR", [source, size], [output], align_corners=False, half_pixel_centers=False)
        return output


def to_model(detector: Detector) -> Model:
    """Follows `Detector.forward`."""
    builder = DetectorBuilder()
    fine = builder.folded("stem", builder.input("image", (1, INPUT_SIZE, INPUT_SIZE, 3)), detector.stem)
    for number, block in enumerate(detector.to_stride8, start=1):
        fine = builder.block(f"block{number}", fine, block)
    coarse = fine
    for number, block in enumerate(detector.to_stride16, start=len(detector.to_stride8) + 1):
        coarse = builder.block(f"block{number}", coarse, block)
    coarse = builder.folded("neck16", coarse, detector.neck16)

    upsampled = builder.upsample("neck8/upsample", builder.folded("neck8/lateral", coarse, detector.lateral))
    merged = builder.sum("neck8/add", fine, upsampled)
    for part, layer in zip(("depthwise", "pointwise"), detector.neck8, strict=True):
        merged = builder.folded(f"neck8/{part}", merged, layer)
    head8 = builder.convolution("head8", merged, detector.head8)
    head16 = builder.convolution("head16", coarse, detector.head16)
    return Model((builder.build([head8, head16]),), "tflite")


def largest_difference(detector: Detector, content: bytes) -> float:
    """Between torch's logits and LiteRT's, over the test images."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    differences = []
    for path in sorted((PROJECT / "test").glob("*.jpg")):
        pixels = letterbox(read_rgb(path), INPUT_SIZE)[0][None].astype(np.float32) / 255
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], pixels)
        interpreter.invoke()
        for output, expected in zip(interpreter.get_output_details(), detector(torch.from_numpy(pixels)), strict=True):
            differences.append(np.abs(interpreter.get_tensor(output["index"]) - expected.numpy()).max())
    return float(max(differences))


def main() -> None:
    parser = argparse.ArgumentParser(description="Export the trained road-sign detector.")
    parser.add_argument("checkpoint", type=Path, help="the file that train.py saved")
    detector = Detector().eval().requires_grad_(False)
    detector.load_state_dict(torch.load(parser.parse_args().checkpoint))
    content = serialize_tflite(to_model(detector))
    difference = largest_difference(detector, content)
    print(f"largest difference between LiteRT's and torch's logits: {difference:.1e}")
    if difference > 1e-3:
        raise SystemExit("to_model does not describe the network that was trained; nothing was written")
    (PROJECT / "signs_float.tflite").write_bytes(content)


if __name__ == "__main__":
    main()
