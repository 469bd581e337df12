"""The numbers by which a board's values and an application's input are judged, each with its reason."""

# A layer against its simulation.

FP16_LIMIT = 65504.0
FP16_LAST_STEPS = 64
"""Two steps of float16 at its limit, where hardware that saturates ends up."""
LEVELS = 256
"""Of an 8-bit tensor."""
FLOAT_DB = 45.0
"""A layer computed in float16 stays above this."""
LOSSY_DB = 15.0
"""The least that a sound quantized layer keeps of its float counterpart, or rounding of a stretch of layers."""
HOPELESS_DB = 6.0
"""An error of half the signal, which no rounding makes."""
BELOW_THE_OTHERS_DB = 14.0
"""Against a float model, a quantized board's layer is wrong when its error is five times the median layer's."""
DRIFT_MARGIN_DB = 5.0
"""How much further than another sound runtime a board may drift through layers that were not dumped."""
ROUNDING_STEPS = 3
"""Runtimes differ by one step in a convolution, and by up to this in a resize or a softmax."""
NOISE_STEPS = 1.5
"""The root mean square error, in the board's own steps, that rounding its weights and values leaves."""
BIASED_SHARE = 0.2
"""Rules that round to the nearest differ on a few percent at most. One that truncates differs on half."""
FEWEST_FOR_A_SHARE = 100
FEW_VALUES = 16
"""A smaller tensor shows neither its step nor a pattern."""
NOTICEABLE = 0.01
"""Of a value: float16 and another order of summing stay far below this."""
GRAVE_DB = 20.0
"""A layer that is wrong by a tenth of its output is an error, and otherwise a warning."""
CLIPPED_DB = 22.0
"""A tool's range that leaves a layer less is worth an experiment."""

# When an explanation is believed.

RESTORED_DB = 25.0
"""It must bring the values this close: int8 rounding leaves about 30 dB."""
BETTER_DB = 12.0
"""And it must divide the error by four."""
SWAPPED_WEIGHTS_DB = 20.0
"""Weights with reversed channels, which per-tensor rounding may leave no closer."""
FEWEST_LEVELS = 5
"""An output with fewer distinct values matches some explanation by chance."""
SMALLEST_SHIFT = 4
"""Bits. A smaller power of two inside a network is as likely a kernel's wrong multiplier."""
ALIKE = 0.1
"""A quick test that spares a search: a spread or a first row that is within a tenth."""
SHUFFLED_DB, SHUFFLED_GAIN_DB = 40.0, 20.0
"""Two tensors hold the same values if sorting makes them agree this well, and this much better."""

# How a board was run.

MARK_BYTES, MARK_VARIETY = 32, 6
"""A run of this many bytes, with this many different ones, turns up in another tensor only by being copied there."""
FEWEST_OVERWRITTEN = 2
"""Without such a run, one spoilt file is as likely a fault of its own."""
FADING = 2.0
"""An old state's error is this many times larger in the first quarter of the steps than in the last."""
FEWEST_STEPS = 4

# Where a wrong layer's error lies.

CONFINED = 0.95
"""The share of the error that a pattern must hold."""
MOST_OF_A_TENSOR = 0.6
"""A pattern that covers more of the tensor says nothing."""
WIDEST_BORDER = 3
"""The padding of a 7x7 window."""
PILED_UP = 0.01
"""The share of values on the highest or lowest one, from which a tensor counts as saturated."""
PAIR_SAFE_WEIGHT = 64
"""Two products of an 8-bit value and a weight up to this fit 16 bits."""
PROFILE_LEAVES = 1 / 4
"""Another profile is the board's if it leaves less than this share of the differing values."""

# An input against its sample. A misfit is the share of the variance that a straight line does not explain.

SAME_DB = 36.0
"""Two JPEG decoders, or two ways to round, agree at least this well."""
HARMLESS_DB = 28.0
"""Two good resizers agree this well on most pictures."""
RESCALED_DB = 30.0
"""A gain or an offset that costs less is within what another resizer does."""
ABOVE_THE_MISFIT_DB = 3.0
"""And it must cost twice what the line leaves unexplained, since noise alone flattens a fitted line."""
NOISE_FLOOR = 1e-4
"""The misfit of rounding to 8 bits."""
PRICE_OF_A_FAULT = 2.0
"""A further fault is believed only if it divides the misfit by this."""
WORST_EXPLANATION = 0.35
"""Another resizer leaves up to this beside the fault, on a picture with fine detail."""
FEWEST_TO_FIT = 8
FEWEST_UNCLAMPED = 0.02
"""With a smaller share of values inside the range, the line is fitted to the clamped ones too."""
SAME_INTEGERS = 0.9
"""The share of stored values that a wrong scale must reproduce. Another resizer moves a few across a step."""
COARSE_SCALE = 0.5
"""With a larger scale, casting real values is nearly the same as quantizing them."""
SAME_GAIN = 0.02
"""How near a fitted gain comes to the true one."""
SAME_PIXEL = 4.0
"""Likewise an offset, in pixel levels."""
NEAR_PIXEL, NEAR_SHARE = 32, 0.8
"""Another resizer leaves this share of the pixels within this many levels."""
GREY = 0.9999
"""The correlation of red and blue from which a picture has no colour."""
SMOOTHED_GAIN_DB = 6.0
"""Two resizers' pictures agree this much better once both are blurred."""
AT_EDGES = 0.25
"""And their difference correlates this well with the picture's detail, which added noise does not."""
LARGEST_SHIFT = 1 / 4
"""Of a side."""
SMALLEST_MOVE = 0.4
"""Pixels. Resizers that disagree on where a pixel's centre is differ by up to a half."""
