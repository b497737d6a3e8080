"""Compiled kernels on disk.

A file is named by a hash of the source, the signature and the CPU, appears by rename, and carries a
checksum. So concurrent first runs, mixed CPUs and edited sources cannot load the wrong code, and a cache
that cannot be written costs only the time to compile.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from voxfuse.jit import Argument

ENTRY = "voxfuse_entry"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_C_TYPES: dict[str, Any] = {"int64": ctypes.c_int64, "float64": ctypes.c_double}
_engines: list[Any] = []  # An engine owns its machine code.
_llvm_lock = threading.Lock()


@functools.cache
def host_cpu() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def host_machine() -> Any:
    cpu, features = host_cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=cpu, features=features, opt=3, jit=True)


def _folders() -> list[Path]:
    if chosen := os.environ.get("VOXFUSE_CACHE"):
        return [Path(chosen)]
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [Path(__file__).with_name("__pycache__"), Path(user_cache, "voxfuse")]


@functools.cache
def _toolchain() -> bytes:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return repr((host_cpu(), llvmlite.__version__)).encode() + b"".join(source.read_bytes() for source in sources)


def _file_name(function: Callable[..., Any], signature: tuple[Argument, ...]) -> str:
    identity = repr(signature).encode() + Path(function.__code__.co_filename).read_bytes() + _toolchain()
    return f"{function.__name__}.{hashlib.sha256(identity).hexdigest()[:24]}.kernel"


def _read(name: str) -> bytes | None:
    for folder in _folders():
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            code = stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(code).digest() == stored[:_CHECKSUM_BYTES]:
                return code
    return None


def _write(name: str, code: bytes) -> None:
    for folder in _folders():
        partial = folder / f".{os.urandom(8).hex()}.tmp"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(folder / name)
            return
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()


def load(function: Callable[..., Any], signature: tuple[Argument, ...]) -> Callable[..., float]:
    """The machine code of `function` for these argument types, compiled now if no cache has it."""
    with _llvm_lock:
        name = _file_name(function, signature)
        code = _read(name)
        if code is None:
            from voxfuse.jit.compiler import compile_kernel

            code = compile_kernel(function, signature, host_machine(), ENTRY)
            _write(name, code)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), host_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        _engines.append(engine)
        argument_types = [ctypes.py_object if argument.ndim else _C_TYPES[argument.dtype] for argument in signature]
        return ctypes.CFUNCTYPE(ctypes.c_double, *argument_types)(engine.get_function_address(ENTRY))
