"""Mark: the prototxt again, with the layers that the engine lacks turned into Custom ones."""

import json
from pathlib import Path

from ruyi.engine.formats.caffe import CaffeLayer
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Model, Shape
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.nnie.placement import caffe_layers, place
from ruyi.engine.mapper.target import Target
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_text


def mark_prototxt(path: Path, target: Target) -> str:
    """Each top's shape is filled in, and the old layer stays as a comment. The rest of the text is untouched."""
    if path.suffix.lower() != ".prototxt" or target.family != "nnie":
        raise RuyiError("only a prototxt can be marked, for an NNIE target", "Name both.", path)
    model, text = load_model(path), read_text(path)
    unsupported = place(model, target, MapOptions()).unsupported
    for layer in reversed(caffe_layers(model).values()):
        if layer.name not in unsupported:
            if name := target.settings["layers"]["renamed"].get(layer.type):
                span = layer.message.find("type")[-1].value_span
                text = f'{text[: span.start]}"{name}"{text[span.end :]}'
            continue
        old = text[layer.span.start : layer.span.end]
        if old.startswith("layers"):
            hint = "Convert it with Caffe's upgrade_net_proto_text first."
            raise RuyiError("this old form of prototxt cannot hold a Custom layer", hint, path, layer.line)
        comment = "".join(f"# {line}".rstrip() + "\n" for line in old.split("\n"))
        text = text[: layer.span.start] + comment + _marked(model, layer) + text[layer.span.end :]
    return text


def _marked(model: Model, layer: CaffeLayer) -> str:
    nodes = [node for node in model.graph.nodes if node.name == layer.name]
    proposal = any(node.op == "PROPOSAL" for node in nodes)
    fields = [("name", layer.message.text("name") or layer.name), ("type", "Proposal" if proposal else "Custom")]
    fields += [*(("bottom", bottom) for bottom in layer.bottoms), *(("top", top) for top in layer.tops)]
    lines = [f"  {key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields]
    if proposal:
        attrs = next(node.attrs for node in nodes if node.op == "PROPOSAL")
        settings = [("feat_stride", attrs["stride"]), *(("scale", scale) for scale in attrs["scales"])]
        settings += [("ratio", ratio) for ratio in attrs["ratios"]]
        lines.append(f"  proposal_param {{ {' '.join(f'{key}: {value:g}' for key, value in settings)} }}")
    else:
        guessed = any(node.custom_options is not None for node in nodes)
        lines += ["  # Ruyi does not know this layer: check that these shapes are right."] * guessed
        shapes = (" ".join(f"dim: {length}" for length in _top_shape(model, layer, top)) for top in layer.tops)
        lines += ["  custom_param {", *(f"    shape {{ {dims} }}" for dims in shapes), "  }"]
    return "\n".join(["layer {", *lines, "}"])


def _top_shape(model: Model, layer: CaffeLayer, top: str) -> Shape:
    graph = model.graph
    written = (graph.tensors[tensor] for node in graph.nodes if node.name == layer.name for tensor in node.outputs)
    visible = [tensor for tensor in written if not tensor.internal]
    named = [tensor for tensor in visible if tensor.name == top] or [t for t in visible if top in t.aliases]
    return (named or visible)[0].source_shape
