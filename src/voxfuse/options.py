"""How a setting is declared: `name: Annotated[type, "help", Range(...)] = default`."""

import math
from typing import NamedTuple


class Range(NamedTuple):
    """The values that a numeric option may take, both ends included."""

    low: float
    high: float = math.inf


class Names(dict[str, int]):
    """Words, in lower case, that a numeric option takes in place of numbers."""


NON_NEGATIVE = Range(0)
AT_LEAST_ONE = Range(1)
POSITIVE = Range(1e-12)
FRACTION = Range(0, 1)
PROBABILITY = Range(1e-9, 1 - 1e-9)
