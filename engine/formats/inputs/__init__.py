"""What goes into a model: images, folders, lists, raw buffers and arrays."""

from ruyi.engine.formats.inputs.preprocessing import ImageOptions, Placement, Preprocessing
from ruyi.engine.formats.inputs.samples import SampleSet, open_samples
from ruyi.engine.formats.inputs.stimulus import Stimulus

__all__ = ["ImageOptions", "Placement", "Preprocessing", "SampleSet", "Stimulus", "open_samples"]
