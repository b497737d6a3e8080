"""What a kernel's source declares, and what a call adds: constants, helpers, and the types of the arguments."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np

Constant = Annotated[int, "compiled into the kernel, so that loops over it unroll"]
HELPERS: list[Callable[..., Any]] = []

_Function = TypeVar("_Function", bound=Callable[..., Any])


def helper(function: _Function) -> _Function:
    """Let kernels call `function`."""
    HELPERS.append(function)
    return function


class Argument(NamedTuple):
    """What a kernel is compiled for."""

    dtype: str
    ndim: int = 0  # 0 for a scalar.
    constant: int | None = None


Signature = tuple[Argument, ...]


def describe(argument: Any, is_constant: bool) -> Argument:
    if not isinstance(argument, np.ndarray):
        dtype = "float64" if isinstance(argument, float | np.floating) else "int64"
        return Argument(dtype, constant=int(argument) if is_constant else None)
    if not (argument.ndim and argument.flags.c_contiguous and argument.dtype.isnative):
        raise TypeError("a kernel needs C-contiguous arrays, of one dimension or more, in the machine's byte order")
    return Argument(argument.dtype.name, argument.ndim)
