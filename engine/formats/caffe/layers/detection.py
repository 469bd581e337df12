"""The layers of SSD, Faster R-CNN, R-FCN and YOLO. Those that find boxes give a fixed number of rows."""

import math
import re

import numpy as np

from ruyi.engine.formats.caffe.context import LayerContext, translates
from ruyi.engine.formats.prototext import Message
from ruyi.engine.formats.translation import layout
from ruyi.engine.formats.translation.emitter import Value, plain_order, require, require_support
from ruyi.engine.graph import format_shape

MOST_DETECTIONS = 1000
"""Rows for each image, where the layer sets no limit of its own."""


def _prior_sizes(param: Message) -> list[tuple[float, float]]:
    """(width, height) of each box of a cell, in pixels."""
    ratios, flip = [1.0], param.flag("flip", True)
    smallest, largest = param.numbers("min_size"), param.numbers("max_size")
    given = [*smallest, *largest, *param.numbers("aspect_ratio")]
    require(
        smallest and all(0 < value < 2**24 for value in given), "it needs a min_size, and positive sizes and ratios"
    )
    require(len(largest) in {0, len(smallest)}, "it needs one max_size for each min_size, or none")
    for ratio in param.numbers("aspect_ratio"):
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    sizes: list[tuple[float, float]] = []
    for slot, side in enumerate(map(int, smallest)):
        squares = [side, math.sqrt(side * int(largest[slot]))] if largest else [side]
        sizes += [(square, square) for square in squares]
        sizes += [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios[1:]]
    return sizes


@translates("PriorBox")
def prior_box(layer: LayerContext) -> Value:
    param, x, out = layer.param("prior_box"), layer.feature_map(), layer.out
    image = layer.feature_map(1) if len(layer.bottoms) > 1 else None
    plane = image.shape[2:] if image else (0, 0)
    extent = [param.integer(f"img_{s}", param.integer("img_size", 0)) or n for s, n in zip("hw", plane, strict=True)]
    require(min(extent) > 0, "it needs the image as its second bottom, or an img_size")
    steps = [param.number(f"step_{side}", param.number("step", 0)) for side in "hw"]
    sizes, variances = _prior_sizes(param), param.numbers("variance") or [0.1]
    require(len(variances) in {1, 4}, "it needs one variance or four")
    priors = out.result((1, 2, 4 * len(sizes) * x.shape[2] * x.shape[3]), plain_order(3))
    out.connect(
        "PRIOR_BOX",
        [x, image] if image else [x],
        [priors],
        widths=tuple(width for width, _ in sizes),
        heights=tuple(height for _, height in sizes),
        image_size=tuple(extent),
        steps=tuple(steps[axis] or extent[axis] / x.shape[2 + axis] for axis in (0, 1)),
        offset=param.number("offset", 0.5),
        clip=param.flag("clip"),
        variances=tuple((variances * 4)[:4]),
    )
    return priors


def _detections(layer: LayerContext, op: str, inputs: list[Value], rows: int, **attrs: object) -> Value:
    found = layer.out.result((1, 1, layer.x.shape[0] * rows, 7), plain_order(4))
    layer.out.connect(op, inputs, [found], max_detections=rows, **attrs)
    return found


