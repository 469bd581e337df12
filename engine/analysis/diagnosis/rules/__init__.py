"""The table of causes. A rule leaves alone what an earlier one has explained, so roots come before their symptoms."""

from collections.abc import Callable, Iterable

from ruyi.engine.analysis.diagnosis.case import Case
from ruyi.engine.analysis.diagnosis.finding import Finding
from ruyi.engine.analysis.diagnosis.rules import (
    arena_size,
    bias_overflow,
    bias_scale,
    calibration_range,
    channel_imbalance,
    channel_order,
    cpu_fallback,
    fp16_overflow,
    input_order,
    input_scale,
    interface,
    invalid_quantization,
    layout,
    low_bit_weights,
    not_dequantized,
    on_a_board,
    operator_mismatch,
    outliers,
    overwritten_dump,
    pixel_format,
    resize,
    rounding,
    sentinel_constant,
    shared_scale,
    stale_state,
    stride,
    target_kernel,
    unsupported_op,
    unused_range,
    zero_point,
)

RULES: dict[str, Callable[[Case], Iterable[Finding]]] = {
    rule.CAUSE: rule.find
    for rule in (
        input_order,
        sentinel_constant,
        bias_overflow,
        invalid_quantization,
        overwritten_dump,
        stale_state,
        fp16_overflow,
        stride,
        layout,
        pixel_format,
        channel_order,
        input_scale,
        zero_point,
        not_dequantized,
        resize,
        on_a_board,
        shared_scale,
        calibration_range,
        unused_range,
        outliers,
        bias_scale,
        channel_imbalance,
        low_bit_weights,
        operator_mismatch,
        interface,
        target_kernel,
        rounding,
        unsupported_op,
        cpu_fallback,
        arena_size,
    )
}
