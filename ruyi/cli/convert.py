"""`ruyi convert`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ruyi.cli import options, output
from ruyi.engine.formats.dumps.writer import unique_name
from ruyi.engine.formats.inputs import Placement, buffers
from ruyi.engine.formats.inputs.buffers import BUFFER_SUFFIXES, FORMATS, BufferLayout
from ruyi.engine.formats.inputs.images import IMAGE_SUFFIXES, read_image, write_image
from ruyi.engine.formats.inputs.listing import files_in
from ruyi.engine.formats.inputs.preprocessing import Resize
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.results.records import problem_record

_Size = tuple[int, int] | None


def convert(
    source: Annotated[Path, typer.Argument(help="An image, a raw buffer, or a folder of either.")],
    destination: Annotated[Path, typer.Argument(help="A .bgr, .rgb, .y, .yuv or image file; a folder for a folder.")],
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Of the buffer. By default from its name, or the image's own.")
    ] = None,
    buffer_format: Annotated[
        str | None, typer.Option("--format", help=f"Of the buffer: {', '.join(FORMATS)}. By default from its name.")
    ] = None,
    stride: Annotated[int, typer.Option(min=0, help="Bytes from one row of the buffer to the next.")] = 0,
    resize: options.Resize = None,
    as_json: options.Json = False,
) -> None:
    """Convert images to the raw buffers that a board reads, or buffers to images."""
    wanted = BufferLayout((buffer_format or "").lower(), *(_size(size) or (0, 0)), stride)
    if wanted.format and wanted.format not in FORMATS:
        raise RuyiError(f"there is no format '{buffer_format}'", f"Choose one of {', '.join(FORMATS)}.")
    fit: Resize = resize.value if resize else "stretch"
    records, skipped = [], list[Problem]()
    pairs = _in_folder(source, destination, wanted) if source.is_dir() else [(source, destination)]
    with output.progress_bar() as progress:
        for done, (one, other) in enumerate(pairs):
            progress("Converting", done, len(pairs))
            try:
                records.append(_convert(one, other, wanted, fit, name_it=source.is_dir()))
            except RuyiError as error:
                if len(skipped) == len(pairs) - 1:
                    raise
                skipped.append(error.as_skipped())
    output.tell_problems(skipped)
    if as_json:
        output.print_json({"files": records, "problems": [problem_record(problem) for problem in skipped]})
        return
    for record in records:
        layout = BufferLayout(*(record[key] for key in ("format", "width", "height", "stride")))
        output.say(f"Wrote {record['output']} (the buffer is {layout.describe()}, {layout.nbytes:,} bytes)")


def _size(text: str | None) -> _Size:
    if text is None:
        return None
    sides = [side.strip() for side in text.lower().replace("×", "x").replace(",", "x").split("x")]
    if len(sides) != 2 or not all(side.isdecimal() and len(side) < 6 and int(side) for side in sides):
        raise RuyiError(f"--size is '{text}'", "Give the width and the height, as in 416x416.")
    return int(sides[0]), int(sides[1])


def _in_folder(source: Path, destination: Path, wanted: BufferLayout) -> list[tuple[Path, Path]]:
    files, taken = files_in(source, [IMAGE_SUFFIXES, BUFFER_SUFFIXES]), set[str]()
    ending = next((suffix for suffix, names in buffers.FORMATS_BY_SUFFIX.items() if wanted.format in names), None)
    if files[0].suffix.lower() in BUFFER_SUFFIXES:
        ending = ".png"
    if ending is None:
        raise RuyiError("a folder's name does not give a format", "Add one, as in --format bgr.", destination)
    return [(file, destination / unique_name(file.stem, ending, taken)) for file in files]


def _convert(source: Path, destination: Path, wanted: BufferLayout, fit: Resize, *, name_it: bool) -> dict[str, Any]:
    """What is `wanted` is of the destination if that is a buffer, and otherwise of the source."""
    size: _Size = (wanted.width, wanted.height) if wanted.width else None
    to_image = destination.suffix.lower() in IMAGE_SUFFIXES
    if source.suffix.lower() in IMAGE_SUFFIXES:
        if to_image:
            raise RuyiError("neither file is a raw buffer", "End this one with .bgr, .rgb, .y or .yuv.", destination)
        image = read_image(source)
    else:
        data, told = read_bytes(source), wanted if to_image else BufferLayout("", 0, 0)
        layout = buffers.find_layout(
            source, data, size=size if to_image else None, format=told.format or None, stride=told.stride
        )
        image = buffers.decode_picture(data, layout, source)
    if to_image:
        write_image(destination, image)
    else:
        own = image.shape[1], image.shape[0]
        if name_it:
            layout = replace(wanted, width=(size or own)[0], height=(size or own)[1])
            destination = buffers.named_for(destination, layout)
        else:
            layout = _layout_for(destination, wanted, size or buffers.size_in_name(destination.stem) or own)
        layout = replace(layout, full_range=layout.is_yuv and buffers.full_range_in_name(destination.stem))
        if layout.fault:
            raise RuyiError(layout.fault, "Choose another --size, --stride or --format.", destination)
        fitted = Placement.fit(own, (layout.width, layout.height), fit).apply(image)
        buffers.write_buffer_picture(destination, fitted, layout)
    described = {"format": layout.format, "width": layout.width, "height": layout.height, "stride": layout.pitch}
    return {"input": source, "output": destination, **described}


def _layout_for(path: Path, wanted: BufferLayout, size: tuple[int, int]) -> BufferLayout:
    usual = next(iter(buffers.FORMATS_BY_SUFFIX.get(path.suffix.lower(), ())), None)
    name = wanted.format or buffers.format_in_name(path) or usual
    if name is None:
        raise RuyiError("its name gives no format", "End it with .bgr, .rgb, .y, .yuv or .png, or add --format.", path)
    return BufferLayout(name, *size, wanted.stride or buffers.stride_in_name(path.stem))
