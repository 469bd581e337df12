"""Attention and rotary embeddings: ONNX's own, and those that onnxruntime's optimizer writes."""

import numpy as np

from ruyi.engine.graph import Array
from ruyi.engine.ops.builtin.onnx.table import onnx_op
from ruyi.engine.ops.context import require, require_shape

_HIDDEN = np.float32(-np.inf)


def _by_head(x: Array, heads: int) -> Array:
    """As batch x heads x tokens x depth."""
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)


def _joined(x: Array) -> Array:
    return x.swapaxes(1, 2).reshape(len(x), x.shape[2], x.shape[1] * x.shape[3])


def _after(past: Array | None, new: Array) -> Array:
    return new if past is None else np.concatenate([past, new], 2)


def _hiding(allowed: Array, hidden: float | np.float32 = _HIDDEN) -> Array:
    return np.where(allowed, np.float32(0), np.float32(hidden))


def _attend(
    query: Array, key: Array, value: Array, bias: Array, scale: float | None, softcap: float = 0.0, stage: int = 3
) -> tuple[Array, Array]:
    """The result, and the scores at one stage: as multiplied, capped, with the bias, or as probabilities."""
    require_shape((*query.shape[:3], key.shape[2]))
    key, value = (
        x if x.shape[1] == query.shape[1] else x.repeat(query.shape[1] // x.shape[1], 1) for x in (key, value)
    )
    raw = query * np.float32(query.shape[3] ** -0.5 if scale is None else scale) @ key.mT
    capped = softcap * np.tanh(raw / softcap) if softcap > 0 else raw
    biased = capped + bias
    largest = biased.max(-1, keepdims=True, initial=_HIDDEN)
    blind = largest == _HIDDEN  # A query that sees no key gives zeros.
    shares = np.exp(biased - np.where(blind, 0, largest))
    shares /= np.where(blind, 1, shares.sum(-1, keepdims=True))
    return shares @ value, (raw, capped, biased, shares)[stage]


@onnx_op("Attention")
def attention(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
    lengths: Array | None = None,
    *,
    is_causal: int = 0,
    kv_num_heads: int = 0,
    left_window_size: int = -1,
    q_num_heads: int = 0,
    qk_matmul_output_mode: int = 0,
    right_window_size: int = -1,
    scale: float | None = None,
    softcap: float = 0.0,
    softmax_precision: int = 1,
) -> tuple[Array, ...]:
    queries = _by_head(query, q_num_heads)
    keys, values = _after(past_key, _by_head(key, kv_num_heads)), _after(past_value, _by_head(value, kv_num_heads))
    count, places = queries.shape[2], np.arange(keys.shape[2])
    ends = np.array(places.size) if lengths is None else lengths.reshape(-1, 1, 1, 1)
    earlier = 0 if past_key is None else past_key.shape[2]
    ahead = places - np.arange(count)[:, None] - (earlier if lengths is None or earlier else ends - count)
    allowed = (places < ends) & ((ahead <= 0) | (not is_causal))
    allowed &= ((ahead >= -left_window_size) | (left_window_size < 0)) & (
        (ahead <= right_window_size) | (right_window_size < 0)
    )
    bias = _hiding(allowed)
    if mask is not None:
        missing = [*[(0, 0)] * (mask.ndim - 1), (0, places.size - mask.shape[-1])]
        given = _hiding(mask) if mask.dtype == bool else mask.astype(np.float32)
        bias = bias + np.pad(given, missing, constant_values=_HIDDEN)
    result, scores = _attend(queries, keys, values, bias, scale, softcap, qk_matmul_output_mode)
    return result if query.ndim == 4 else _joined(result), keys, values, scores


def _rotated(x: Array, cos: Array, sin: Array, interleaved: int) -> Array:
    """`cos` and `sin` are batch x tokens x half of the depth that turns."""
    half, cos, sin = cos.shape[-1], cos[:, None], sin[:, None]
    first = slice(0, 2 * half, 2) if interleaved else slice(half)
    second = slice(1, 2 * half, 2) if interleaved else slice(half, 2 * half)
    result = x.copy()
    result[..., first] = cos * x[..., first] - sin * x[..., second]
    result[..., second] = sin * x[..., first] + cos * x[..., second]
    return result


@onnx_op("RotaryEmbedding")
def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array | None = None,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Array:
    heads = _by_head(x, num_heads)
    half = (rotary_embedding_dim or heads.shape[3]) // 2
    cos, sin = ((table if positions is None else table[positions])[..., :half] for table in (cos, sin))
    result = _rotated(heads, cos, sin, interleaved)
    return result if x.ndim == 4 else _joined(result)


@onnx_op("com.microsoft.RotaryEmbedding")
def microsoft_rotary_embedding(
    x: Array,
    positions: Array,
    cos: Array,
    sin: Array,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Array:
    if positions.size == 1:  # The first token's.
        positions = positions.item() + np.arange(x.shape[-2])[None]
    heads = num_heads or x.shape[-1] // (2 * cos.shape[-1])
    return rotary_embedding(
        x, cos, sin, positions, interleaved=interleaved, num_heads=heads, rotary_embedding_dim=rotary_embedding_dim
    )


def _microsoft_bias(
    queries: Array, keys: Array, mask: Array | None, added: Array | None, causal: int, hidden: float
) -> Array:
    """A mask is each sentence's end, all ends and then all starts, or a flag for each key."""
    batch, count, places = len(queries), queries.shape[2], np.arange(keys.shape[2])
    bias = _hiding((places <= np.arange(places.size - count, places.size)[:, None]) | (not causal))
    if mask is not None and mask.ndim == 1:
        require(len(mask) in {batch, 2 * batch}, f"a mask of {len(mask)} lengths is not supported")
        mask = (places < mask[:batch, None]) & (places >= (mask[batch:, None] if len(mask) > batch else 0))
    if mask is not None:
        require(mask.ndim < 4, "a mask of four dimensions is not supported")
        bias = bias + _hiding(mask.reshape(batch, 1, -1, places.size) > 0, hidden)
    return bias if added is None else bias + added


@onnx_op("com.microsoft.MultiHeadAttention")
def multi_head_attention(
    query: Array,
    key: Array | None = None,
    value: Array | None = None,
    bias: Array | None = None,
    mask: Array | None = None,
    added: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
    *,
    num_heads: int,
    mask_filter_value: float = -10000.0,
    scale: float = 0.0,
    unidirectional: int = 0,
) -> tuple[Array, ...]:
    require(query.ndim == 3 and key is not None and value is not None, "packed inputs are not supported")
    assert key is not None and value is not None
    if bias is not None:
        for_query, for_key, for_value = np.split(bias, [query.shape[2], 2 * query.shape[2]])
        query = query + for_query
        # Keys and values that come by head have had their bias.
        key, value = (key, value) if key.ndim == 4 else (key + for_key, value + for_value)
    queries = _by_head(query, num_heads)
    keys, values = _after(past_key, _by_head(key, num_heads)), _after(past_value, _by_head(value, num_heads))
    hiding = _microsoft_bias(queries, keys, mask, added, unidirectional, mask_filter_value)
    return _joined(_attend(queries, keys, values, hiding, scale or None)[0]), keys, values


@onnx_op("com.microsoft.Attention")
def projected_attention(
    x: Array,
    weights: Array,
    bias: Array | None = None,
    mask: Array | None = None,
    past: Array | None = None,
    added: Array | None = None,
    *,
    num_heads: int,
    mask_filter_value: float = -10000.0,
    qkv_hidden_sizes: tuple[int, ...] = (),
    scale: float = 0.0,
    unidirectional: int = 0,
) -> tuple[Array, ...]:
    projected = x @ weights if bias is None else x @ weights + bias
    query, key, value = np.split(projected, np.cumsum(qkv_hidden_sizes[:2]) if qkv_hidden_sizes else 3, -1)
    past_key, past_value = (None, None) if past is None else past
    result, keys, values = multi_head_attention(
        *(query, key, value, None, mask, added, past_key, past_value),
        num_heads=num_heads,
        mask_filter_value=mask_filter_value,
        scale=scale,
        unidirectional=unidirectional,
    )
    return (result, np.stack([keys, values])) if keys.shape == values.shape else (result,)


@onnx_op("com.microsoft.QAttention")
def quantized_attention(
    x: Array,
    weights: Array,
    bias: Array,
    x_scale: Array,
    weight_scale: Array,
    mask: Array | None = None,
    x_zero: Array | None = None,
    weight_zero: Array | None = None,
    past: Array | None = None,
    *,
    num_heads: int,
    mask_filter_value: float = -10000.0,
    scale: float = 0.0,
    unidirectional: int = 0,
) -> tuple[Array, ...]:
    return projected_attention(
        np.subtract(x, 0 if x_zero is None else x_zero, dtype=np.float32) * x_scale,
        np.subtract(weights, 0 if weight_zero is None else weight_zero, dtype=np.float32) * weight_scale,
        *(bias, mask, past),
        num_heads=num_heads,
        mask_filter_value=mask_filter_value,
        scale=scale,
        unidirectional=unidirectional,
    )


@onnx_op("com.microsoft.GroupQueryAttention")
def group_query_attention(
    query: Array,
    key: Array | None,
    value: Array | None,
    past_key: Array | None,
    past_value: Array | None,
    lasts: Array,
    total: Array,
    cos: Array | None = None,
    sin: Array | None = None,
    *,
    num_heads: int,
    kv_num_heads: int,
    do_rotary: int = 0,
    local_window_size: int = -1,
    rotary_interleaved: int = 0,
    scale: float = 0.0,
    softcap: float = 0.0,
) -> tuple[Array, ...]:
    """`lasts` is each sentence's last place in the cache, which may be longer than all of them."""
    if key is None or value is None:
        packed = _by_head(query, num_heads + 2 * kv_num_heads)
        query, key, value = np.split(packed, [num_heads, num_heads + kv_num_heads], 1)
    query, key, value = _by_head(query, num_heads), _by_head(key, kv_num_heads), _by_head(value, kv_num_heads)
    count, lasts = query.shape[2], lasts.reshape(-1, 1)
    positions = np.arange(count) + (lasts + 1 - count) * (total.item() != count)
    if do_rotary and cos is not None and sin is not None:
        query, key = (_rotated(x, cos[positions], sin[positions], rotary_interleaved) for x in (query, key))

    def cached(past: Array | None, new: Array) -> Array:
        past = new[:, :, :0] if past is None else past
        require_shape((*new.shape[:2], total.item(), new.shape[3]))
        cache = np.pad(past, [(0, 0), (0, 0), (0, max(total.item() - past.shape[2], 0)), (0, 0)])
        cache[np.arange(len(new))[:, None], :, positions] = new.swapaxes(1, 2)
        return cache

    keys, values = cached(past_key, key), cached(past_value, value)
    behind = positions[:, None, :, None] - np.arange(keys.shape[2])
    allowed = (behind >= 0) & ((behind < local_window_size) | (local_window_size < 0))
    return _joined(_attend(query, keys, values, _hiding(allowed), scale or None, softcap)[0]), keys, values
