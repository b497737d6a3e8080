"""A hash of everything that decides a kernel's machine code. Loading code that was made otherwise can crash."""

import functools
import hashlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numpy as np

from voxfuse.jit import host
from voxfuse.jit.declarations import HELPERS, Signature


def _numba_version() -> bytes:
    """The text of the file that states it: importing numba, or even importlib.metadata, takes too long."""
    spec = importlib.util.find_spec("numba")
    return Path(str(spec and spec.origin)).with_name("_version.py").read_bytes()


@functools.cache
def _toolchain() -> bytes:
    python = sys.version, importlib.machinery.EXTENSION_SUFFIXES[0], object.__basicsize__
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    versions = repr((python, np.__version__, llvmlite.__version__, settings, host.cpu())).encode()
    sources = b"".join(source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(versions + _numba_version() + sources).digest()


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """What numba takes from a value that a kernel mentions. `names` are the attributes that it may look up."""
    if isinstance(value, FunctionType) and value in HELPERS:
        yield from _function_ingredients(value, seen)
    elif isinstance(value, ModuleType | type):
        yield value.__name__
        if (value, names) not in seen:
            seen.add((value, names))
            for name in names:
                if name in vars(value):
                    yield from _ingredients(vars(value)[name], names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _ingredients(item, names, seen)
    elif hasattr(value, "__name__"):  # A function's repr would hold its address.
        yield getattr(value, "__module__", None), value.__name__
    else:
        yield value


def _function_ingredients(function: Callable[..., Any], seen: set[Any]) -> Iterator[Any]:
    """A function's bytecode, and every constant and helper that it reaches, in whichever file they are defined."""
    yield function.__module__, function.__qualname__
    if function in seen:
        return
    seen.add(function)
    codes = [function.__code__]
    for code in codes:  # The list grows by the functions that are nested in each.
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield code.co_code, code.co_names, [value for value in code.co_consts if not isinstance(value, CodeType)]
    names = tuple(name for code in codes for name in code.co_names)
    mentioned = [function.__globals__.get(name) for name in names]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _ingredients((*mentioned, *enclosed, function.__defaults__), names, seen)


def kernel_hash(function: Callable[..., Any], signature: Signature) -> str:
    own = signature, function.__annotations__["return"], list(_function_ingredients(function, set()))
    return hashlib.sha256(repr(own).encode() + _toolchain()).hexdigest()[:24]
