"""Matrix products inside a kernel, one tile of registers at a time.

Against a BLAS call, this saves repacking a matrix that never changes, and leaves the result in cache for the
work that follows.
"""

from collections.abc import Callable
from typing import Any

from voxfuse.jit.declarations import helper
from voxfuse.jit.lanes import Lanes

TILE_ROWS = 6  # Their wide lanes fill three quarters of the registers, on AVX-512, AVX2 and NEON alike.


@helper
def tile(left: Any, right: Any, column: int, loader: Callable[[Any, int], Lanes]) -> tuple[Lanes, ...]:
    """The first six rows of `left @ right`, in the columns that `loader` takes from `column` on."""
    row = loader(right[0], column)
    a, b, c = row * left[0, 0], row * left[1, 0], row * left[2, 0]
    d, e, f = row * left[3, 0], row * left[4, 0], row * left[5, 0]
    for k in range(1, len(right)):
        row = loader(right[k], column)
        a, b, c = a + row * left[0, k], b + row * left[1, k], c + row * left[2, k]
        d, e, f = d + row * left[3, k], e + row * left[4, k], f + row * left[5, k]
    return a, b, c, d, e, f
