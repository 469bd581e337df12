"""Each reader, with sound files to start from. The corpus adds variety, and alone has the vendor's own files."""

import os
import shutil
import struct
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from ruyi.engine.detection.decoder import load_decoder
from ruyi.engine.formats.annotations import read_annotations
from ruyi.engine.formats.caffe.binary import read_binaryproto
from ruyi.engine.formats.labels import read_labels
from ruyi.engine.formats.nnie.cfg import read_config
from ruyi.engine.formats.nnie.dot import read_dot
from ruyi.engine.formats.nnie.netmem import read_netmem
from ruyi.engine.formats.nnie.sim_ini import read_sim_ini
from ruyi.engine.formats.nnie.wk import read_wk
from ruyi.engine.project.toml_file import read_project
from ruyi.engine.simulator.group_file import read_group
from ruyi.engine.support.errors import RuyiError
from tools.fuzz import seeds, uses
from tools.fuzz.graph_mutations import damage_onnx, damage_tflite
from tools.fuzz.mutations import damage_binary, damage_text

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("RUYI_CORPUS", ROOT.parent / "shared" / "corpus"))
_LARGEST_SEED = 170_000


@dataclass(frozen=True)
class Subject:
    read: Callable[[Path], object]
    patterns: str
    """Split by spaces. They are in the project, unless they begin with `corpus/`, or `made/` for what `make` wrote."""
    damage: Callable[[bytes, Random], bytes] = damage_binary
    companions: str = ""
    """Files beside the seed that its reader needs too; `{stem}` is the seed's."""
    make: Callable[[Path], None] = seeds.small_files

    def seeds(self, scratch: Path, *, corpus: bool = True) -> list[Path]:
        made = scratch / self.make.__name__
        if "made/" in self.patterns and not made.exists():
            made.mkdir(parents=True)
            self.make(made)
        found = []
        for pattern in self.patterns.split():
            first, _, rest = pattern.partition("/")
            if corpus or first != "corpus":
                found += sorted({"corpus": CORPUS, "made": made}.get(first, ROOT / first).glob(rest))
        return [path for path in found if 0 < path.stat().st_size <= _LARGEST_SEED]

    def write_case(self, number: int, seeds: Sequence[Path], folder: Path) -> Path:
        """The same number and seeds always give the same file."""
        random = Random(number)
        seed = random.choice(seeds)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for companion in seed.parent.glob(self.companions.format(stem=seed.stem)) if self.companions else ():
            shutil.copyfile(companion, folder / companion.name)
        (folder / seed.name).write_bytes(self.damage(seed.read_bytes(), random))
        return folder / seed.name

    def accepts(self, path: Path) -> bool:
        """Whatever escapes is a fault."""
        try:
            self.read(path)
        except RuyiError:
            return False
        return True


def _damage_under_checksum(data: bytes, random: Random) -> bytes:
    body = damage_binary(data[:-4], random)
    return body + struct.pack("<I", zlib.crc32(body))


def _text(read: Callable[[Path], object], patterns: str, companions: str = "") -> Subject:
    return Subject(read, patterns, damage_text, companions)


SUBJECTS = {
    "tflite": Subject(uses.use_model, "tests/fixtures/*.tflite projects/*/*.tflite corpus/tflite/*.tflite"),
    "tflite-ops": Subject(uses.use_model, "made/*", damage_tflite, make=seeds.one_op_tflite),
    "tflite-newer": Subject(uses.use_model, "made/*", damage_tflite, make=seeds.newer_tflite),
    "onnx-nodes": Subject(uses.use_model, "made/*", damage_onnx, make=seeds.one_node_onnx),
    "onnx": Subject(uses.use_model, "corpus/onnx/*.onnx", damage_onnx),
    "rwk": Subject(uses.use_model, "tests/fixtures/*.rwk", _damage_under_checksum),
    "caffemodel": Subject(
        uses.use_model, "tests/fixtures/caffe/*.caffemodel corpus/caffe/*/*.caffemodel", companions="{stem}.prototxt"
    ),
    "edgetpu": Subject(uses.use_edgetpu, "made/* corpus/edgetpu/*_edgetpu.tflite", make=seeds.edgetpu_package),
    "wk": Subject(read_wk, "corpus/nnie/wk/*.wk"),
    "prototxt": _text(
        uses.use_model,
        "tests/fixtures/caffe/*.prototxt corpus/caffe/l[s]*/*.prototxt corpus/caffe/mtcnn_det1/*.prototxt "
        "corpus/caffe/topologies/*_zf.prototxt corpus/caffe/topologies/mobilenet_ssd.prototxt",
        "{stem}.caffemodel",
    ),
    "c-array": Subject(uses.use_model, "made/*.cc", damage_text, make=seeds.c_arrays),
    "cfg": _text(read_config, "projects/*/*.cfg corpus/nnie/cfg/*.cfg"),
    "nnie-project": Subject(
        uses.use_nnie_project, "made/net.cfg made/net.prototxt made/mean.txt", damage_text, "*.*", seeds.nnie_project
    ),
    "project": _text(read_project, "tests/fixtures/project-v*/ruyi.toml projects/*/ruyi.toml"),
    "annotations": _text(
        read_annotations, "made/coco.json made/voc.xml made/yolo.txt made/*_detResult.txt made/tool-*"
    ),
    "dump-index": _text(uses.use_dump, "tests/fixtures/dump*/index.json", "*.npy"),
    "dump-file": _text(
        uses.use_dump_file, "made/dump-* corpus/toolchains/espdl/*.info corpus/toolchains/poly*/*outputs*"
    ),
    "dump-ranges": _text(
        uses.use_ranges, "made/ranges* corpus/toolchains/qualcomm/*.encodings corpus/toolchains/rknn/*.cfg"
    ),
    "dump-values": _text(uses.use_values, "made/conv_* corpus/nnie/sfd_project/mapper_quant/*_10_10_*linear.hex"),
    "decoder": _text(lambda path: load_decoder(path.name, folder=path.parent), "resources/decoders/*.toml"),
    "modelgroup": _text(read_group, "made/*.modelgroup corpus/nnie/modelgroup/*.modelgroup"),
    "dot": _text(read_dot, "corpus/nnie/sfd_project/*.dot"),
    "labels": _text(read_labels, "made/labels-*"),
    "classes": _text(uses.use_classes, "made/classes*.csv"),
    "list": _text(uses.use_samples, "made/list.txt", "?.png"),
    "tables": _text(uses.use_table, "made/table.txt"),
    "probe-log": _text(uses.use_probe_log, "tests/fixtures/probe/[rw]*.log", "gesture.tflite"),
    "sim-ini": _text(read_sim_ini, "made/*.ini corpus/nnie/sim_ini/*.ini"),
    "arrays": Subject(uses.use_samples, "made/x.np?"),
    "recordings": _text(uses.use_recording, "made/recording.*"),
    "sound": Subject(uses.use_sound, "made/*.wav"),
    "data-sets": _text(uses.use_data_set, "made/data.yaml", "?.png"),
    "binaryproto": Subject(read_binaryproto, "made/*.binaryproto"),
    "netmem": Subject(read_netmem, "made/netmem_info.data"),
}
"""The readers of binary models come first."""
