"""Work over a whole data set: in flat memory, on every core or on a cluster, with the same result either way."""

from ruyi.engine.dataset.cores import map_on_cores
from ruyi.engine.dataset.job import Job, Reduced
from ruyi.engine.dataset.reduce import reduce_samples

__all__ = ["Job", "Reduced", "map_on_cores", "reduce_samples"]
