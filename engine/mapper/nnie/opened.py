"""A configuration together with the files that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ruyi.engine.formats.caffe import read_binaryproto, read_caffe
from ruyi.engine.formats.inputs import Preprocessing, SampleSet
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES
from ruyi.engine.formats.inputs.listing import files_in, files_listed, locate
from ruyi.engine.formats.inputs.preprocessing import ImageSlot
from ruyi.engine.formats.inputs.samples import Sample
from ruyi.engine.formats.load import is_model_file, load_model
from ruyi.engine.formats.nnie.cfg import Config, Setting, read_config
from ruyi.engine.formats.nnie.inputs import Column, ListedSamples, Pictures, box_rows
from ruyi.engine.formats.nnie.tables import read_boxes, read_channel_means, read_sequences, read_tensor_list
from ruyi.engine.formats.package.deployment import BlobType
from ruyi.engine.graph import Array, Model, Tensor
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.graph.traits import ROI_OPS
from ruyi.engine.mapper.nnie.placement import RECURRENT_OPS
from ruyi.engine.mapper.nnie.segment import inputs_reaching
from ruyi.engine.mapper.nnie.settings import ImageInput, Settings, settings_of, with_settings
from ruyi.engine.support.encoding import encoding_hint
from ruyi.engine.support.errors import Problem, RuyiError

_IMAGE_TYPES: dict[int, BlobType] = {1: "U8", 3: "YVU420SP", 5: "YVU422SP"}
MEAN_IMAGE, CHANNEL_MEANS, SCALED = {1, 4}, {2, 5}, {3, 4, 5}
"""Values of `norm_type`."""


@dataclass(frozen=True, eq=False)
class OpenedConfig:
    config: Config
    model: Model
    """The float model, which carries the settings: mapping it for an NNIE target does what the file says."""
    preprocessing: Preprocessing
    """Of the first image input."""

    @cached_property
    def samples(self) -> SampleSet:
        """The calibration data. It is looked for only now, so that a net can be browsed without it."""
        refuse_missing(self.config, ["image_list", "roi_coordinate_file"])
        return _samples(self)


def open_config(path: Path) -> OpenedConfig:
    """Weights that are missing leave a model that can be browsed and checked, but not run."""
    return open_files(read_config(path))


def open_files(config: Config, *, with_means: bool = True) -> OpenedConfig:
    if missing_files(config, ["prototxt_file", *["mean_file"] * with_means]):
        refuse_missing(config, ["prototxt_file", "caffemodel_file", "image_list", "mean_file", "roi_coordinate_file"])
    model = _model(config)
    listed = listed_inputs(config, model)
    images = {
        model.inputs[slot].name: ImageInput(kind, _preprocessing(config, group, model.inputs[slot], with_means))
        for group, slot in enumerate(listed)
        if (kind := _IMAGE_TYPES.get(config.integer("image_type", group)))
    }
    settings = Settings(
        wide=("none", "all", "marked")[config.integer("compile_mode")],
        images=images,
        sparse_rate=config.number("sparse_rate"),
        batch=max(config.integer("batch_num"), 1),
        stride=config.integer("internal_stride"),
        max_rois=config.integer("max_roi_frame_cnt"),
        max_steps=config.integer("recurrent_tmax"),
        functional_only=config.integer("is_simulation") == 1,
        packed_weights=config.integer("compress_mode") == 0,
        log_level=config.integer("log_level") if config.given("log_level") else None,
    )
    if with_means and not missing_files(config, ["image_list", "roi_coordinate_file"]):
        settings = replace(settings, boxes=_boxes(config, model))
    first = next((image.preprocessing for image in images.values()), None)
    plain = Preprocessing("bgr", scale=(1.0,), source=f"from {config.path.name}")
    return OpenedConfig(config, with_settings(model, settings), first or plain)


def missing_files(config: Config, keys: Sequence[str]) -> list[Problem]:
    problems = []
    for key in keys:
        for setting in _needed(config, key):
            if setting.line is None or setting.value == "null":
                message, hint = f"[{key}] names no file", "Give its path."
            elif locate(setting.value, config.path) is None:
                message = f"[{key}] {setting.value}: no such file"
                hint = "Paths count from this file's folder, or from the working directory."
                hint = f"{hint} {encoding_hint(setting.value, config.path)}".strip()
            else:
                continue
            problems.append(Problem("error", message, hint, config.path, setting.line, cause="missing-file"))
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)


def refuse_missing(config: Config, keys: Sequence[str]) -> None:
    if problems := missing_files(config, keys):
        raise RuyiError.from_problems("files that it needs are missing", problems, config.path)


def _needed(config: Config, key: str) -> Iterator[Setting]:
    if key == "mean_file":
        for group in range(max(len(config.given("norm_type")), len(config.given("image_list")))):
            if config.integer("norm_type", group) in MEAN_IMAGE | CHANNEL_MEANS:
                yield _mean_file(config, group)
    elif key == "roi_coordinate_file":
        yield from config.given(key)
    elif key != "caffemodel_file" or not _holds_weights(config):
        yield from config.given(key) or [config.get(key)]


def _mean_file(config: Config, group: int) -> Setting:
    """People leave the key out of the groups that have no use for it."""
    given, kinds = config.given("mean_file"), config.given("norm_type")
    users = [position for position, kind in enumerate(kinds) if int(kind.value) in MEAN_IMAGE | CHANNEL_MEANS]
    only_users = len(given) == len(users) < len(kinds) and group in users
    return config.get("mean_file", users.index(group) if only_users else group)


def _holds_weights(config: Config) -> bool:
    network = Path(config.get("prototxt_file").value)
    return is_model_file(network) and network.suffix.lower() != ".prototxt"


def _file(config: Config, setting: Setting) -> Path:
    return locate(setting.value, config.path) or config.path.parent / setting.value


def _model(config: Config) -> Model:
    network = _file(config, config.get("prototxt_file"))
    if _holds_weights(config):
        return load_model(network)
    missing = missing_files(config, ["caffemodel_file"])
    model = read_caffe(network, None if missing else _file(config, config.get("caffemodel_file")))
    # Never run with whatever weights happen to lie beside the prototxt.
    others = [problem for problem in model.problems if not missing or problem.cause != "no-weights"]
    return replace(model, problems=(*(replace(problem, cause="no-weights") for problem in missing), *others))


def box_inputs(model: Model) -> list[int]:
    """The tensors that the ROI layers take their boxes from, in the net's order."""
    graph, slots = model.graph, dict.fromkeys(ROI_OPS, 1)
    return [tensor for layer in layers_of(graph).layers for tensor in inputs_reaching(graph, layer, slots)]


