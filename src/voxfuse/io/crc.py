"""The CRC-32 of Ogg's pages and of POSIX's cksum."""

import zlib
from collections.abc import Iterable

_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
ALL_BITS = 0xFFFFFFFF


def crc_high_bit_first(blocks: Iterable[bytes]) -> int:
    """It is zlib's with the bits in the other order, and with neither end inverted."""
    mirrored = ALL_BITS
    for block in blocks:
        mirrored = zlib.crc32(block.translate(_BITS_REVERSED), mirrored)
    return int(f"{mirrored ^ ALL_BITS:032b}"[::-1], 2)
