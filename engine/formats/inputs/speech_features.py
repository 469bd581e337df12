"""The spectrograms that speech models take in place of a waveform. Both are for 16 kHz, and a waveform of -1 to 1."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ruyi.engine.graph import Array

SPEECH_RATE = 16000
MICRO_CHANNELS = 40
MICRO_WINDOW = 480
WHISPER_BANDS = (80, 128)
WHISPER_ROWS = 3000
WHISPER_STEP = 160

_MICRO_FFT = 512
_ROWS_AT_ONCE = 4096


def micro_features(waveform: Array, step: int) -> Array:
    """Rows of 40, from 0 to about 26, as TFLite Micro's audio frontend gives micro_speech and microWakeWord.

    It follows the frontend's integer steps, but for the FFT, which is in floating point.
    """
    windows = sliding_window_view(waveform, MICRO_WINDOW)[::step]
    taper = 32768 * (0.5 - 0.5 * np.cos(2 * np.pi * (np.arange(MICRO_WINDOW) + 0.5) / MICRO_WINDOW))
    edges = np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), MICRO_CHANNELS + 2)
    weights = _triangles(np.log1p(np.fft.rfftfreq(_MICRO_FFT, 1 / SPEECH_RATE) / 700), edges)
    blocks = (windows[start : start + _ROWS_AT_ONCE] for start in range(0, len(windows), _ROWS_AT_ONCE))
    energies = [
        np.abs(np.fft.rfft(np.floor(block * taper), _MICRO_FFT) / _MICRO_FFT) ** 2 @ weights for block in blocks
    ]
    signal = np.floor(64 * np.sqrt(np.concatenate(energies)))
    noise, smoothing = np.empty_like(signal), np.resize([409, 983], MICRO_CHANNELS) / 2**14
    estimate = np.zeros(MICRO_CHANNELS)
    for row, levels in enumerate(signal):
        noise[row] = estimate = np.floor(1024 * levels * smoothing + estimate * (1 - smoothing))
    cleaned = np.floor(np.maximum(signal - noise / 1024, signal * 819 / 2**14))
    # Per-channel amplitude normalization, then its knee, then a logarithm.
    ratio = np.floor(cleaned * np.round(2**21 * (noise / 128 + 80) ** -0.95) / 64)
    shrunk = 8 * np.floor(np.where(ratio < 2**13, ratio**2 / 2**20, ratio / 64 - 64))
    return np.asarray(np.round(64 * np.log(np.maximum(shrunk, 1))) / 25.6, np.float32)


def whisper_features(waveform: Array, channels: int) -> Array:
    """Channels x 3000, the log-mel spectrogram of up to 30 seconds."""
    size = 400
    whole = np.pad(waveform, (0, WHISPER_ROWS * WHISPER_STEP - len(waveform)))
    windows = sliding_window_view(np.pad(whole, size // 2, "reflect"), size)[::WHISPER_STEP][:WHISPER_ROWS]
    power = np.abs(np.fft.rfft(windows * np.hanning(size + 1)[:-1])) ** 2
    # Slaney's scale is linear up to 1 kHz, where it reaches 15, and logarithmic above.
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SPEECH_RATE / 2000) / growth, channels + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(growth * (mels - 15)))
    weights = _triangles(np.fft.rfftfreq(size, 1 / SPEECH_RATE), edges) * 2 / (edges[2:] - edges[:-2])
    levels = np.log10(np.maximum(power @ weights, 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - 8).T + 4) / 4, np.float32)


def _triangles(bins: Array, edges: Array) -> Array:
    """Bins x channels: each channel rises from one edge to the next, and falls to the third."""
    rising = (bins[:, None] - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - bins[:, None]) / (edges[2:] - edges[1:-1])
    return np.asarray(np.clip(np.minimum(rising, falling), 0, None))
