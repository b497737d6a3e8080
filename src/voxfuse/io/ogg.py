"""Ogg's pages. libsndfile reads only the first link of a chain, and steps over a damaged page."""

import struct

from voxfuse.errors import InputError
from voxfuse.io.crc import crc_high_bit_first

_HEADER = struct.Struct("<4sxB16xIB")  # Signature, flags, checksum, number of segments.
_FIRST_PAGE, _LAST_PAGE = 2, 4  # Flags.


def _checksum(page: bytes) -> int:
    return crc_high_bit_first([page[:22], bytes(4), page[26:]])  # Its own place counts as zeros.


def _marked_as_last(page: bytes) -> bytes:
    """Without the mark, libsndfile refuses an Opus stream that ends within a packet's samples."""
    marked = page[:5] + bytes([page[5] | _LAST_PAGE]) + page[6:]
    return marked[:22] + _checksum(marked).to_bytes(4, "little") + marked[26:]


def split_ogg(data: bytes) -> list[bytes]:
    """The links of an Ogg chain. Every page must be whole and sound, but the last need not be marked as such."""
    links: list[list[bytes]] = []
    position, previous_flags = 0, 0
    while 0 <= position < len(data):
        if previous_flags & _LAST_PAGE and not b"OggS".startswith(data[position : position + 4]):
            position = data.find(b"OggS", position)  # Past a tag.
            continue
        table = position + _HEADER.size
        signature, flags, checksum, segments = _HEADER.unpack(data[position:table].ljust(_HEADER.size, b"\0"))
        end = table + segments + sum(data[table : table + segments])
        if end > len(data):
            raise InputError("truncated: the last Ogg page is incomplete")
        page = data[position:end]
        if signature != b"OggS" or _checksum(page) != checksum:
            raise InputError(f"damaged: the Ogg page at byte {position} fails its checksum")
        if not links or (flags & _FIRST_PAGE and not previous_flags & _FIRST_PAGE):
            links.append([])
        links[-1].append(page)
        position, previous_flags = end, flags
    return [b"".join([*pages[:-1], _marked_as_last(pages[-1])]) for pages in links]


def is_multiplexed(link: bytes) -> bool:
    """Whether it holds several streams side by side, each of which opens with a first page."""
    return link.startswith(b"OggS") and link.count(b"OggS\0" + bytes([_FIRST_PAGE])) > 1
