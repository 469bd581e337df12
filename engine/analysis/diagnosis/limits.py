"""The numbers that diagnosis goes by, each with its reason.

A rule's numbers only choose what is worth an experiment. The experiment then sets the severity. Those for
a board and for a sent input are in `analysis/board/limits.py`.
"""

# What an experiment must show. A share is of the task's loss.

REAL_GAIN = 0.15
"""Any change of a quantizer draws the rounding noise anew, which moves the loss on a few samples by about a tenth."""
CLEANER_DB = 2.0
"""A few boxes that flicker can hide a gain in the task's loss. The whole result's noise is steadier."""
PROMOTING_GAIN = 0.3
"""A fault whose signs are mild must recover this much to be more than a note."""
MOST_OF_THE_LOSS = 0.5
"""A finding that recovers this much of a broken result is an error; of its own layers' loss, it explains them."""
NEARLY_ALL_OF_THE_LOSS = 0.9
"""A fault of the interface that recovers this much leaves nothing to look for in the layers."""
BACKFIRING = -0.25
"""Undoing it makes the result this much worse where another layer was making up for it."""
UNACCOUNTED = 0.3
"""Loss that the findings leave, from which it is reported as unexplained."""
WORTH_SPLITTING = 0.1
"""A part of the network that causes less is not searched further."""
HARMFUL_DB = 20.0
"""Where the samples give no verdict: an error of a tenth of the result or of its logits."""
RUINOUS_DB = 12.0
"""Likewise, an error of a quarter."""
FEWEST_TO_JUDGE_RANGES = 8
"""A range that is fitted to fewer samples always helps on them, and says little about others."""
SEARCHED_BY = 0.6
CONFIRMED_BY = 0.75
LOCATED_BY = 0.85
"""The shares of the time budget by which rules must have ended, findings been tried, and the rest been located."""
FOR_ONE_RULE = 0.3
"""The share that a rule may plan for trials of its own."""

# Ranges.

NARROWEST_RANGE = 1e-8
WIDEST_RANGE = 1e8
"""No data leads to a range outside these. Converters give a dead tensor one of about 1e-6."""
SHIFTED_SHARE = 0.3
SAME_WIDTH = 1.15
"""A range is shifted, not narrow, if this share lies idle at one end and the values are hardly wider than it."""
FEW_VALUES = 48
"""One sample of a smaller tensor, such as the logits, need not come near its range."""
FEWEST_TO_FILL_A_RANGE = 24
"""So many samples of it should."""
NOTABLE_CLIPPING_DB = 22.0
CLIPPED_RESULT = 1.25
"""How far the largest result passes its range where that is worth a trial."""
RUINOUS_CLIPPING_DB = 8.0
"""Sound converters' models reach 9 dB at one layer on an unusual picture, and 29 dB at their median layer."""
RUINOUS_FOR_FEW_VALUES_DB = 4.0
RUINOUS_OVERSHOOT = 2.9
"""Values that pass the range this many times over, and leave less than `OVERSHOT_DB`, are no tail."""
OVERSHOT_DB = 15.0
CLIPPED_INPUT_SHARE = 0.05
"""A picture has no long tail, so an input that clips more had another preprocessing."""
TRIMMED_SHARE = 0.002
"""The median layer clips this much where a percentile has cut the tails of every tensor."""
WIDESPREAD_SHARE = 0.01
"""And this much where the percentile was far too low."""
TRIMMED_FILL = 1.4
"""How far a percentile lets even the input overshoot."""
TAIL_SHARE = 0.15
TAIL_FILL = 3.5
"""One tensor that clips less than `TAIL_SHARE`, and overshoots by less than this, has only lost its tail."""
WASTEFUL_FILL = 1 / 7
"""Nearly three bits go unused. Sound layers fill a quarter of their range even on a dull picture."""
WASTEFUL_FOR_FEW_VALUES = WASTEFUL_FILL / 16
MANY_LAYERS = 1 / 4
"""Where more ranges are wrong, the calibration as a whole was, and the earliest layer tells most."""
SLACK_FILL = 1 / 4
"""Beside wrong ranges, one that is filled less is set again too."""
RUINOUS_ROUNDING_DB = 21.0
"""About eleven levels."""
RUINOUS_INPUT_FILL = 1 / 12
FEWEST_WIDE_LEVELS = 64
"""A 16-bit tensor has bits to waste, unless it uses fewer levels than this."""
EXACT_FILL = 0.01
"""Where the median range is within this of the values' own, these samples are the calibration set."""
HEADROOM = 1.1
"""For samples that go a little further than those seen."""
DULLEST_PICTURE = 96
"""With less contrast than this, no model fills its ranges."""
IDLE_SHARE = 0.1
"""Of a range: after a ReLU, none of it should be negative."""
DISCARDED_SHARE = 1 / 3
"""Of a range, where it costs over half a bit."""
SENTINEL = 100.0
"""Masks and pad values are at least this large, and `SENTINEL_RATIO` times the real values."""
SENTINEL_RATIO = 8.0
MASK_MARGIN = 8.0
"""A score this far below the others gets less than a step of an 8-bit softmax."""
SENTINEL_STEP = 1.0
"""A softmax cannot tell scores apart with a step this coarse: it is a factor of e."""