def listed_inputs(config: Config, model: Model) -> list[int]:
    """The position of the input that each group of keys is for. Boxes, image sizes and flags may go without one."""
    graph, groups = model.graph, len(config.given("image_list"))
    for key in ("image_type", "norm_type"):
        if groups and len(config.given(key)) not in {0, 1, groups}:
            cause = f"[{key}] is given {len(config.given(key))} times for {groups} inputs"
            raise RuyiError(cause, "Give it once for each.", config.path, config.given(key)[-1].line)
    if groups == len(graph.inputs):
        return list(range(groups))
    implied = {*box_inputs(model), *_flag_inputs(model), graph.names.get("im_info")}
    wanted = [slot for slot, tensor in enumerate(graph.inputs) if tensor not in implied]
    if groups not in {0, len(wanted)}:
        names = ", ".join(f"'{model.inputs[slot].name}'" for slot in wanted)
        cause = f"[image_list] is given {groups} times, but the net's inputs are {names}"
        hint = "Give image_list, image_type, norm_type and mean_file once for each input, in that order of inputs."
        raise RuyiError(cause, hint, config.path, config.given("image_list")[-1].line)
    return wanted


def _flag_inputs(model: Model) -> list[int]:
    graph, slots = model.graph, {"SEQUENCE_LSTM": 4, "SEQUENCE_RNN": 4}
    return [tensor for layer in layers_of(graph).layers for tensor in inputs_reaching(graph, layer, slots)]


