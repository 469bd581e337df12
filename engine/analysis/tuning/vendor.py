"""What the vendor's NNIE mapper needs to repeat a tuning: the prototxt with `_hp` marks, and a configuration."""

import json
import os
from collections.abc import Collection
from pathlib import Path

from ruyi.engine.formats.inputs import SampleSet
from ruyi.engine.formats.inputs.listing import locate
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.nnie.cfg import read_config, with_setting
from ruyi.engine.formats.nnie.cfg_keys import KEYS
from ruyi.engine.graph import Model
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.mapper.nnie.placement import RECURRENT_OPS, caffe_layers, has_mark, net_type_of
from ruyi.engine.support.files import read_text

Files = dict[Path, str]


def vendor_files(
    model: Model, wide: Collection[str], samples: SampleSet, package: Path, config: Path | None, weights: Path | None
) -> Files:
    """The text of each file, named after the package. With `config`, the new one keeps every other setting of that."""
    assert model.path is not None
    folder, network = package.parent, package.with_suffix(".prototxt")
    files = {network: _with_marks(model, wide)}
    if config is not None:
        text = _relocated(config, folder)
    else:
        text = f"[caffemodel_file] {_relative(weights or model.path.with_suffix('.caffemodel'), folder)}\n"
        ops = {node.op for node in model.graph.nodes}
        net_type = net_type_of(takes_boxes=bool(ops & ROI_OPS), recurrent=bool(ops & RECURRENT_OPS))
        text += f"[net_type] {net_type}\n[batch_num] 1\n"
        text += _input_settings(model, samples, package, files)
    settings = {"prototxt_file": network.name, "instruction_name": package.stem, "compile_mode": "2" if wide else "0"}
    for key, value in settings.items():
        text = with_setting(text, key, value)
    return files | {package.with_suffix(".cfg"): text}


def _with_marks(model: Model, wide: Collection[str]) -> str:
    assert model.path is not None
    text = read_text(model.path)
    for layer in reversed(caffe_layers(model).values()):
        if layer.name in wide and not has_mark(layer.name, "_hp") and (names := layer.message.find("name")):
            span, name = names[-1].value_span, json.dumps(f"{layer.message.text('name')}_hp", ensure_ascii=False)
            text = text[: span.start] + name + text[span.end :]
    return text


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.resolve().as_posix()


def _relocated(path: Path, folder: Path) -> str:
    text, config = read_text(path), read_config(path)
    for key in (key for key in KEYS.values() if key.kind == "file"):
        for position, setting in enumerate(config.given(key.name)):
            if found := locate(setting.value, path):
                text = with_setting(text, key.name, _relative(found, folder), position)
    return text


def _input_settings(model: Model, samples: SampleSet, package: Path, files: Files) -> str:
    """Pictures where the chip can preprocess them as we did; otherwise the preprocessed values themselves."""

    def beside(suffix: str, lines: list[str]) -> str:
        path = package.with_name(f"{package.stem}_{suffix}.txt")
        files[path] = "".join(f"{line}\n" for line in lines)
        return path.name

    steps, slot = samples.preprocessing, ImageSlot.of(model.inputs[0])
    on_chip = len(set(steps.scale)) == 1 and steps.scale[0] >= 1 / 4096 and steps.mean_image is None
    stills = samples.has_images and len({sample.path for sample in samples.samples}) == len(samples)
    if slot is not None and len(model.inputs) == 1 and stills and on_chip and steps.resize == "stretch":
        means = [f"{mean:.9g}" for mean in steps.mean * (slot.channels // len(steps.mean))]
        paths = [stimulus.path.resolve().as_posix() for stimulus in samples.readable([], "")]
        settings = {
            "image_list": beside("images", paths),
            "image_type": 1,
            "RGB_order": steps.order.upper(),
            "norm_type": 5 if any(steps.mean) else 3,
            "data_scale": f"{steps.scale[0]:.9g}",
            "mean_file": beside("mean", means) if any(steps.mean) else "null",
        }
        return "".join(f"[{key}] {value}\n" for key, value in settings.items())
    rows = [stimulus.inputs(model) for stimulus in samples.readable([], "")]
    lists = (
        beside(f"input{place}", [" ".join(f"{value:.9g}" for value in row[place].ravel().tolist()) for row in rows])
        for place in range(len(model.inputs))
    )
    return "".join(f"[image_list] {name}\n[image_type] 0\n[norm_type] 0\n[mean_file] null\n" for name in lists)
