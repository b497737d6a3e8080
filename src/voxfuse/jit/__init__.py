"""Kernels: Python functions that numba compiles once and that later processes load without numba.

A recipe starts hundreds of short processes, and numba takes longer to start than most of them take to
run. So a kernel is compiled to self-contained machine code, which llvmlite alone can load.

A kernel takes C-contiguous arrays, ints and floats, and returns a float or nothing. It allocates nothing,
raises nothing and checks no index: its caller provides every array, at the right size.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np

Constant = Annotated[int, "compiled into the kernel, so that loops over it unroll"]

_Params = ParamSpec("_Params")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

HELPERS: list[Callable[..., Any]] = []


def helper(function: _Function) -> _Function:
    """Let kernels call `function`. It lives in the kernel's own file or in this package, which the cache watches."""
    HELPERS.append(function)
    return function


class Argument(NamedTuple):
    """What a kernel is compiled for."""

    dtype: str
    ndim: int = 0  # 0 for a scalar.
    constant: int | None = None


def _describe(argument: Any, is_constant: bool) -> Argument:
    if not isinstance(argument, np.ndarray):
        dtype = "float64" if isinstance(argument, float | np.floating) else "int64"
        return Argument(dtype, constant=int(argument) if is_constant else None)
    if not argument.flags.c_contiguous:
        raise TypeError("a kernel needs C-contiguous arrays")
    return Argument(argument.dtype.name, argument.ndim)


def kernel(function: Callable[_Params, _Result]) -> Callable[_Params, _Result]:
    """Run `function` as machine code, outside the GIL. `__wrapped__` is the plain Python."""
    constants = [kind is Constant for name, kind in function.__annotations__.items() if name != "return"]
    loaded: dict[tuple[Any, ...], Callable[..., float]] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        key = tuple([  # The same distinctions as `_describe` makes, at a fraction of its cost.
            (a.dtype, a.ndim, a.flags.c_contiguous) if type(a) is np.ndarray else a if is_constant else type(a)
            for a, is_constant in zip(arguments, constants, strict=True)
        ])  # fmt: skip
        if not (compiled := loaded.get(key)):
            from voxfuse.jit.cache import load

            compiled = loaded[key] = load(function, tuple(map(_describe, arguments, constants)))
        return compiled(*arguments)

    return cast(Callable[_Params, _Result], call)
