"""Kernels: Python functions that numba compiles once and that later processes load without numba.

A recipe starts hundreds of short processes, and numba takes longer to start than most of them take to
run. So a kernel is compiled to self-contained machine code, which llvmlite alone can load.

A kernel takes C-contiguous arrays, ints and floats, and returns a float or nothing. It allocates nothing,
raises nothing and checks no index: its caller provides every array, at the right size.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, ParamSpec, TypeVar, cast

import numpy as np

from voxfuse.arrays import address

Constant = Annotated[int, "compiled into the kernel, so that loops over it unroll"]

_Params = ParamSpec("_Params")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

_FLOATS = float, np.floating
HELPERS: list[Callable[..., Any]] = []


def helper(function: _Function) -> _Function:
    """Let kernels call `function`. It lives in the kernel's own file, or in `lanes`."""
    HELPERS.append(function)
    return function


def kernel(function: Callable[_Params, _Result]) -> Callable[_Params, _Result]:
    """Run `function` as machine code, outside the GIL. `__wrapped__` is the plain Python."""
    constant = [kind is Constant for name, kind in function.__annotations__.items() if name != "return"]
    loaded: dict[tuple[Any, ...], Callable[..., float]] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        signature: list[Any] = []
        flat: list[Any] = []
        for argument, is_constant in zip(arguments, constant, strict=True):
            if type(argument) is np.ndarray:
                signature.append((argument.dtype, argument.ndim))
                flat.append(address(argument))
                flat += argument.shape
            elif is_constant:
                signature.append(int(argument))
            else:
                signature.append("float64" if isinstance(argument, _FLOATS) else "int64")
                flat.append(argument)
        if not (compiled := loaded.get(key := tuple(signature))):
            from voxfuse.jit.cache import load

            compiled = loaded[key] = load(function, key)
        return compiled(*flat)

    return cast(Callable[_Params, _Result], call)


def flat_types(signature: tuple[Any, ...]) -> list[str]:
    """The C arguments of a kernel: an array is its address and its shape; a constant is not passed."""
    types: list[str] = []
    for kind in signature:
        if isinstance(kind, tuple):
            types += [f"*{kind[0]}", *["int64"] * kind[1]]
        elif isinstance(kind, str):
            types.append(kind)
    return types
