"""How often the first finding names a planted fault, and how often a sound model raises an alarm.

python -m benchmarks.diagnosis planted [CAUSE...]
python -m benchmarks.diagnosis converted --seed 2 [CAUSE...]
python -m benchmarks.diagnosis sound
python -m benchmarks.diagnosis published [NAME...]
"""

import argparse
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import ruyi
from benchmarks.timing import CORPUS, corpus_file, print_table
from benchmarks.verdict import SUBJECTS, stimuli_of
from ruyi.arguments import Options
from ruyi.engine.formats.load import load_model

faults: Any = import_module("tests.helpers.faults")
subjects: Any = import_module("tests.helpers.subjects")


def planted_rows(pairs: Mapping[str, Any], causes: list[str], misses: list[str]) -> Iterator[tuple[object, ...]]:
    totals = [0, 0, 0]
    for cause in causes:
        counts, models = [0, 0, 0], set()
        for name, subject in pairs.items():
            for label, arguments in faults.PLANTERS[cause](subject):
                found = faults.findings(*arguments)
                named = bool(found) and found[0]["cause"] == cause
                alone = named and all(other["severity"] == "note" or other["cause"] == cause for other in found)
                counts = [counts[0] + 1, counts[1] + named, counts[2] + alone]
                models.add(name)
                if not alone:
                    said = ", ".join(f"{one['severity']} {one['cause']}" for one in found)
                    misses.append(f"{cause}, {name}, {label}: {said or 'nothing'}")
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
        yield (f"`{cause}`", len(models), *counts)
    yield ("All", len(pairs), *totals)


def sound_rows(pairs: Mapping[str, Any], misses: list[str]) -> Iterator[tuple[object, ...]]:
    """Each model on its folder of pictures, and on single ones, where ranges are hardest to judge."""
    for name, subject in pairs.items():
        sources = [subject.calibration, *sorted(subject.calibration.glob("*.jpg"))[1::2]]
        sources += sorted((CORPUS / "images" / "photos").iterdir())
        alarmed = 0
        for source in sources:
            arguments = subject.arguments(subject.source_path or subject.float_path, subject.sound_path, source)
            if found := faults.alarms(*arguments):
                alarmed += 1
                misses.append(f"{name}, {source.name}: {found}")
        yield name, len(sources), alarmed


def published_rows(names: list[str], count: int = 32) -> Iterator[tuple[object, ...]]:
    """Pairs that others quantized, as they are."""
    for subject in SUBJECTS:
        for name in (name for name in subject.published if not names or any(part in name for part in names)):
            reference = load_model(corpus_file(subject.reference))
            stimuli = stimuli_of(replace(subject, count=count), reference)
            taken, options = reference.inputs[0], subject.options
            samples: Any = [stimulus.path for stimulus in stimuli]
            given: Options = {
                "order": options.order,
                "mean": options.mean,
                "scale": options.scale,
                "resize": options.resize,
            }
            if subject.samples == "mnist":
                samples, given = np.concatenate([taken.to_source(one.inputs(reference)[0]) for one in stimuli]), {}
            answer = ruyi.diagnose(corpus_file(subject.reference), corpus_file(name), samples, **given).to_dict()
            alarms = (
                f"{one['severity']} `{one['cause']}`"
                + (f" ({one['recovered']:.0%})" if one["recovered"] is not None else "")
                for one in answer["findings"]
                if one["severity"] != "note" and one["stage"] != "target"
            )
            yield f"`{name}`", answer["verdict"]["summary"], ", ".join(alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("planted", "converted", "sound", "published"), nargs="?", default="planted")
    parser.add_argument("causes", nargs="*")
    parser.add_argument("--seed", type=int, default=0, help="any but 0 picks other layers and sizes for the faults")
    given = parser.parse_intermixed_args()
    corpus_file("resnet8_int8.tflite")
    if given.table == "published":
        print_table(("Candidate", "Verdict", "Errors and warnings"), published_rows(given.causes))
        return
    misses: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, pairs = Path(scratch), dict[str, Any]()
        if given.table != "converted":
            pairs |= {"signs": subjects.signs_subject(folder / "signs"), **subjects.corpus_subjects(CORPUS, folder)}
        if given.table != "planted":
            pairs |= subjects.converted_subjects(CORPUS, folder, given.seed)
        for subject in pairs.values():
            subject.seed = given.seed
        if given.table == "sound":
            print_table(("Model", "Runs", "With an error or a warning"), sound_rows(pairs, misses))
        else:
            header = "Cause", "Models", "Planted", "Named first", "With no other alarm"
            print_table(header, planted_rows(pairs, given.causes or list(faults.PLANTERS), misses))
    print("", *misses, sep="\n")


if __name__ == "__main__":
    main()
