import typing

import pytest

from ruyi.engine.mapper.target import load_target, target_names
from ruyi.engine.mapper.target_settings import TargetSettings


def undeclared(value, kind):
    if typing.is_typeddict(kind):
        kinds = typing.get_type_hints(kind)
        yield from value.keys() - kinds.keys()
        yield from kind.__required_keys__ - value.keys()
        for key in value.keys() & kinds.keys():
            yield from undeclared(value[key], kinds[key])
    elif typing.get_origin(kind) is dict:
        for entry in value.values():
            yield from undeclared(entry, typing.get_args(kind)[1])


@pytest.mark.parametrize("name", target_names())
def test_a_target_has_the_keys_that_its_type_declares(name):
    assert not list(undeclared(load_target(name).settings, TargetSettings))
