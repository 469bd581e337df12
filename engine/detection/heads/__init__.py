"""One function for each kind of detector head. Each raises ValueError when the outputs are not of its kind."""

from collections.abc import Callable

from ruyi.engine.detection.boxes import Proposals
from ruyi.engine.detection.heads import anchor_free, faces, finished, regions, ssd, yolo
from ruyi.engine.detection.outputs import Size
from ruyi.engine.detection.settings import Settings
from ruyi.engine.interpreter import Trace

Head = Callable[[Trace, Size, Settings], Proposals]

HEADS: dict[str, Head] = {
    "blazeface": faces.blazeface,
    "boxes-and-scores": finished.boxes_and_scores,
    "detection-output": finished.detection_output,
    "distributions": anchor_free.distributions,
    "fastestdet": anchor_free.fastestdet,
    "fomo": anchor_free.fomo,
    "post-processed": finished.post_processed,
    "regions": regions.regions,
    "retinaface": faces.retinaface,
    "ssd-priors": ssd.with_priors,
    "yolo-end-to-end": yolo.end_to_end,
    "yolo-grid": yolo.grid,
    "yolo-rows": yolo.rows,
    "yolox": yolo.yolox,
    "yunet": faces.yunet,
}
INSIDE_THE_MODEL = frozenset({"detection-output", "post-processed", "regions"})
"""These may read other tensors than the outputs."""
