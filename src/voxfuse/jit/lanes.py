"""Sixteen numbers that a kernel handles as one value: one AVX-512 register, two of AVX2 or four of NEON.

Lanes support + - * / and comparisons, with each other and with scalars. The numpy here defines what each
operation means and lets a kernel run as plain Python; `lowering` gives numba the machine code.
"""

from typing import Any

import numpy as np

from voxfuse.jit.declarations import helper

LANES = 16
Lanes = Any


def load(row: Any, start: int) -> Lanes:
    return row[start : start + LANES].copy()


def wide_lanes() -> int:
    """How many lanes four vector registers hold on the CPU at hand, or 16 if that is fewer than 64."""
    return 4 * LANES


def load_wide(row: Any, start: int) -> Lanes:
    """`wide_lanes()` values, for arithmetic and `store` alone."""
    return row[start : start + wide_lanes()].copy()


def store(row: Any, start: int, values: Lanes) -> None:
    row[start : start + len(values)] = values


def fill(value: Any) -> Lanes:
    return np.full(LANES, value)


def where(mask: Lanes, if_set: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(mask, if_set, otherwise)


def total(values: Lanes) -> Any:
    return values.sum()


def largest(values: Lanes) -> Any:
    return values.max()


def bits(mask: Lanes) -> int:
    """The mask as an integer, with lane 0 in bit 0."""
    return sum(1 << int(lane) for lane in np.flatnonzero(mask))


def lowest_bit(number: int) -> int:
    return (number & -number).bit_length() - 1


def transpose(source: Any, start: int, stride: int, target: Any) -> None:
    """Take 16 runs of 16 values, `stride` apart in a flat array. Run n becomes lane n of 16 rows of `target`."""
    for lane in range(LANES):
        target[:LANES, lane] = source[start + lane * stride :][:LANES]


def rounded(values: Lanes) -> Lanes:
    return np.rint(values)


def power_of_two(exponents: Lanes) -> Lanes:
    """For whole float32 exponents from -126 to 127."""
    return np.exp2(exponents)


@helper
def maximum(first: Lanes, second: Lanes) -> Lanes:
    return where(first > second, first, second)


@helper
def exp(values: Lanes) -> Lanes:
    """e to the power of float32 values up to 88, within 5e-6. Clamped at e^-60: denormals are very slow."""
    exponent = maximum(values, -60.0) * 1.4426950408889634
    whole = rounded(exponent)
    x = (exponent - whole) * 0.6931471805599453
    series = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    return series * power_of_two(whole)