# One scale for values of different sizes.

STRETCH = 8
"""The peak over the magnitude that 99% of the values stay under. Sound layers have 2 to 6."""
STRETCHED_LEVELS = 24
"""Outliers matter where that magnitude is under this many steps."""
FEWEST_FOR_A_PERCENTILE = 100
IMBALANCE = 10
"""The largest channel over the median one."""
FEWEST_PER_CHANNEL = 4
"""With fewer values, as in logits, a channel's peak is chance."""
VARYING_STEPS = 4
DWARFED = 40
"""A quantity is coarse if its deviation is under so many steps, and the whole tensor spans this many deviations."""
LARGE_THROUGHOUT = 0.2
"""A channel with this share of large values is large by nature, and has no outliers."""
DEAD_CHANNEL = 1e-9
"""Of the largest weight. Training has left such a channel unused, and no converter gives it a scale of its own."""
STARVED_LEVELS = 12
STARVED_DB = 26.0
"""A channel's weights, when they reach about ten levels."""
COARSE_INPUT_DB = 28.0
"""Of a dynamically quantized layer's output. Rounding an input without outliers leaves over 30 dB."""
SOUND_WEIGHTS_DB = 31.0
"""What rounding to int8 leaves of a layer's output, even with one scale for all channels."""
RUINED_WEIGHTS_DB = 20.0
"""The least that per-tensor weights leave of a sound layer."""
MANY_CHANNELS = 1 / 4
"""A layer's own SQNR is that of its large channels, so one with this share of starved ones is tried anyway."""
RUINOUS_SHARED_LEVELS = 4
FEWEST_SHARED_LEVELS = 16
NOTABLE_SHARED_LEVELS = 64
"""An input of a concatenation with fewer levels is a note; with fewer than `FEWEST_SHARED_LEVELS`, a fault."""
LOPSIDED = 4
"""The joined range over that input's."""

# Weights and biases.

PLAIN_ROUNDING = 3
"""The error power of stored weights, over that of plain rounding, from which they count as changed."""
ROUNDING_ALLOWANCE = 25
"""Error-compensating rounding leaves a few times the error power of plain rounding."""
RESTORED_DB = 25.0
"""An explanation is believed if it brings weights or values this close: int8 rounding leaves about 30 dB."""
SMALLEST_WEIGHT_SCALE = 1e-20
SMALLEST_INPUT_SCALE = 1e-10
"""Below these the scale itself is the fault, and the bias only follows from it."""
SAME_BIAS_SCALE = 0.01
"""A bias whose scale is off by less moves the output by under a hundredth of itself."""
HARMLESS_BIAS_STEPS = 2
HARMLESS_WEIGHT_STEPS = 64
"""An overflowed channel is worth a trial if its bias, or at worst its weights, move the output by more steps."""
WITH_WEIGHTS_DB = 15.0
WITHOUT_WEIGHTS_DB = 30.0
"""Per-tensor weights bring a sound layer down to 20 dB. Below these, a quantized layer computes otherwise."""
IN_FLOAT_DB = 50.0
"""The same in a float model, where float16 weights leave over 60 dB."""
CURED_DB = 6.0
"""A change that is the cure takes away three quarters of the error at least."""
CORRECTED_BIAS_DB = 20.0
"""Bias correction moves a bias, and its layer's output, by less."""
SAME_GAIN = 0.02
"""Channels whose gains are within this of 1 were folded alike."""
UNTOUCHED_GAIN = 0.1
"""An epsilon hardly changes the channels of large variance."""
UNRELATED_DB = 3.0
"""Weights that match less have nothing to do with each other."""
RUINED_DB = 2.0
"""A result that is left with less was not retrained, but destroyed."""
WORKING_DB = 15.0
"""A model with other weights that still reaches this was retrained or equalized."""
