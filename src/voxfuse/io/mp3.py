"""MP3 has no container: a file is frames among tags. Decoders skip what they cannot follow, so it is followed here."""

import re

from voxfuse.errors import InputError

# By a header's bit-rate index. Layer I and the free format, which is index 0, are left to libsndfile.
_MPEG1_KBPS = {
    2: (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0),
    3: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
}
_MPEG2_KBPS = 0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0
_MPEG1 = 3
_RATES = {_MPEG1: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_ID3V2 = re.compile(rb"ID3[\2-\4]\0.([\0-\x7f]{4})", re.DOTALL)
_TAGS = b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN", b"3DI"
_LONGEST_TRAILER = 4096  # Bytes of unknown stuff that may follow the last frame.
_FRAME_OR_ID3V2 = re.compile(rb"\xff|ID3")
# The frame count of a Xing, Info or VBRI header, which stands in place of a first frame's audio.
_FRAME_COUNT = re.compile(rb"(?:(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f]|VBRI\0\x01.{8})(.{4})", re.DOTALL)


def skip_id3(data: bytes, position: int = 0) -> int:
    """The position after any ID3v2 tags that start here."""
    while tag := _ID3V2.match(data, position):
        position = tag.end() + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[1])))
    return position


def without_id3v1(data: bytes) -> bytes:
    """Less the tag of 128 bytes that a tagger may have put at the end, of other formats too."""
    return data[:-128] if data[-128:].startswith(b"TAG") else data


def frame_size(data: bytes, position: int) -> int:
    """The bytes of the frame that starts here, or 0 if none does."""
    header = int.from_bytes(data[position : position + 4])
    version, layer, rate_index = header >> 19 & 3, 4 - (header >> 17 & 3), header >> 10 & 3
    if header >> 21 != 0x7FF or version not in _RATES or layer not in _MPEG1_KBPS or rate_index == 3:
        return 0
    kbps = (_MPEG1_KBPS[layer] if version == _MPEG1 else _MPEG2_KBPS)[header >> 12 & 15]
    samples = 576 if layer == 3 and version != _MPEG1 else 1152
    padding = header >> 9 & 1
    return samples * kbps * 125 // _RATES[version][rate_index] + padding if kbps else 0


def starts_mp3(data: bytes, position: int = 0) -> bool:
    """Whether frames start here. One header may be chance; four in a row are not."""
    for _ in range(4):
        if not (size := frame_size(data, position)):
            return False
        position += size
    return True


def _next_frames(data: bytes, position: int) -> int:
    """Where the next run of frames starts, or else the end."""
    while found := _FRAME_OR_ID3V2.search(data, position):
        if starts_mp3(data, found.start()):
            return found.start()
        position = max(skip_id3(data, found.start()), found.start() + 1)
    return len(data)


def _declared_frames(frame: bytes) -> int | None:
    count = _FRAME_COUNT.search(frame, 0, 64)
    return int.from_bytes(count[1]) if count else None


def split_mp3(data: bytes) -> list[bytes]:
    """The frames of each file that was joined to make this one, without tags. A cut or a hole is refused."""
    files: list[list[bytes]] = []
    position = 0 if frame_size(data, 0) else _next_frames(data, 0)
    while position < len(data):
        if size := frame_size(data, position):
            frame = data[position : position + size]
            if not files or _declared_frames(frame) is not None:
                files.append([frame])
            elif len(frame) == size:  # A recording of a stream may stop within a frame.
                files[-1].append(frame)
            position += size
            continue
        resumed = _next_frames(data, position)
        is_tag = data.startswith(_TAGS, position)
        is_complete = _declared_frames(files[-1][0]) == len(files[-1]) - 1
        is_trailer = resumed == len(data) and len(data[position:].strip(b"\0")) <= _LONGEST_TRAILER
        if not (is_tag or is_complete or is_trailer):
            raise InputError(f"damaged: bytes {position} to {resumed} are not MP3 frames")
        position = resumed
    if not files:
        raise InputError("truncated: it ends before its MP3 frames start")
    for frames in files:
        # Encoders differ on whether the header counts as a frame.
        if (declared := _declared_frames(frames[0]) or 0) > len(frames):
            raise InputError(f"truncated: the header declares {declared} MP3 frames, the file has {len(frames) - 1}")
    return [b"".join(frames) for frames in files]
