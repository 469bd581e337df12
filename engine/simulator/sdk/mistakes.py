"""Mistakes that show in a blob's bytes alone. The board would compute on and say nothing."""

import numpy as np

from ruyi.engine.simulator.blobs import PICTURE_TYPES, Blob

_FLOAT_BITS = np.array([1e-9, 1e6], np.float32).view(np.int32)
"""As 20.12, floats of these sizes would all be beyond 200,000."""


def content_mistake(blob: Blob) -> str:
    """The rest of a sentence that starts with the blob's name; empty if there is none."""
    rows, row_bytes = blob.bytes.reshape(-1, blob.stride), blob.rows[0].nbytes
    after_packed = blob.bytes[len(rows) * row_bytes :]
    # Padding may hold anything. But packed rows fill it, and leave the blob's end untouched.
    if len(after_packed) >= 2 * row_bytes and not after_packed.any():
        used = rows[: len(rows) * row_bytes // blob.stride]
        if np.mean(used[:, row_bytes:] != 0) > np.mean(used[:, :row_bytes] != 0) / 4:
            return (
                f"seems to have its rows {row_bytes} bytes apart, but its stride is {blob.stride}. "
                "Copy it row by row, each to a multiple of the stride."
            )
    sizes = blob.rows[blob.rows != 0].astype(np.int64) & 0x7FFFFFFF
    if blob.type not in PICTURE_TYPES and np.sum((sizes > _FLOAT_BITS[0]) & (sizes < _FLOAT_BITS[1])) > 0.9 * len(
        sizes
    ):
        return "seems to hold floats, but the engine reads 20.12. Store each value times 4096, as an HI_S32."
    return ""
