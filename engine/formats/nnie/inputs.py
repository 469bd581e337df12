"""Samples as a configuration gives them: one list for each input of the net."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs import Preprocessing, SampleSet, Stimulus
from ruyi.engine.formats.inputs.images import read_image
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.graph import Array, Model, Shape


@dataclass(frozen=True)
class Pictures:
    paths: Sequence[Path]
    preprocessing: Preprocessing

    def __len__(self) -> int:
        return len(self.paths)


Column = Pictures | Array
"""An input's samples: pictures, or real values with the samples on the first axis."""


@dataclass(frozen=True, eq=False)
class ListedSamples(SampleSet):
    """A sample's `index` is its row in every list. An input with no list gets what it would beside a lone image."""

    columns: Mapping[int, Column] = field(kw_only=True)
    """By the input's position."""

    def read(self, index: int) -> Stimulus:
        sample, model = self.samples[index], self.models[0]
        arrays = [np.zeros(tensor.source_shape, np.float32) for tensor in model.inputs]
        unlisted = [slot for slot in range(len(arrays)) if slot not in self.columns]
        for slot, column in self.columns.items():
            if isinstance(column, Pictures):
                slots = [slot, *unlisted]
                for position, array in zip(slots, _picture(sample, column, model, slots), strict=True):
                    arrays[position] = array
                unlisted = []
            else:
                arrays[slot] = column[sample.index]
        return Stimulus(sample.name, sample.path, self.preprocessing, arrays=tuple(arrays), index=index)


def _picture(sample: Sample, column: Pictures, model: Model, slots: list[int]) -> list[Array]:
    path = column.paths[sample.index]
    alone = model.with_graph(replace(model.graph, inputs=tuple(model.graph.inputs[slot] for slot in slots)))
    return Stimulus(sample.name, path, column.preprocessing, read_image(path)).inputs(alone)


def box_rows(corners: Array | None, shape: Shape) -> Array:
    """As many of Caffe's rows of image, x0, y0, x1, y1 as a tensor of this shape holds: repeated, or thinned evenly."""
    rows = np.zeros(shape, np.float32).reshape(-1, 5)
    if corners is not None:
        rows[:, 1:] = corners[np.arange(len(rows)) * len(corners) // len(rows)]
    return rows.reshape(shape)
