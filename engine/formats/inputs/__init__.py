"""What goes into a model: images, folders, lists, raw buffers, arrays, tables and sound."""

from ruyi.engine.formats.inputs.feed import FeedOptions
from ruyi.engine.formats.inputs.preprocessing import ImageOptions, Placement, Preprocessing
from ruyi.engine.formats.inputs.samples import SampleSet
from ruyi.engine.formats.inputs.sources import open_samples
from ruyi.engine.formats.inputs.stimulus import Stimulus

__all__ = ["FeedOptions", "ImageOptions", "Placement", "Preprocessing", "SampleSet", "Stimulus", "open_samples"]
