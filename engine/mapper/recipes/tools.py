"""The quantizers that Ruyi writes recipes for."""

from dataclasses import dataclass
from pathlib import Path

from ruyi.engine.support.phrases import phrase


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    formats: tuple[str, ...]
    """Of the float models that it takes."""
    ending: str
    """Follows the model's name in that of the recipe."""
    target: str
    """What a float model is mapped to, to make the decisions."""
    proven: bool
    """Whether Ruyi's recipes have been run in it."""
    usage: str
    edits: bool = False
    """The recipe is a changed copy of a file that the tool wrote."""

    @property
    def suffix(self) -> str:
        return "." + self.ending.rpartition(".")[2]

    def file_name(self, model: str) -> str:
        return Path(model).stem + self.ending


_BOTH = ("onnx", "tflite")
# fmt: off
TOOLS = {tool.name: tool for tool in (
    Tool("onnxruntime", "onnxruntime", ("onnx",), "_onnxruntime.py", "onnx-int8", True,
         phrase("Import the recipe, and call quantize(float model, output, calibration reader).")),
    Tool("ai-edge-quantizer", "ai-edge-quantizer", ("tflite",), "_recipe.json", "tflite-int8", True,
         phrase("Give Quantizer the recipe, and update the result of calibrate with the .ranges.json beside it.")),
    Tool("rknn", "RKNN-Toolkit2", _BOTH, "_ruyi.quantization.cfg", "tflite-int8", False,
         phrase("Give the recipe to hybrid_quantization_step2 as model_quantization_cfg."), edits=True),
    Tool("qualcomm", "Qualcomm QNN and SNPE", _BOTH, "_encodings.json", "tflite-int8", False,
         phrase("Give the converter the recipe as --quantization_overrides, and inputs to calibrate the rest.")),
    Tool("esp-ppq", "esp-ppq", ("onnx",), "_esp_ppq.py", "tflite-int8", False,
         phrase("Import the recipe, and give espdl_quantize_onnx setting=setting(target).")),
)}
# fmt: on
