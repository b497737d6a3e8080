"""The checks that a caller's options, sounds and arrays pass on their way in."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from voxfuse.arrays import Array, all_finite, converted
from voxfuse.errors import InputError, located
from voxfuse.io.arguments import parse

Channel = int | str  # As --channel takes it.
_Options = TypeVar("_Options")


@functools.cache
def _tool_with(kind: type) -> Callable[..., None]:
    """A `main` for the tools' parser, so that Python and the command line accept the same values."""

    def main(*, options: kind) -> None: ...  # type: ignore[valid-type]

    return main


def checked_options(kind: type[_Options], settings: dict[str, Any]) -> _Options:
    """An options dataclass from keywords. `config` among them names an option file, which the others override."""
    words = [f"--{name}={value}" for name, value in settings.items()]
    return parse(_tool_with(cast(type, kind)), words)[1]["options"]


def checked_array(name: str, values: ArrayLike, *dimensions: int) -> Array:
    """Finite float32, with one of these numbers of dimensions."""
    with located(name):
        try:
            array = np.asarray(values)
        except ValueError:
            raise InputError("its rows differ in length") from None
        if array.dtype.kind not in "biuf" or array.ndim not in dimensions:
            shapes = " or ".join(("a vector", "a matrix")[ndim - 1] for ndim in dimensions)
            raise InputError(f"expected {shapes} of real numbers, got {array.dtype} of shape {array.shape}")
        if not all_finite(array := converted(array, np.float32)):
            raise InputError("it holds NaN or infinity, or values too large for float32")
        return array
