"""The processor that routines are compiled for."""

import os
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np


@dataclass(frozen=True)
class Processor:
    triple: str
    name: str
    features: str
    """As LLVM lists them, such as `+avx2,+fma,-avx512f`."""

    @cached_property
    def _present(self) -> frozenset[str]:
        return frozenset(feature[1:] for feature in self.features.split(",") if feature.startswith("+"))

    def has(self, *features: str) -> bool:
        return self._present.issuperset(features)

    @cached_property
    def avx512(self) -> bool:
        return self.has("avx512f", "avx512bw", "avx512vl")

    @cached_property
    def vnni(self) -> bool:
        return self.avx512 and self.has("avx512vnni")

    @cached_property
    def arm_dot(self) -> bool:
        return self.has("dotprod")

    @property
    def widest_bytes(self) -> int:
        """How many bytes a loop takes at a time. Only AVX-512 can load and store a part of so many quickly."""
        return 64 if self.avx512 else 16


@cache
def processor() -> Processor:
    """This one, unless `RUYI_CPU_FEATURES` lists the features of a lesser one."""
    from llvmlite import binding

    triple = binding.get_process_triple()
    if (listed := os.environ.get("RUYI_CPU_FEATURES")) is not None:
        return Processor(triple, "generic", listed)
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    if triple.startswith(("arm64", "aarch64")):
        # LLVM does not list ARM's dot products. NumPy asks the system.
        extensions = np.show_config(mode="dicts")["SIMD Extensions"]
        present = "ASIMDDP" in (*extensions["baseline"], *extensions.get("found", ()))
        features = f"{features},{'+' if present else '-'}dotprod".lstrip(",")
    return Processor(triple, binding.get_host_cpu_name(), features)