def _preprocessing(config: Config, group: int, tensor: Tensor, with_means: bool) -> Preprocessing:
    norm_type, slot = config.integer("norm_type", group), ImageSlot.of(tensor)
    steps = Preprocessing(
        order="rgb" if config.get("RGB_order", group).value == "RGB" else "bgr",
        scale=(config.number("data_scale", group) if norm_type in SCALED else 1.0,),
        source=f"from {config.path.name}",
    )
    if slot is None or not with_means or norm_type not in MEAN_IMAGE | CHANNEL_MEANS:
        return steps
    path = _file(config, _mean_file(config, group))
    if norm_type in CHANNEL_MEANS:
        if path.suffix.lower() == ".binaryproto":
            hint = f"Use [norm_type] {norm_type - 1}, or a text file with one mean a line."
            raise RuyiError(f"[norm_type] {norm_type} takes channel means, and this is a mean image", hint, path)
        return replace(steps, mean=read_channel_means(path, slot.channels))
    blob = read_binaryproto(path)
    planes = blob.reshape(-1, *(1, 1, *blob.shape)[-2:])
    if len(planes) != slot.channels or planes.shape[1] < slot.height or planes.shape[2] < slot.width:
        cause = f"the mean image is {'x'.join(map(str, planes.shape))}, which does not cover {tensor.describe()}"
        raise RuyiError(cause, "Use the mean file that the model was trained with.", path)
    return replace(steps, mean_image=np.ascontiguousarray(planes.transpose(1, 2, 0)))


def _column(config: Config, group: int, tensor: Tensor, model: Model) -> Column:
    path, shape = _file(config, config.get("image_list", group)), tensor.source_shape
    if config.integer("image_type", group):
        image = (settings_of(model).images or {}).get(tensor.name)
        paths = files_in(path, [IMAGE_SUFFIXES]) if path.is_dir() else files_listed(path)
        return Pictures(paths, image.preprocessing if image else Preprocessing())
    if len(shape) in {2, 3} and shape[0] > 1 and any(node.op in RECURRENT_OPS for node in model.graph.nodes):
        return read_sequences(path, shape[0], tensor.size // shape[0]).reshape(-1, *shape)
    return read_tensor_list(path, shape)


def _listed(config: Config, model: Model) -> tuple[dict[int, Column], tuple[Sample, ...]]:
    slots = listed_inputs(config, model)
    columns = {slot: _column(config, group, model.inputs[slot], model) for group, slot in enumerate(slots)}
    counts = [len(column) for column in columns.values()]
    if len(set(counts)) != 1:
        cause = f"the inputs' lists hold {' and '.join(map(str, counts)) or 'no'} samples"
        raise RuyiError(cause, "Give each input as many.", config.path, config.get("image_list", len(slots)).line)
    first, path = columns[slots[0]], _file(config, config.get("image_list"))
    if not isinstance(first, Pictures):
        return columns, tuple(Sample(f"{path.name}[{row}]", path, row) for row in range(counts[0]))
    distinct = len({picture.name for picture in first.paths}) == len(first)
    names = [picture.name if distinct else f"{picture.name}[{row}]" for row, picture in enumerate(first.paths)]
    return columns, tuple(Sample(name, first.paths[row], row) for row, name in enumerate(names))


def _boxes(config: Config, model: Model) -> tuple[dict[str, Array], ...]:
    if not config.given("roi_coordinate_file") or not box_inputs(model):
        return ()
    _, samples = _listed(config, model)
    files = [_file(config, config.get("roi_coordinate_file", position)) for position in range(len(box_inputs(model)))]
    return tuple({samples[row].name: boxes for row, boxes in read_boxes(file, len(samples)).items()} for file in files)


def _samples(opened: OpenedConfig) -> SampleSet:
    model = opened.model
    columns, samples = _listed(opened.config, model)
    boxes = dict(zip(box_inputs(model), settings_of(model).boxes, strict=False))
    for slot, (index, tensor) in enumerate(zip(model.graph.inputs, model.inputs, strict=True)):
        if slot not in columns and index in boxes:
            columns[slot] = np.stack([box_rows(boxes[index].get(one.name), tensor.source_shape) for one in samples])
        elif slot not in columns and index in _flag_inputs(model):
            # Each sample is one sequence, which starts from a cleared state.
            columns[slot] = flags = np.ones((len(samples), *tensor.source_shape), np.float32)
            flags[:, 0] = 0
    if list(columns) == [0] and isinstance(columns[0], Pictures):
        return SampleSet(tuple(replace(sample, index=0) for sample in samples), opened.preprocessing, (model,))
    return ListedSamples(samples, opened.preprocessing, (model,), columns=columns)
