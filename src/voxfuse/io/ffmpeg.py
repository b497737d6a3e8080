"""Compressed audio, decoded by FFmpeg through PyAV. Importing that takes 0.07 s, so import this module late."""

import contextlib
import io
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import av
import av.logging
import numpy as np
from av.container import InputContainer

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError

# FFmpeg follows playlists and references to other files and hosts. It gets bytes, no protocol, and only these formats.
_OPTIONS = {
    "format_whitelist": "aac,aiff,amr,au,caf,flac,matroska,mov,mp3,ogg,w64,wav",
    "protocol_whitelist": "none",
    "enable_drefs": "0",
}
# Before release 19, PyAV fails on a tag that is not UTF-8 unless it is told not to. Since then it refuses that option.
_IGNORE_BAD_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
_AMR_SILENCE_TYPES = {"amrnb": (8, 15), "amrwb": (9, 14, 15)}
_AMR_FRAMES_PER_SECOND = 50
_WEBM_OVERHEAD = 64  # Bytes that may lie between two packets.
_WEBM_JITTER = 0.03  # Seconds by which a packet may start late.
_MP4_SLACK = 0.25  # Seconds by which a whole file may fall short of its header.
_LOG_LOCK = threading.Lock()
_listeners: list[tuple[int | None, bool]] = []  # For each decoding under way, the log's settings that it found.

# Each demuxer takes only some of the options.
warnings.filterwarnings("ignore", "The demuxer did not use these options", module=__name__)


class _Unseekable:
    """Bytes as a pipe gives them, so that FFmpeg does not seek by a size that is only a placeholder."""

    def __init__(self, data: bytes) -> None:
        self.read = io.BytesIO(data).read


@contextlib.contextmanager
def _logged_errors() -> Iterator[list[tuple[int, str, str]]]:
    """FFmpeg's demuxers step over damage, and say so only in the log."""
    with _LOG_LOCK:
        _listeners.append((av.logging.get_level(), av.logging.get_skip_repeated()))
        av.logging.set_level(av.logging.ERROR)
        av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as errors:
            yield errors
    finally:
        with _LOG_LOCK:  # Threads share the settings, so only the last to finish gets the first ones back.
            level, skip_repeated = _listeners.pop()
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skip_repeated)


def _open(data: bytes, form: str | None = None, unsized: bool = False) -> InputContainer:
    source = _Unseekable(data) if unsized else io.BytesIO(data)
    options = _OPTIONS | {"ignore_length": str(int(unsized))}
    return av.open(source, "r", form, container_options=options, **_IGNORE_BAD_TAGS)


def is_mp3(data: bytes) -> bool:
    """Whether FFmpeg finds MP3 frames, perhaps after something else."""
    with contextlib.suppress(av.FFmpegError), _open(data) as container:
        return container.format.name == "mp3"
    return False


def _decode_packet(packet: "av.Packet[Any]", codec: av.AudioCodecContext) -> Iterator[tuple[Matrix, int]]:
    """Blocks of samples, from -1 to 1, each with its rate."""
    if packet.size and codec.name in _AMR_SILENCE_TYPES and bytes(packet)[0] >> 3 in _AMR_SILENCE_TYPES[codec.name]:
        # FFmpeg has no comfort noise, and refuses the frames that ask for it.
        yield np.zeros((codec.sample_rate // _AMR_FRAMES_PER_SECOND, 1), np.float32), codec.sample_rate
        return
    for frame in codec.decode(packet):
        values = frame.to_ndarray()
        block = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
        if block.dtype.kind != "f":
            half_range = 2.0 ** (frame.format.bits - 1)
            block = block / half_range - (block.dtype.kind == "u")
        yield block.astype(np.float32, copy=False), frame.sample_rate


def _only_track(container: InputContainer) -> av.AudioStream:
    if not container.streams.audio:
        raise InputError("truncated, or it has no audio track")
    if (count := len(container.streams.audio)) > 1:
        raise InputError(
            f"it has {count} audio tracks; choose one with a command: 'ffmpeg -i FILE -map a:0 -f wav - |'"
        )
    track = container.streams.audio[0]
    if not track.codec_context:
        raise InputError("not readable as audio: its codec is unknown")
    track.codec_context.thread_count = 1
    if track.codec_context.name == "flac":
        track.codec_context.options = {"err_detect": "crccheck+explode"}
    return track


def _seconds(track: av.AudioStream, ticks: int | None) -> float:
    return float((ticks or 0) * (track.time_base or 0))


def _decode_track(container: InputContainer) -> Iterator[tuple[Matrix, int]]:
    track, form = _only_track(container), container.format.name
    decoded = reached = 0.0  # Seconds, by the samples and by the packets' times.
    bytes_reached, bytes_skipped = 0, False
    try:
        for packet in container.demux():
            if packet.pos is not None:
                bytes_skipped |= 0 < bytes_reached < packet.pos - _WEBM_OVERHEAD
                bytes_reached = packet.pos + packet.size
            if packet.stream is not track:
                continue
            if packet.pts is not None:
                # A recorder that paused leaves a gap in time alone. Damage leaves one in the bytes too.
                if "webm" in form and bytes_skipped and _seconds(track, packet.pts) > reached + _WEBM_JITTER:
                    raise InputError(f"damaged: audio is missing after {reached:.2f} s")
                reached, bytes_skipped = max(reached, _seconds(track, packet.pts + (packet.duration or 0))), False
            for block, rate in _decode_packet(packet, track.codec_context):
                decoded += len(block) / rate
                yield block, rate
    except av.FFmpegError as error:
        raise InputError(f"truncated or damaged at {decoded:.2f} s: {error.strerror}") from None
    _check_length(track, form, decoded, reached)


def _check_length(track: av.AudioStream, form: str, decoded: float, reached: float) -> None:
    if not decoded:
        raise InputError("truncated, or made of references to other files: it holds no audio")
    declared = _seconds(track, track.duration)
    if "mp4" in form and reached < declared - _MP4_SLACK:
        raise InputError(f"truncated: the header declares {declared:.2f} s, the file has {reached:.2f} s")
    spanned = max(declared, reached - _seconds(track, track.start_time))
    if form == "flac" and decoded < spanned - 1e-3:  # Its frames are numbered, so a lost one shows.
        raise InputError(f"truncated or damaged: only {decoded:.2f} s of its {spanned:.2f} s can be decoded")


def decode_blocks(data: bytes, form: str | None = None, unsized: bool = False) -> Iterator[tuple[Matrix, int]]:
    """A file's samples, from -1 to 1, in blocks of shape (samples, channels), each with its rate.

    `form` is FFmpeg's name for the format, if known. An `unsized` file is read to its end, whatever it declares.
    """
    with _logged_errors() as errors:
        try:
            container = _open(data, form, unsized)
        except av.FFmpegError:
            raise InputError("not readable as audio, or truncated") from None
        with container:
            yield from _decode_track(container)
            if complaints := [message for _, source, message in errors if source == container.format.name]:
                raise InputError(f"truncated or damaged: {complaints[0].strip()}")
