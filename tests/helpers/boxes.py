"""Detections, traces and videos made up for tests."""

import contextlib
import io

import cv2
import numpy as np
import pytest

from ruyi.engine.detection.boxes import Detection
from ruyi.engine.detection.decoder import load_decoder
from ruyi.engine.formats.inputs import Placement
from ruyi.engine.graph import GraphBuilder
from ruyi.engine.interpreter import Trace


def box(x0, y0, x1, y1, score=0.9, index=0, label=None, row=-1):
    return Detection((x0, y0, x1, y1), score, index, label or str(index), row=row)


def trace_of(size=(64, 64), **arrays):
    """A model with no layers whose outputs hold these arrays. One named `rois` is no output."""
    builder = GraphBuilder()
    builder.input("image", (1, size[1], size[0], 3))
    tensors = {name: builder.tensor(name, array.shape) for name, array in arrays.items()}
    graph = builder.build([tensor for name, tensor in tensors.items() if name != "rois"])
    return Trace(graph, {tensors[name]: array.astype(np.float32) for name, array in arrays.items()})


def decode(preset, trace, size=(64, 64), **settings):
    return load_decoder(preset, settings).detect(trace, Placement.fit(size, size, "stretch"))


def write_video(path, frames):
    """From BGR frames."""
    draft = path.with_name(f"draft{path.suffix}")
    writer = cv2.VideoWriter(str(draft), cv2.VideoWriter_fourcc(*"MJPG"), 10, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return draft.rename(path)


def coco_precision(truth, results):
    """pycocotools' precision at each IoU and recall, by category, for those that have objects."""
    coco, cocoeval = pytest.importorskip("pycocotools.coco"), pytest.importorskip("pycocotools.cocoeval")
    with contextlib.redirect_stdout(io.StringIO()):
        known = coco.COCO()
        known.dataset = {"info": {}, **truth}
        known.createIndex()
        judge = cocoeval.COCOeval(known, known.loadRes([{**one, "bbox": list(one["bbox"])} for one in results]), "bbox")
        judge.params.areaRng, judge.params.maxDets = judge.params.areaRng[:1], [100]
        judge.evaluate()
        judge.accumulate()
    curves = judge.eval["precision"][..., 0, 0]
    return {key: curves[..., place] for place, key in enumerate(judge.params.catIds) if curves[0, 0, place] >= 0}
