"""The frames of a video file."""

import threading
from collections import OrderedDict
from pathlib import Path
from typing import Any

from ruyi.engine.graph import Array
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase

VIDEO_SUFFIXES = frozenset({".avi", ".h264", ".h265", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"})

_FARTHEST_SKIP = 128
_NEARLY_ALL = 0.9
"""Some containers only estimate their frames, from the duration."""
_RECENT_BYTES = 2**27
_HINT = "Convert it to H.264 in an .mp4, or save its frames as images."
# How the containers above begin. FFmpeg goes by content, and would follow a playlist under such a name elsewhere.
_SIGNATURES = (b"RIFF", b"\x1aE\xdf\xa3", b"\0\0", b"0&\xb2u")


def _open(path: Path) -> Any:
    from ruyi.engine.support.opencv import cv2

    try:
        with path.open("rb") as stream:
            known = stream.read(4).startswith(_SIGNATURES) or _is_box(stream.read(4))
    except OSError as error:
        raise RuyiError(f"cannot be read ({error.strerror})", "Check the path and its permissions.", path) from None
    capture = cv2.VideoCapture(str(path.resolve())) if known else None
    if capture is None or not capture.isOpened():
        raise RuyiError("this is not a video that can be decoded", _HINT, path)
    return capture


def _is_box(kind: bytes) -> bool:
    return kind in {b"ftyp", b"moov", b"mdat", b"wide", b"free"}


def count_frames(path: Path, problems: list[Problem]) -> int:
    from ruyi.engine.support.opencv import cv2

    capture = _open(path)
    try:
        stated = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        # A header may promise frames that a cut-off file lacks, and a bare stream promises nothing.
        if 0 < stated <= path.stat().st_size and capture.set(cv2.CAP_PROP_POS_FRAMES, stated - 1) and capture.grab():
            return int(stated)
        capture.release()
        capture, count = _open(path), 0
        while capture.grab():
            count += 1
    finally:
        capture.release()
    if not count:
        raise RuyiError("this video has no frame that can be decoded", _HINT, path)
    if count < _NEARLY_ALL * stated:
        message = phrase("only {0} of its {1:.0f} frames can be decoded, so it may be cut off", count, stated)
        problems.append(Problem("warning", message, phrase("Copy or record it again."), path, cause="input-reading"))
    return count


class _Player:
    """Keeps one file open, and its recent frames: seeking is slow, and threads ask slightly out of order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file: tuple[Path, int] | None = None
        self._capture: Any = None
        self._next = 0
        self._recent: OrderedDict[int, Array] = OrderedDict()

    def read(self, path: Path, index: int) -> Array:
        with self._lock:
            file = path, path.stat().st_mtime_ns if path.exists() else 0
            if file != self._file:
                self._capture, self._file, self._next = _open(path), file, 0
                self._recent.clear()
            if index not in self._recent:
                self._decode_up_to(path, index)
            return self._recent[index].copy()

    def close(self) -> None:
        with self._lock:
            self._capture = self._file = None
            self._recent.clear()

    def _decode_up_to(self, path: Path, index: int) -> None:
        from ruyi.engine.support.opencv import cv2

        if not 0 <= index - self._next <= _FARTHEST_SKIP:
            seekable = path.suffix.lower() not in {".h264", ".h265"}
            if seekable and self._capture.set(cv2.CAP_PROP_POS_FRAMES, index):
                self._next = index
            elif index < self._next:
                self._capture, self._next = _open(path), 0
        while self._next <= index:
            found, frame = self._capture.read()
            if not found:
                self._file = None
                raise RuyiError(f"frame {index} cannot be decoded", _HINT, path)
            self._recent.pop(self._next, None)
            self._recent[self._next] = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
            self._next += 1
            while len(self._recent) > max(min(_RECENT_BYTES // frame.nbytes, _FARTHEST_SKIP), 1):
                self._recent.popitem(last=False)


_player = _Player()
close_video = _player.close
"""For the end of a job. Windows neither deletes nor replaces a file that is open."""


def read_frame(path: Path, index: int) -> Array:
    """Rows x columns x RGB, upright."""
    return _player.read(path, index)
