"""Fourier transforms and their windows. A complex value is a last axis of two."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.builtin.onnx.table import onnx_op
from ruyi.engine.ops.context import require, require_shape
from ruyi.engine.ops.operands import checked_axis


def _complex(x: Array) -> Array:
    return x[..., 0].astype(np.float64) + (1j * x[..., 1] if x.shape[-1] == 2 else 0)


def _pairs(x: Array) -> Array:
    return np.stack([x.real, x.imag], -1)


@onnx_op("DFT")
def fourier(
    x: Array,
    length: Array | None = None,
    along: Array | None = None,
    *,
    opset: int,
    axis: int = 1,
    inverse: int = 0,
    onesided: int = 0,
) -> Array:
    if opset >= 20:
        axis = -2 if along is None else along.item()
    axis, count = checked_axis(axis, x.ndim), None if length is None else length.item()
    require_shape([*x.shape[:axis], count or 0, *x.shape[axis + 1 :]])
    if inverse and onesided:
        return np.fft.irfft(_complex(x), count, axis)[..., None]
    spectrum = (np.fft.ifft if inverse else np.fft.fft)(_complex(x), count, axis)
    return _pairs(spectrum.take(range(spectrum.shape[axis] // 2 + 1), axis) if onesided else spectrum)


@onnx_op("STFT")
def short_time_fourier(
    signal: Array, hop: Array, window: Array | None = None, length: Array | None = None, *, onesided: int = 1
) -> Array:
    require(window is not None or length is not None, "it needs a window or a frame length")
    size = np.asarray(window).size if length is None else length.item()
    values = signal if signal.ndim == 2 else _complex(signal)
    frames = np.lib.stride_tricks.sliding_window_view(values, size, 1)[:, :: hop.item()]
    require_shape(frames.shape)
    spectra = np.fft.fft(frames if window is None else frames * window)
    return _pairs(spectra[..., : size // 2 + 1] if onesided else spectra)


def _cosine_window(size: Array, periodic: int, *terms: float) -> Array:
    require_shape([size.item()])
    angles = 2 * np.pi * np.arange(size.item()) / (size.item() - 1 + periodic)
    return np.asarray(sum(term * np.cos(number * angles) for number, term in enumerate(terms)), np.float32)


@onnx_op("BlackmanWindow")
def blackman(size: Array, *, output_datatype: int = 1, periodic: int = 1) -> Array:
    return _cosine_window(size, periodic, 0.42, -0.5, 0.08)


@onnx_op("HannWindow")
def hann(size: Array, *, output_datatype: int = 1, periodic: int = 1) -> Array:
    return _cosine_window(size, periodic, 0.5, -0.5)


@onnx_op("HammingWindow")
def hamming(
    size: Array, *, opset: int, alpha: float = 0.54, beta: float = 0.46, output_datatype: int = 1, periodic: int = 1
) -> Array:
    return _cosine_window(size, periodic, *((alpha, -beta) if opset >= 29 else (25 / 46, -21 / 46)))
