from ruyi.engine.graph import traits
from ruyi.engine.support.shipped import resource_table


def test_the_tflite_target_requires_the_scales_that_the_table_gives():
    ops = resource_table("targets", "tflite-int8")["ops"]
    for op, fixed in traits.FIXED_RANGE.items():
        assert ops[op]["fixed"]["int8"] == [fixed.scale, fixed.zero_point]
