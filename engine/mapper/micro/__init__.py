"""Getting a model onto TFLite Micro: what would stop it, the code that registers its ops, and its memory plan."""

from ruyi.engine.mapper.micro.checks import check_micro
from ruyi.engine.mapper.micro.firmware import resolver_code, with_offline_plan

__all__ = ["check_micro", "resolver_code", "with_offline_plan"]
