"""Turning a routine's instructions into machine code, which is kept on disk for the next start."""

import hashlib
import logging
import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import platformdirs
from llvmlite import ir

from ruyi.engine.kernels.native.lanes import BUILDER, I64
from ruyi.engine.kernels.native.processor import Processor, processor
from ruyi.engine.support.errors import RuyiError
from ruyi.engine.support.files import write_bytes
from ruyi.engine.support.shipped import source_digest

ENTRY = ir.FunctionType(ir.VoidType(), [I64.as_pointer(), I64.as_pointer()])
"""Every routine takes the words of its arguments, and a table of its operands' addresses."""

_LOCK = threading.RLock()
_CHECKSUM_BYTES = 32
_log = logging.getLogger(__name__)


def machine_code(variant: str, emit: Callable[[Any, Any], None]) -> int:
    """The address of the function that `emit` writes. `variant` tells it from all else that these sources can emit."""
    from llvmlite import binding

    name = f"{variant.partition('(')[0]}_{_digest(variant.encode())}"
    with _LOCK:
        engine = _engine()
        if not engine.get_function_address(name):
            engine.add_object_file(binding.ObjectFileRef.from_data(_object_file(name, emit)))
            engine.finalize_object()
        return int(engine.get_function_address(name))


@cache
def cache_folder() -> Path:
    """Installs whose kernels have the same sources share it, on one kind of processor."""
    identity = ascii((llvmlite.__version__, processor(), source_digest(Path(__file__).parents[1]))).encode()
    parent = os.environ.get("RUYI_KERNEL_CACHE") or platformdirs.user_cache_path("ruyi", appauthor=False) / "kernels"
    return Path(parent) / _digest(identity)


def compile_object(name: str, emit: Callable[[Any, Any], None]) -> bytes:
    from llvmlite import binding

    module = ir.Module(name)
    module.triple = processor().triple
    function = ir.Function(module, ENTRY, name)
    function.attributes.add("nounwind")
    entry, builder = ir.IRBuilder(function.append_basic_block()), ir.IRBuilder(function.append_basic_block())
    entry.branch(builder.block)
    token = BUILDER.set(builder)
    try:
        emit(*function.args)
    finally:
        BUILDER.reset(token)
    builder.ret_void()
    target, parsed = _target(processor()), binding.parse_assembly(str(module))
    parsed.data_layout = str(target.target_data)
    parsed.verify()
    # Routines are written as they should run, so LLVM only has to move their variables into registers.
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(parsed, binding.create_pass_builder(target, binding.create_pipeline_tuning_options()))
    return bytes(target.emit_object(parsed))


def _object_file(name: str, emit: Callable[[Any, Any], None]) -> bytes:
    """A damaged file or a full disk costs a compilation, not the run."""
    path = cache_folder() / f"{name}.bin"
    try:
        stored = path.read_bytes()
    except OSError:
        stored = b""
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if hashlib.sha256(code).digest() != checksum:
        code = compile_object(name, emit)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, hashlib.sha256(code).digest() + code)
        except (OSError, RuyiError) as error:
            _log.info("%s will be compiled at the next start too: %s", name, error)
    return code


def _target(chosen: Processor) -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(chosen.triple)
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(chosen.name, chosen.features, 2, relocation, "jitdefault", jit=True)


@cache
def _engine() -> Any:
    from llvmlite import binding

    return binding.create_mcjit_compiler(binding.parse_assembly(""), _target(processor()))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
