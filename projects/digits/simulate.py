"""A board program for the digits model, run on the simulator. Comments name the SDK call that each step stands for.

python projects/digits/simulate.py [PACKAGE.rwk [IMAGE]]
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from ruyi import RuyiError, simulator

PROJECT = Path(__file__).resolve().parent


def classify(package: Path, image: np.ndarray, chip: str) -> np.ndarray:
    """The probability of each digit."""
    with simulator.Device(chip, "instruction") as device:
        model = device.load_model(package)  # LoadModel
        temp = simulator.Memory(model.temp_buffer_size)
        tasks = [simulator.Memory(size) for size in model.task_buffer_sizes()]  # GetTskBufSize
        for task in tasks:
            device.add_task_buffer(task)  # AddTskBuf

        # A segment reads the blobs that earlier ones wrote, so each blob is made once.
        ports = [*model.inputs, *(port for segment in model.segments for port in segment.outputs)]
        blobs = {port.name: simulator.Blob.for_port(port) for port in ports}
        blobs[model.inputs[0].name].write_image(image)

        for segment in model.segments:
            inputs = [blobs[port.name] for port in segment.inputs]
            outputs = [blobs[port.name] for port in segment.outputs]
            if segment.id is None:
                device.run_on_cpu(segment, inputs, outputs)  # On the board, this is your own code.
                print(f"CPU: {', '.join(segment.layers)}")
                continue
            for blob in inputs:
                blob.flush()  # MmzFlushCache. Leave it out to see what the engine reads then.
            handle = device.forward(segment, inputs, outputs, task=tasks[segment.id], temp=temp)  # Forward
            device.query(handle)  # Query
            if handle.cost:
                print(f"NNIE: {', '.join(segment.layers)} (an estimated {handle.cost.milliseconds:.3f} ms)")

        for task in tasks:
            device.remove_task_buffer(task)  # RemoveTskBuf
        device.unload_model(model)  # UnloadModel
        return blobs[model.outputs[0].name].read().reshape(-1)


def map_project(chip: str) -> Path:
    command = [sys.executable, "-m", "ruyi", "map", str(PROJECT), "--target", chip, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.returncode)  # It has said why.
    return Path(json.loads(done.stdout)["output"])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Classify a digit on the NNIE simulator.")
    parser.add_argument("package", type=Path, nargs="?", help="a .rwk; without one, the project is mapped first")
    parser.add_argument("image", type=Path, nargs="?", default=PROJECT / "test" / "07_label7.png")
    parser.add_argument("--chip", default="hi3516dv300")
    parser.add_argument("--top", type=int, default=3)
    given = parser.parse_args(arguments)
    try:
        with Image.open(given.image) as picture:
            image = np.asarray(picture.convert("L"))
        scores = classify(given.package or map_project(given.chip), image, given.chip)
    except (RuyiError, OSError) as error:
        sys.exit(f"error: {error}")
    for digit in np.argsort(-scores, kind="stable")[: given.top]:
        print(f"{digit}: {scores[digit]:.4f}")


if __name__ == "__main__":
    main()
