"""From a kernel and the types of its arguments to something that can be called."""

import ctypes
import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from voxfuse.jit import cache, host
from voxfuse.jit.declarations import Signature
from voxfuse.jit.identity import kernel_hash

_ENTRY = "voxfuse_entry"
_C_TYPES: dict[str, Any] = {"int64": ctypes.c_int64, "float64": ctypes.c_double}
_engines: list[Any] = []  # An engine owns its machine code.
_llvm_lock = threading.Lock()


def _machine_code(function: Callable[..., Any], signature: Signature) -> bytes:
    name = f"{function.__name__}.{kernel_hash(function, signature)}.kernel"
    code = cache.read(name)
    if code is None:
        from voxfuse.jit.compiler import compile_kernel

        code = compile_kernel(function, signature, _ENTRY)
        cache.write(name, code)
    return code


def _link(code: bytes, signature: Signature) -> Callable[..., float]:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host.target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    argument_types = [ctypes.py_object if argument.ndim else _C_TYPES[argument.dtype] for argument in signature]
    return ctypes.CFUNCTYPE(ctypes.c_double, *argument_types)(engine.get_function_address(_ENTRY))


@functools.cache
def _warn_once(cause: str) -> None:
    message = f"kernels cannot be stored, so every process compiles its own, which is slow ({cause})"
    warnings.warn(message, RuntimeWarning, stacklevel=1)


def load(function: Callable[..., Any], signature: Signature) -> Callable[..., float]:
    """The machine code of `function` for these argument types, compiled now if no cache has it."""
    with _llvm_lock:
        try:
            return _link(_machine_code(function, signature), signature)
        except Exception as error:  # It leans on details of numba and llvmlite, and a new release may change any.
            from voxfuse.jit.plain import plain_njit

            _warn_once(f"{type(error).__name__}: {error}".splitlines()[0])
            return plain_njit(function, signature)