@translates("DetectionOutput")
def detection_output(layer: LayerContext) -> Value:
    param = layer.param("detection_output")
    require_support(len(layer.bottoms) <= 3, "more than three bottoms")
    offsets, scores, priors = (layout.as_in_source(layer.out, layer.bottom(slot)) for slot in range(3))
    classes, shared, nms = param.integer("num_classes"), param.flag("share_location", True), param.message("nms_param")
    boxes = offsets.shape[0] * (priors.shape[-1] // 4)
    fits = offsets.size == boxes * 4 * (1 if shared else classes) and scores.size == boxes * classes > 0
    shapes = f"offsets {format_shape(offsets.shape)} and scores {format_shape(scores.shape)}"
    require(fits, f"its {shapes} do not fit {priors.shape[-1] // 4} priors and {classes} classes")
    keep = param.integer("keep_top_k", -1)
    return _detections(
        layer,
        "DETECTION_OUTPUT",
        [offsets, scores, priors],
        keep if keep > 0 else MOST_DETECTIONS,
        num_classes=classes,
        background=param.integer("background_label_id", 0),
        code_type=param.choice("code_type", ("0", "CORNER", "CENTER_SIZE", "CORNER_SIZE"), "CORNER"),
        variance_in_target=param.flag("variance_encoded_in_target"),
        score_threshold=param.number("confidence_threshold", -math.inf),
        nms_threshold=nms.number("nms_threshold", 0.3),
        top_k=nms.integer("top_k", -1),
        eta=nms.number("eta", 1),
    )


@translates("YoloDetectionOutput", "Yolov3DetectionOutput")
def yolo_output(layer: LayerContext) -> Value:
    version3 = layer.layer.type.startswith("Yolov3")
    param = layer.param("yolov3_detection_output" if version3 else "yolo_detection_output")
    heads = [layer.feature_map(slot) for slot in range(max(len(layer.bottoms), 1))]
    classes, biases = param.integer("num_classes"), param.numbers("biases")
    require(classes > 0 and param.integer("coords", 4) == 4, "it needs classes, and boxes of four coords")
    counts = [head.shape[1] // (classes + 5) for head in heads]
    fits = all(head.shape[1] == count * (classes + 5) for head, count in zip(heads, counts, strict=True))
    require(fits, f"the channels of each bottom must be a multiple of 5 + {classes} classes")
    param.find("num_box"), param.find("mask_group_num")  # The bottoms' shapes already say both.
    masks = param.integers("mask") if version3 else [slot for count in counts for slot in range(count)]
    strides = param.numbers("anchors_scale") if version3 else [1.0] * len(heads)
    require(len(strides) >= len(heads) and min(strides) > 0, "it needs an anchors_scale for each bottom")
    fits = len(masks) == sum(counts) and all(0 <= mask < len(biases) // 2 for mask in masks)
    require(fits, f"its biases and masks do not give the {sum(counts)} anchors that its bottoms have")
    cell_sizes = [stride for stride, count in zip(strides, counts, strict=False) for _ in range(count)]
    anchors = [biases[2 * mask + side] / cell for mask, cell in zip(masks, cell_sizes, strict=True) for side in (0, 1)]
    return _detections(
        layer,
        "YOLO_DETECTION_OUTPUT",
        heads,
        MOST_DETECTIONS,
        num_classes=classes,
        anchors=tuple(anchors),
        softmax=not version3,
        score_threshold=param.number("confidence_threshold", 0.01),
        nms_threshold=param.number("nms_threshold", 0.45),
    )


def _pool_regions(layer: LayerContext, op: str, channels: int, size: tuple[int, int], scale: float) -> Value:
    x, regions = layer.feature_map(), layer.bottom(1)
    require(regions.size == 5 * regions.shape[0], f"its regions are {format_shape(regions.shape)} and must be R x 5")
    require(min(size) > 0, "its pooled size must be positive")
    regions = layout.as_in_source(layer.out, layout.reshape(layer.out, regions, (-1, 5)))
    shape = (regions.shape[0], channels, *size)
    return layer.out.emit(op, [x, regions], x, shape, pooled_h=size[0], pooled_w=size[1], spatial_scale=scale)


@translates("ROIPooling")
def roi_pooling(layer: LayerContext) -> Value:
    param = layer.param("roi_pooling")
    size = param.integer("pooled_h"), param.integer("pooled_w")
    return _pool_regions(layer, "ROI_POOL", layer.feature_map().shape[1], size, param.number("spatial_scale", 1))


@translates("PSROIPooling")
def position_sensitive_pooling(layer: LayerContext) -> Value:
    param = layer.param("psroi_pooling")
    depth, group = param.integer("output_dim"), param.integer("group_size")
    require(layer.x.shape[1:2] == (depth * group**2,), f"its input must have {depth} x {group} x {group} channels")
    return _pool_regions(layer, "PSROI_POOL", depth, (group, group), param.number("spatial_scale"))


def _python_numbers(settings: str, key: str) -> list[float]:
    """The numbers under a key of a Python layer's YAML, which is never evaluated."""
    found = re.search(rf"""\b{key}['"]?\s*:\s*(?:!!python/tuple\s*)?([\[(][^\])]*|[\d.]+)""", settings)
    return [float(number) for number in re.findall(r"\d+\.?\d*|\.\d+", found.group(1))] if found else []


@translates("Proposal", "Python")
def proposal(layer: LayerContext) -> list[Value]:
    """Faster R-CNN's, with its usual test settings where the file has none."""
    python, param, out = layer.layer.message.message("python_param"), layer.param("proposal"), layer.out
    known = layer.layer.type == "Proposal" or python.text("layer") == "ProposalLayer"
    require_support(known, f"the code of {python.text('module')}.{python.text('layer')}")

    def setting(field: str, key: str, default: list[float]) -> list[float]:
        return param.numbers(field) or _python_numbers(python.text("param_str"), key) or default

    scales, ratios = setting("scale", "scales", [8, 16, 32]), setting("ratio", "ratios", [0.5, 1, 2])
    count, channels = len(scales) * len(ratios), [x.shape[1] for x in layer.bottoms[:2] if x.ndim == 4]
    require_support(
        channels == [2 * count, 4 * count], f"bottoms that are not the scores and offsets of {count} anchors"
    )
    if len(layer.bottoms) > 2:
        image = layout.as_in_source(out, layer.bottom(2))
    else:
        image = out.weights(np.array([[*layer.image[-2:], 1]], np.float32))
    rows = param.integer("post_nms_topn", 300)
    tops = [out.result((rows, width), plain_order(2)) for width in (5, 1)[: max(len(layer.layer.tops), 1)]]
    out.connect(
        "PROPOSAL",
        [layer.feature_map(0), layer.feature_map(1), image],
        tops,
        stride=setting("feat_stride", "feat_stride", [16])[0],
        base_size=param.number("base_size", 16),
        scales=tuple(scales),
        ratios=tuple(ratios),
        min_size=param.number("min_size", 16),
        top_k=param.integer("pre_nms_topn", 6000),
        nms_threshold=param.number("nms_thresh", 0.7),
        max_regions=rows,
        softmax=len(layer.bottoms) == 2,  # HiSilicon's form, whose code takes raw scores.
    )
    return tops
