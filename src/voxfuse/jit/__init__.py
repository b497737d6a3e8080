"""Kernels: Python functions that numba compiles once and that later processes load without numba.

A recipe starts hundreds of short processes, and numba takes longer to start than most of them take to
run. So a kernel is compiled to self-contained machine code, which llvmlite alone can load.

A kernel takes C-contiguous arrays, ints and floats, and returns a float or nothing. It allocates nothing,
raises nothing and checks no index: its caller provides every array, in the shape that its docstring gives.
"""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from numpy import ndarray

from voxfuse.jit.declarations import Constant, describe, helper

__all__ = ["Constant", "helper", "kernel"]

_Params = ParamSpec("_Params")
_Result = TypeVar("_Result")


def kernel(function: Callable[_Params, _Result]) -> Callable[_Params, _Result]:
    """Run `function` as machine code, outside the GIL. `__wrapped__` is the plain Python."""
    constants = [kind is Constant for name, kind in function.__annotations__.items() if name != "return"]
    loaded: dict[tuple[Any, ...], Callable[..., float]] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        key = tuple([  # The same distinctions as `describe` makes, at a fraction of its cost.
            (a.dtype, a.ndim, a.flags.c_contiguous) if isinstance(a, ndarray) else a if is_constant else type(a)
            for a, is_constant in zip(arguments, constants, strict=True)
        ])  # fmt: skip
        if not (compiled := loaded.get(key)):
            from voxfuse.jit.loader import load

            compiled = loaded[key] = load(function, tuple(map(describe, arguments, constants)))
        return compiled(*arguments)

    return cast(Callable[_Params, _Result], call)
