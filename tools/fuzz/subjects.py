"""Each reader, with sound files to start from. Those in the project are enough; the corpus adds variety."""

import os
import shutil
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np

from ruyi.engine.analysis.pairing import pair_graphs
from ruyi.engine.debugger.project_file import read_project
from ruyi.engine.formats.caffe import read_caffe
from ruyi.engine.formats.dumps import read_dump
from ruyi.engine.formats.edgetpu import read_packages
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.nnie.cfg import read_config
from ruyi.engine.formats.nnie.dot import read_dot
from ruyi.engine.formats.nnie.wk import read_wk
from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.pipeline import check_model
from ruyi.engine.mapper.target import load_target
from ruyi.engine.support.errors import RuyiError
from tools.fuzz.mutations import damage_binary, damage_text

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("RUYI_CORPUS", ROOT.parent / "shared" / "corpus"))
_LARGEST_SEED = 170_000
_LARGEST_RUN = 2**22


@dataclass(frozen=True)
class Subject:
    read: Callable[[Path], object]
    patterns: tuple[str, ...]
    """In the project, or in the corpus where they begin with `corpus/`."""
    damage: Callable[[bytes, Random], bytes] = damage_binary
    companions: str = ""
    """Files beside the seed that its reader needs too; `{stem}` is the seed's."""

    @cached_property
    def seeds(self) -> list[Path]:
        globs = (
            CORPUS.glob(p.removeprefix("corpus/")) if p.startswith("corpus/") else ROOT.glob(p) for p in self.patterns
        )
        return [path for found in globs for path in sorted(found) if 0 < path.stat().st_size <= _LARGEST_SEED]

    def write_case(self, number: int, folder: Path) -> Path:
        """The same number always gives the same file."""
        random = Random(number)
        seed = random.choice(self.seeds)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for companion in seed.parent.glob(self.companions.format(stem=seed.stem)) if self.companions else ():
            shutil.copyfile(companion, folder / companion.name)
        (folder / seed.name).write_bytes(self.damage(seed.read_bytes(), random))
        return folder / seed.name

    def accepts(self, path: Path) -> bool:
        """Anything but a RuyiError escapes, and is a fault."""
        try:
            self.read(path)
        except RuyiError:
            return False
        return True


def _use(model: Model) -> None:
    """What `info`, `compare` and `run` do with a model that loaded. Kernels do not check bounds, so running matters."""
    for target in ("tflite-int8", "hi3559a"):
        with suppress(RuyiError):
            check_model(model, load_target(target))
    pair_graphs(model.graph, model.graph)
    interpreter = Interpreter(model)
    if sum(tensor.size for tensor in model.graph.tensors) <= _LARGEST_RUN:
        interpreter.run(*(np.ones(tensor.source_shape, tensor.dtype) for tensor in model.inputs))


def _model(path: Path) -> None:
    _use(load_model(path))


def _dump(path: Path) -> None:
    for blob in read_dump(path.parent).trace.values():
        np.asarray(blob.real)


def _damage_under_checksum(data: bytes, random: Random) -> bytes:
    body = damage_binary(data[:-4], random)
    return body + struct.pack("<I", zlib.crc32(body))


SUBJECTS = {
    "tflite": Subject(_model, ("tests/fixtures/*.tflite", "projects/*/*.tflite", "corpus/tflite/*.tflite")),
    "prototxt": Subject(
        _model,
        ("tests/fixtures/caffe/*.prototxt", "corpus/caffe/l[s]*/*.prototxt", "corpus/caffe/mtcnn_det1/*.prototxt",
         "corpus/caffe/topologies/*_zf.prototxt", "corpus/caffe/topologies/mobilenet_ssd.prototxt"),
        damage_text,
        "{stem}.caffemodel",
    ),
    "caffemodel": Subject(
        lambda path: Interpreter(read_caffe(path)),
        ("tests/fixtures/caffe/*.caffemodel", "corpus/caffe/*/*.caffemodel"),
        companions="{stem}.prototxt",
    ),
    "onnx": Subject(_model, ("corpus/onnx/*.onnx",)),
    "rwk": Subject(_model, ("tests/fixtures/*.rwk",), _damage_under_checksum),
    "wk": Subject(read_wk, ("corpus/nnie/wk/*.wk",)),
    "edgetpu": Subject(lambda path: read_packages(load_model(path)), ("corpus/edgetpu/*_edgetpu.tflite",)),
    "cfg": Subject(read_config, ("projects/*/*.cfg", "corpus/nnie/cfg/*.cfg"), damage_text),
    "dot": Subject(read_dot, ("corpus/nnie/sfd_project/*.dot",), damage_text),
    "project": Subject(read_project, ("tests/fixtures/project-v*/ruyi.toml", "projects/*/ruyi.toml"), damage_text),
    "dump-index": Subject(_dump, ("tests/fixtures/dump*/index.json",), damage_text, "*.npy"),
    "dump-values": Subject(_dump, ("corpus/nnie/sfd_project/mapper_quant/*_10_10_*linear.hex",), damage_text),
}  # fmt: skip
