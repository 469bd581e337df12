"""`ruyi compare` over many images, as a whole process, against LiteRT merely running both models on them.

python -m benchmarks.dataset [--many 10000]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.timing import CORPUS, corpus_file, print_table

_ROUNDS = 5
_IMAGES = 100
_PEER = """
import sys, pathlib, cv2, numpy
from ai_edge_litert.interpreter import Interpreter, OpResolverType
runners = [Interpreter(path, experimental_op_resolver_type=OpResolverType.BUILTIN_REF) for path in sys.argv[1:3]]
for runner in runners:
    runner.allocate_tensors()
for path in sorted(pathlib.Path(sys.argv[3]).iterdir()):
    pixels = cv2.resize(cv2.imread(str(path)), (96, 96))[None, ..., ::-1]
    for runner, x in zip(runners, (pixels / numpy.float32(255), (pixels ^ 128).view(numpy.int8))):
        runner.set_tensor(runner.get_input_details()[0]["index"], x)
        runner.invoke()
"""


def measure_process(command: Sequence[str | Path]) -> tuple[float, float, float]:
    """Wall seconds, processor seconds and peak MiB. Linux only, for the memory."""
    start = time.perf_counter()
    # An installed package has its bytecode, as the peer does.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    words = [str(part) for part in command]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--many", type=int, default=10_000, help="images for the check that memory is flat")
    many = parser.parse_args().many
    models = [corpus_file(f"vww_96_{kind}.tflite") for kind in ("float", "int8")]
    photos = sorted((CORPUS / "images" / "coco").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        folder, listing = Path(scratch) / "images", Path(scratch) / "many.txt"
        folder.mkdir()
        for number in range(_IMAGES):
            shutil.copyfile(photos[number % len(photos)], folder / f"{number}.jpg")
        listing.write_text("\n".join(f"images/{number % _IMAGES}.jpg" for number in range(many)), encoding="utf-8")
        compare: list[str | Path] = [sys.executable, "-m", "ruyi", "compare", *models, "--json", "--input"]
        running: list[str | Path] = [sys.executable, "-c", _PEER, *models]
        (nothing := Path(scratch) / "nothing").mkdir()
        commands = [[*running, nothing], [*running, folder], [*compare, folder]]
        rounds = [[measure_process(command) for command in commands] for _ in range(_ROUNDS)]
        start, peer, ours = (min(results) for results in zip(*rounds, strict=True))
        large = measure_process([*compare, listing])
    rows = [
        (name, count, f"{wall:.2f}", f"{processor:.2f}", f"{memory:.0f}")
        for name, count, (wall, processor, memory) in (
            ("LiteRT reference, starting only", 0, start),
            ("LiteRT reference, running only", _IMAGES, peer),
            ("`ruyi compare`", _IMAGES, ours),
            ("`ruyi compare`", many, large),
        )
    ]
    print_table(("Process", "Images", "Wall s", "Processor s", "Peak MiB"), rows)
    print(f"\nRuyi takes {ours[0] / (peer[0] - start[0]):.2f} times LiteRT's wall time, its start not counted.")


if __name__ == "__main__":
    main()
