"""A tiny model's time goes to the Python around each run, so it takes many samples at a time."""

from collections.abc import Iterable, Sequence

from ruyi.engine.formats.inputs import SampleSet, Stimulus
from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.interpreter.batch import Batch
from ruyi.engine.interpreter.interpreter import whole_run_of

_CHUNK, _TINY_CHUNK = 4, 32
_FEW_SAMPLES = 2 * _TINY_CHUNK
_VALUES_OF_A_LARGE_MODEL = 2_000_000
_MOST_VALUES = 100_000
"""In all layers of a tiny model. A chunk's tensors then stay in the cache."""


def chunk_size(samples: SampleSet) -> int:
    """Samples are summed so many at a time, and those sums in order, so the total never depends on who did what."""
    if len(samples) <= _FEW_SAMPLES:  # So few chunks of a large model would leave cores idle.
        return 1 if any(sum(layer_sizes(model)) >= _VALUES_OF_A_LARGE_MODEL for model in samples.models) else _CHUNK
    # A chunk is read whole, and a picture may be of any size.
    are_small = samples.timeline is None and not samples.has_images
    return _TINY_CHUNK if are_small and are_tiny(samples.models) else _CHUNK


def are_tiny(models: Iterable[Model]) -> bool:
    return all(sum(layer_sizes(model)) <= _MOST_VALUES for model in models)


def layer_sizes(model: Model) -> list[int]:
    graph = model.graph
    return [graph.tensors[tensor].size for tensor in graph.producers if tensor not in graph.constants]


def run_batch(interpreter: Interpreter, stimuli: Sequence[Stimulus]) -> Batch | None:
    """None unless the model is tiny, keeps no state, and has a tuned kernel for every layer."""
    if any(stimulus.past is not None for stimulus in stimuli):
        return None
    if whole_run_of(interpreter) is None and are_tiny([interpreter.model]):
        interpreter.run(*stimuli[0].prepare(interpreter))
    if (whole := whole_run_of(interpreter)) is None or not are_tiny([interpreter.model]):
        return None
    return whole.run_batch([stimulus.inputs(interpreter.model) for stimulus in stimuli])
