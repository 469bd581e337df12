"""The NNIE cost model beside the timings that users and the vendor have published. Nothing is timed here.

python -m benchmarks.cost
"""

from dataclasses import dataclass

from benchmarks.timing import corpus_file, print_table
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.mapper.job import LayerOverride, MapOptions
from ruyi.engine.mapper.target import load_target
from ruyi.engine.simulator.cost import estimate_cost


@dataclass(frozen=True)
class Report:
    title: str
    prototxt: str
    chip: str
    size: tuple[int, int]
    """Height and width."""
    milliseconds: float
    segment: int = 0
    wide: bool = False

    def estimate(self) -> float:
        path = corpus_file(self.prototxt)
        model = load_model(path, input_shapes={load_model(path).inputs[0].name: (1, 3, *self.size)})
        wide = {layer.name: LayerOverride("int16") for layer in layers_of(model.graph).layers if self.wide}
        return estimate_cost(model, load_target(self.chip), MapOptions(overrides=wide)).parts[self.segment].milliseconds


PUBLISHED = (
    Report("RetinaFace-MobileNet, 8-bit", "mnet.prototxt", "hi3516dv300", (640, 640), 17),
    Report("RetinaFace-MobileNet, 16-bit", "mnet.prototxt", "hi3516dv300", (640, 640), 34, wide=True),
    Report("MobileFaceNet", "zeng_mobileface_new.prototxt", "hi3516dv300", (112, 112), 10),
    Report("YOLOv5s", "yolov5s-4.0-focus.prototxt", "hi3559a", (416, 416), 17, segment=1),
    Report("R-FCN, trunk", "rfcn_resnet50.prototxt", "hi3559a", (600, 800), 171),
    Report("R-FCN, class head", "rfcn_resnet50.prototxt", "hi3559a", (600, 800), 11.8, segment=2),
    Report("R-FCN, box head", "rfcn_resnet50.prototxt", "hi3559a", (600, 800), 8.0, segment=3),
)


def row(report: Report) -> tuple[str, ...]:
    ours, (height, width) = report.estimate(), report.size
    figures = f"{report.milliseconds:g}", f"{ours:.1f}", f"{ours / report.milliseconds:.2f}"
    return report.title, f"{width}x{height}", report.chip, *figures


if __name__ == "__main__":
    print_table(("Network", "Input", "Chip", "Published ms", "Estimated ms", "Ratio"), map(row, PUBLISHED))
