"""The user's code for custom layers travels in the float model, so every stage that runs the model finds it."""

from ruyi.engine.graph import Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.ops.resolver import MutableOpResolver

SETTINGS = "nnie_settings"
"""The entry of a model's extras that holds the resolver, for any target, beside what a `.cfg` says."""


def resolver_of(model: Model) -> MutableOpResolver | None:
    return getattr(model.extras.get(SETTINGS), "resolver", None)


def interpreter_for(model: Model) -> Interpreter:
    return Interpreter(model, resolver=resolver_of(model))
