"""Sound files, cut into the frames that a model takes."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ruyi.engine.formats.inputs import speech_features as speech
from ruyi.engine.formats.inputs.arrays import Batch, Request
from ruyi.engine.formats.inputs.feed import Features, FeedOptions, Wiring, is_sample_rate, keeps_state
from ruyi.engine.formats.inputs.recordings import Cut
from ruyi.engine.formats.inputs.stimulus import Sound
from ruyi.engine.graph import Array, Model, Tensor
from ruyi.engine.graph.tensor import squeezed
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import read_bytes
from ruyi.engine.support.phrases import phrase

AUDIO_SUFFIXES = frozenset({".flac", ".mp3", ".ogg", ".wav"})

_SILERO = {576: (16000, 512), 288: (8000, 256)}
"""By frame length: its sample rate and its hop. The rest of a frame is the end of the one before."""
_MICRO_SCALE = 26 / 255
_LONGEST_SECONDS = 30
_TAIL = 0.1
"""Of a recording."""
_LOUDEST = 2**16
_LOWEST_RATE = 1000
_VALUES_A_BLOCK = 2**20
_SHORT_DATA = re.compile(r"data : \d+ \(should be")
"""In libsndfile's log."""


def _read_waveform(path: Path) -> tuple[Array, int, bool]:
    """Mono, from -1 to 1; its sample rate; and whether its header promises more."""
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(read_bytes(path))) as file, np.errstate(all="ignore"):
            # In blocks, since a header may claim any length.
            blocks, rate = [], file.samplerate
            while len(block := file.read(_VALUES_A_BLOCK // file.channels, "float32", always_2d=True)):
                blocks.append(block.mean(axis=1, dtype=np.float64).astype(np.float32))
            is_cut = bool(_SHORT_DATA.search(file.extra_info))
    except soundfile.SoundFileError:
        raise RuyiError("this is not a sound file that can be decoded", "Save it as a PCM WAV file.", path) from None
    if not blocks or not (np.abs(waveform := np.concatenate(blocks)) <= _LOUDEST).all():
        raise RuyiError("it holds no sound, or values that cannot be sound", "Save it again as a PCM WAV file.", path)
    return waveform, rate, is_cut


def takes_sound(models: Sequence[Model], features: str | None) -> bool:
    """As a waveform, or as features that Ruyi can compute."""
    is_flat = any(len(squeezed(tensor.source_shape)) <= 1 for tensor in models[0].inputs)
    return is_flat or not models[0].inputs or (features or _features_of(models)) != "waveform"


def read_audio(path: Path, models: Sequence[Model], request: Request) -> Batch:
    if len(models[0].inputs) != 1:
        names = ", ".join(tensor.name for tensor in models[0].inputs)
        hint = "Give the others a fixed value, or name the outputs that feed them."
        raise RuyiError(f"sound feeds one input, but {models[0].name} needs {names}", hint, path)
    tensor, feed = models[0].inputs[0], request.feed
    features = feed.features or _features_of(models)
    silero = _SILERO.get(tensor.size) if request.sequence and features == "waveform" else None
    waveform, own_rate, is_cut = _read_waveform(path)
    usual_rate = silero[0] if silero else own_rate
    rate = (feed.sample_rate or usual_rate) if features == "waveform" else speech.SPEECH_RATE
    if rate != own_rate:
        waveform = _resampled(waveform, own_rate, rate, path)
    sound = Sound(waveform, rate)
    if features == "waveform":
        batch = _waveform_frames(sound, tensor, feed.hop or (silero and silero[1]), request.sequence, path)
    elif features == "micro":
        batch = _micro_frames(sound, tensor, feed.hop, keeps_state(models[0]), path)
    else:
        batch = _whisper_frames(sound, tensor, feed.hop, path)
    assert batch.sound is not None
    heard = (len(batch) - 1) * batch.sound.hop + batch.sound.length - batch.sound.lead
    kinds = {
        "waveform": phrase("the waveform"),
        "micro": phrase("the features of TFLite Micro's audio frontend"),
        "whisper": phrase("Whisper's log-mel spectrogram"),
    }
    fields = kinds[features], rate, batch.sound.length, batch.sound.hop
    batch = batch.saying("note", phrase("the model gets {0} at {1} Hz, in frames of {2}, {3} apart", *fields), "", path)
    if is_cut:
        message = phrase("it is shorter than its header says, so it may be cut off")
        batch = batch.saying("warning", message, phrase("Copy or record it again."), path)
    if (spare := len(waveform) - heard) > _TAIL * len(waveform):
        message = phrase("its last {0:.1f} s fill no frame, and are left out", spare / rate)
        batch = batch.saying("warning", message, phrase("A shorter hop takes in more of it."), path)
    if rate != own_rate:
        return batch.saying("note", phrase("it is resampled from {0} to {1} Hz", own_rate, rate), "", path)
    if rate != speech.SPEECH_RATE and not (feed.sample_rate or silero):
        message = phrase("it has {0} samples a second, and the model does not say how many it expects", rate)
        return batch.saying("warning", message, phrase("Set the sample rate that it was trained with."), path)
    return batch


def frame_length(sound: Sound, wiring: Wiring, feed: FeedOptions) -> int:
    """For a model that leaves it open: Silero's, else the hop, else that of this recording."""
    if wiring.links and any(map(is_sample_rate, wiring.inputs)):
        return next((size for size, (rate, _) in _SILERO.items() if rate == feed.sample_rate), max(_SILERO))
    return feed.hop or min(len(sound.waveform), _LONGEST_SECONDS * sound.rate)


def _features_of(models: Sequence[Model]) -> Features:
    shape = squeezed(models[0].inputs[0].source_shape)
    if sorted(shape) in ([bands, speech.WHISPER_ROWS] for bands in speech.WHISPER_BANDS):
        return "whisper"
    steps = [tensor.quantization for model in models for tensor in model.inputs if tensor.quantization]
    micro_range = any(not each.per_channel and abs(each.scale / _MICRO_SCALE - 1) < 0.01 for each in steps)
    streams_rows = shape[-1:] == (speech.MICRO_CHANNELS,) and keeps_state(models[0])
    in_rows = models[0].inputs[0].size % speech.MICRO_CHANNELS == 0
    return "micro" if in_rows and (micro_range or streams_rows or shape in {(1960,), (49, 40)}) else "waveform"


def _resampled(waveform: Array, rate: int, wanted: int, path: Path) -> Array:
    if rate < _LOWEST_RATE:
        raise RuyiError(f"it has only {rate} samples a second", "Check that it is the right file.", path)
    count = max(round(len(waveform) * wanted / rate), 1)
    return np.asarray(np.fft.irfft(np.fft.rfft(waveform), count) * (count / len(waveform)), np.float32)


def _padded(sound: Sound, *, to_the_end: bool) -> Array:
    """With silence before and after, so that there is a frame; `to_the_end`, so that none of it is left out."""
    length, hop, total = sound.length, sound.hop, sound.lead + len(sound.waveform)
    spare = -(total - length) % hop if to_the_end and total > length else 0
    return np.pad(sound.waveform, (sound.lead, max(length - total, spare)))


def _waveform_frames(sound: Sound, tensor: Tensor, hop: int | None, sequence: bool, path: Path) -> Batch:
    if len(squeezed(tensor.source_shape)) > 1:
        hint = "Compute its features as in training, and save them as a .npy."
        raise RuyiError(f"the model takes {tensor.describe()}, which is not a waveform", hint, path)
    hop = hop or tensor.size
    # A stream's buffer starts out silent.
    sound = replace(sound, length=tensor.size, hop=hop, lead=max(tensor.size - hop, 0) if sequence else 0)
    values = _padded(sound, to_the_end=sequence)
    if tensor.dtype.kind in "iu" and tensor.quantization is None:
        values = values * 2.0 ** (8 * min(tensor.dtype.itemsize, 2) - 1)
    return Batch((Cut(tensor.size, 1, True, True).windows(values, hop),), sound=sound)


def _micro_frames(sound: Sound, tensor: Tensor, hop: int | None, streaming: bool, path: Path) -> Batch:
    rows, spare = divmod(tensor.size, speech.MICRO_CHANNELS)
    if spare:
        raise RuyiError(f"the model takes {tensor.describe()}, which is not rows of 40", "Choose other features.", path)
    # A streaming model sees each row once. microWakeWord's rows are 10 ms apart, or 20 where it takes one at a time.
    usual_step = 160 if streaming and rows > 1 else 320
    step = max(hop // rows, 1) if hop and streaming else usual_step
    rows_apart = max(hop // step, 1) if hop else rows
    sound = replace(sound, length=speech.MICRO_WINDOW + (rows - 1) * step, hop=rows_apart * step)
    features = speech.micro_features(_padded(sound, to_the_end=False), step)
    return Batch((Cut(rows, speech.MICRO_CHANNELS, True, True).windows(features, rows_apart),), sound=sound)


def _whisper_frames(sound: Sound, tensor: Tensor, hop: int | None, path: Path) -> Batch:
    shape, length = squeezed(tensor.source_shape), speech.WHISPER_ROWS * speech.WHISPER_STEP
    if len(shape) != 2 or max(shape) != speech.WHISPER_ROWS:
        raise RuyiError(f"the model takes {tensor.describe()}, which is not 3000 rows", "Choose other features.", path)
    sound = replace(sound, length=length, hop=hop or length)
    chunks = Cut(length, 1, True, True).windows(_padded(sound, to_the_end=True), sound.hop)
    frames = np.stack([speech.whisper_features(chunk[:, 0], min(shape)) for chunk in chunks])
    return Batch((frames if shape[0] < shape[1] else frames.transpose(0, 2, 1),), sound=sound)
