"""Kernels through numba's ordinary `njit`. The compiler starts from this, and the loader falls back on it."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

import voxfuse.jit.lowering  # noqa: F401  (teaches numba the lanes)
from voxfuse.jit.declarations import HELPERS, Signature

# With numpy's error model, a division by zero raises nothing.
FLAGS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}, "forceinline": True}
_registered: set[Callable[..., Any]] = set()


@contextlib.contextmanager
def numba_ready() -> Iterator[None]:
    """Numba knows the helpers, and compiles despite NUMBA_DISABLE_JIT: some kernels read lanes past a row's end."""
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        for function in set(HELPERS) - _registered:
            register_jitable(**FLAGS)(function)
            _registered.add(function)
        yield
    finally:
        numba.config.DISABLE_JIT = disabled


def plain_njit(function: Callable[..., Any], signature: Signature) -> Callable[..., float]:
    with numba_ready():
        dispatcher = numba.njit(function, nogil=True, **FLAGS)
    conversions = [np.asarray if argument.ndim else getattr(np, argument.dtype) for argument in signature]

    def call(*arguments: Any) -> float:
        with numba_ready():  # It compiles when it is called.
            return dispatcher(*(convert(value) for convert, value in zip(conversions, arguments, strict=True)))

    return call
