"""Every ordinary audio file is read whole, and every cut or damaged one is refused."""

import functools
import io
import socket
import struct
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from support import run, write
from voxfuse.errors import InputError
from voxfuse.io.audio import decode, read_audio, read_header
from voxfuse.io.segments import take_side
from voxfuse.io.validation import read_data_dir

RATE, SECONDS = 16000, 4
_TIME = np.arange(RATE * SECONDS) / RATE
# A rising tone shows any shift in time. Loud noise at first makes a guess from the first bit rate much too short.
SOUND = np.rint(
    8000 * np.sin(2 * np.pi * (200 + 100 * _TIME) * _TIME)
    + np.random.default_rng(0).normal(0, np.where(_TIME < 0.5, 3000, 30))
).astype(np.int16)


class Pipe:
    """An output that an encoder cannot go back in, to fill in lengths."""

    def __init__(self, stream):
        self.write = stream.write


def by_ffmpeg(form, codec, samples=SOUND, rate=RATE, piped=False, variable=False, **options):
    samples = samples.reshape(len(samples), -1)
    layout, encoded = ("mono", "stereo")[samples.shape[1] - 1], io.BytesIO()
    with av.open(Pipe(encoded) if piped else encoded, "w", form, container_options=options) as container:
        quality = {"flags": "+qscale", "global_quality": "472"} if variable else {}
        track = container.add_stream(codec, rate, options=quality, layout=layout)
        container.start_encoding()  # The header goes out before the length is known.
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*track.encode(frame), *track.encode(None)])
    return encoded.getvalue()


def by_sndfile(form, subtype=None, samples=SOUND, rate=RATE, **options):
    encoded = io.BytesIO()
    soundfile.write(encoded, samples / 32768, rate, subtype, format=form, **options)
    return encoded.getvalue()


def index_first():
    """An M4A file with its index before its audio, so that a cut one still opens."""
    return by_ffmpeg("mp4", "aac", moov_size="4000")


PCM = {
    "rifx": lambda: by_sndfile("WAV", endian="BIG"),
    "little-endian au": lambda: by_sndfile("AU", endian="LITTLE"),
    **{
        form.lower(): functools.partial(by_sndfile, form, "PCM_16")
        for form in ["WAV", "WAVEX", "RF64", "AIFF", "W64", "AU", "CAF", "NIST", "SVX", "VOC", "AVR", "MAT5"]
    },
}
WITH_LENGTH = PCM | {
    "flac": lambda: by_sndfile("FLAC"),
    "vorbis": lambda: by_sndfile("OGG", "VORBIS"),
    "opus": lambda: by_sndfile("OGG", "OPUS"),
    "ogg flac": lambda: by_ffmpeg("ogg", "flac"),
    "mp3": lambda: by_ffmpeg("mp3", "libmp3lame"),
    "mp3 in wav": lambda: by_ffmpeg("wav", "libmp3lame", variable=True),
    "m4a": lambda: by_ffmpeg("mp4", "aac"),
    "m4a, index first": index_first,
    "alac": lambda: by_ffmpeg("mp4", "alac"),
    "webm": lambda: by_ffmpeg("webm", "libopus"),
}
WITHOUT_LENGTH = {
    "streamed flac": lambda: by_ffmpeg("flac", "flac", piped=True),
    "streamed webm": lambda: by_ffmpeg("webm", "libopus", piped=True),
    "streamed wav": lambda: by_ffmpeg("wav", "pcm_s16le", piped=True),
    "streamed rf64": lambda: by_ffmpeg("wav", "pcm_s24le", piped=True, rf64="always"),
    "streamed aiff": lambda: by_ffmpeg("aiff", "pcm_s16be", piped=True),
    "streamed caf": lambda: by_ffmpeg("caf", "pcm_s16be", piped=True),
    "streamed au": lambda: by_ffmpeg("au", "pcm_s16be", piped=True),
    "variable mp3": lambda: by_ffmpeg("mp3", "libmp3lame", variable=True, write_xing="0"),
    "aac": lambda: by_ffmpeg("adts", "aac"),
}
KINDS = WITH_LENGTH | WITHOUT_LENGTH
JOINABLE = "mp3", "variable mp3", "vorbis", "opus", "flac", "streamed flac", "m4a", "webm"
ID3V1 = b"TAG" + b"A title".ljust(125, b"\0")


@functools.cache
def encoded(kind):
    return KINDS[kind]()


def read(data):
    """The samples and rate, which must be the same from a file as from memory, and as its header gives them."""
    Path("audio").write_bytes(data)
    samples, rate = read_audio("audio")
    np.testing.assert_array_equal(decode(io.BytesIO(data))[0], samples)
    assert read_header("audio") == (len(samples) / rate, rate, samples.shape[1])
    return samples, rate


def refused(data, saying):
    Path("audio").write_bytes(data)
    for reader in read_audio, read_header:
        with pytest.raises(InputError, match=saying):
            reader("audio")


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_file_is_read_to_its_end(kind):
    samples, rate = read(encoded(kind))
    assert SECONDS <= len(samples) / rate < SECONDS + 0.15  # Some codecs add a delay, and fill their last frame.
    late = samples[round(3.7 * rate) : round(3.9 * rate), 0].astype(float)
    assert late.std() == pytest.approx(8000 / 2**0.5, rel=0.1)
    assert np.abs(np.fft.rfft(late, rate)).argmax() == pytest.approx(200 + 200 * 3.8, abs=30)
    if kind in PCM or "flac" in kind:
        np.testing.assert_array_equal(samples[:, 0], SOUND)


@pytest.mark.parametrize("kind", [*WITH_LENGTH, "streamed flac", "streamed webm", "aac"])
@pytest.mark.parametrize("kept", [0.5, 0.97])
def test_a_cut_file_is_refused(kind, kept):
    refused(encoded(kind)[: int(kept * len(encoded(kind)))], "truncated")


@pytest.mark.parametrize("kind", ["m4a, index first", "webm", "mp3", "flac"])
def test_a_cut_between_two_packets_is_refused(kind):
    with av.open(io.BytesIO(encoded(kind))) as container:
        starts = [packet.pos for packet in container.demux() if packet.size]
    refused(encoded(kind)[: starts[len(starts) // 2]], "truncated")


@pytest.mark.parametrize("kind", [*JOINABLE, "streamed webm", "ogg flac", "mp3 in wav", "aac"])
@given(place=st.floats(0.3, 0.85), filling=st.sampled_from([b"\0", b"\x55", b"\xff"]))
def test_damage_never_shortens_a_recording(kind, place, filling):
    data = bytearray(encoded(kind))
    start = int(place * len(data))
    data[start : start + 700] = filling * 700
    try:
        samples, rate = decode(io.BytesIO(data))
    except InputError as error:
        assert "damaged" in str(error) or "truncated" in str(error)
    else:
        assert len(samples) / rate >= SECONDS


@pytest.mark.parametrize("kind", JOINABLE)
def test_joined_files_are_read_one_after_the_other(kind):
    one, _ = read(encoded(kind))
    both, _ = read(encoded(kind) * 2)
    if kind == "variable mp3":  # Nothing marks the join, so the decoder carries on.
        assert len(both) == 2 * len(one)
    else:
        np.testing.assert_array_equal(both, np.vstack([one, one]))


@pytest.mark.parametrize("kind", ["mp3", "variable mp3", "opus"])
def test_tags_are_not_audio(kind):
    picture = encoded("variable mp3")[500:3000]  # The worst that a tag can hold.
    id3v2 = b"ID3\3\0\0\0\0" + bytes(divmod(len(picture), 128)) + picture
    assert len(read((id3v2 + encoded(kind) + ID3V1) * 2)[0]) == 2 * len(read(encoded(kind))[0])


def test_joins_that_cannot_be_read_are_refused():
    refused(encoded("wav") * 2, "another file is joined")
    refused(encoded("vorbis") + by_sndfile("OGG", rate=8000), "at 4.00 s it changes .* 16000 Hz to 1 at 8000 Hz")
    for kind in "mp3", "vorbis":
        half = encoded(kind)[: len(encoded(kind)) // 2]
        refused(half + encoded(kind), "truncated|damaged")
        refused(encoded(kind) + half, "truncated")


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT", "ULAW", "GSM610"])
def test_a_wav_whose_recorder_miscounted(subtype):
    data = bytearray(by_sndfile("WAV", subtype, SOUND[:-320]))  # In GSM, an odd number of bytes.
    expected, field = read(data)[0][: len(SOUND) - 320], data.index(b"data") + 4
    (size,) = struct.unpack_from("<I", data, field)
    for declared in 0, 0x7FFFF000, 0xFFFFFFFF, len(data), size + 8, size - 44, size // 2:
        struct.pack_into("<I", data, field, declared)
        np.testing.assert_array_equal(read(data)[0][: len(expected)], expected, f"{declared} for {size}")
    struct.pack_into("<I", data, field, 3 * 10**9)
    refused(data, "truncated")


@pytest.mark.parametrize("trailer", [b"LIST\4\0\0\0INFO", b"cue \4\0\0\0\0\0\0\0", ID3V1, bytes(999)])
def test_what_follows_a_wavs_audio_is_left_out(trailer):
    np.testing.assert_array_equal(read(encoded("wav") + trailer)[0][:, 0], SOUND)


@pytest.mark.parametrize("kind", ["vorbis", "opus"])
def test_an_ogg_file_with_no_end_mark(kind):
    data = bytearray(encoded(kind))
    last = data.rindex(b"OggS")
    data[last + 5], data[last + 22 : last + 26], checksum = 0, bytes(4), 0
    for byte in data[last:]:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    struct.pack_into("<I", data, last + 22, checksum)
    np.testing.assert_array_equal(read(data)[0][: len(SOUND)], read(encoded(kind))[0])


def test_the_streamed_files_declare_no_length():
    for kind in "streamed flac", "streamed webm":
        with av.open(io.BytesIO(encoded(kind))) as container:
            assert container.duration is None


def test_a_streamed_flac_whose_encoder_guessed_too_short_a_length():
    data = bytearray(encoded("streamed flac"))
    struct.pack_into(">I", data, 22, len(SOUND) // 2)
    np.testing.assert_array_equal(read(data)[0][:, 0], SOUND)


@pytest.mark.parametrize("form", ["ogg", "webm"])
def test_a_file_with_two_tracks_is_refused(form):
    both = io.BytesIO()
    with av.open(both, "w", form) as container:
        for track in [container.add_stream("libopus", RATE, layout="mono") for _ in range(2)]:
            frame = av.AudioFrame.from_ndarray(SOUND[None], "s16", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux([*track.encode(frame), *track.encode(None)])
    refused(both.getvalue(), "2 audio tracks")


@pytest.mark.parametrize("kind", ["flac", "streamed flac", "aac", "m4a", "webm", "streamed webm"])
def test_a_tag_at_the_end_is_left_out(kind):
    np.testing.assert_array_equal(read(encoded(kind) + ID3V1)[0], read(encoded(kind))[0])


def test_a_w64_file_that_was_written_to_a_pipe():
    Path("a.w64").write_bytes(by_ffmpeg("w64", "pcm_s16le", piped=True))
    np.testing.assert_array_equal(read_audio("a.w64")[0][:, 0], SOUND)


def test_a_webm_with_a_pause_is_whole():
    paused = io.BytesIO()
    with av.open(io.BytesIO(encoded("webm"))) as source, av.open(paused, "w", "webm") as target:
        track = target.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size:
                packet.pts = packet.dts = packet.pts + 9000 * (packet.pts > 2000)
                packet.stream = track
                target.mux(packet)
    np.testing.assert_array_equal(read(paused.getvalue())[0], read(encoded("webm"))[0])


def test_opus_keeps_its_rate_and_libsndfiles_samples():
    data = by_sndfile("OGG", "OPUS", rate=8000)
    samples, rate = read(data)
    assert rate == 8000
    np.testing.assert_array_equal(samples[:, 0], soundfile.read(io.BytesIO(data), dtype="float32")[0] * 32768)


@pytest.mark.parametrize(
    ("magic", "rate", "speech_type", "speech_bytes", "noise_type"),
    [(b"#!AMR\n", 8000, 7, 31, 8), (b"#!AMR-WB\n", 16000, 2, 32, 9)],
)
def test_amr_with_silence_frames(rng, magic, rate, speech_type, speech_bytes, noise_type):
    def frame(kind, size):
        return bytes([kind << 3 | 4]) + rng.bytes(size)

    talk = b"".join(frame(speech_type, speech_bytes) for _ in range(25))
    data = magic + talk + frame(noise_type, 5) + frame(15, 0) * 49 + talk
    samples, found_rate = read(data)
    assert found_rate == rate
    assert samples.reshape(4, rate // 2).any(axis=1).tolist() == [True, False, False, True]
    refused(data[:-9], "truncated")


def test_headerless_gsm_is_known_by_its_suffix():
    Path("call.gsm").write_bytes(by_sndfile("RAW", "GSM610"))
    samples, rate = read_audio("call.gsm")
    assert rate == 8000
    assert np.corrcoef(samples[:, 0], SOUND)[0, 1] > 0.9


@pytest.mark.parametrize(("form", "codec"), [("wav", "pcm_s16le"), ("mp3", "libmp3lame"), ("mp4", "aac"), ("webm", "libopus")])  # fmt: skip
def test_identical_channels_are_mono_and_others_are_not(form, codec):
    same, _ = read(by_ffmpeg(form, codec, np.column_stack([SOUND, SOUND])[RATE:]))
    np.testing.assert_array_equal(take_side(same, -1), same[:, 0])
    np.testing.assert_array_equal(take_side(same, 1), same[:, 1])
    for other in SOUND[::-1], 0 * SOUND, np.where(_TIME < 3.5, SOUND, SOUND[::-1]):
        with pytest.raises(InputError, match="2 channels"):
            take_side(read(by_ffmpeg(form, codec, np.column_stack([SOUND, other])))[0], -1)


def test_a_loud_tone_on_both_sides_does_not_hide_two_speakers():
    ring, quiet, silence = np.tile(SOUND, 3), SOUND // 20, 0 * SOUND
    with pytest.raises(InputError, match="2 channels"):
        take_side(np.column_stack([np.r_[ring, quiet, silence], np.r_[ring, silence, quiet]]), -1)


def test_a_file_never_leads_to_another_file_or_a_host():
    Path("other.mp3").write_bytes(encoded("mp3"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in "other.mp3", f"http://127.0.0.1:{server.getsockname()[1]}/other.mp3":
            write("a.m3u8", "#EXTM3U", "#EXT-X-TARGETDURATION:4", "#EXTINF:4,", target, "#EXT-X-ENDLIST")
            write("a.ffconcat", "ffconcat version 1.0", f"file {target}")
            for name in "a.m3u8", "a.ffconcat":
                with pytest.raises(InputError, match="not readable as audio"):
                    read_audio(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_movie_that_refers_to_another_file_is_refused():
    data = encoded("m4a")
    Path("other.m4a").write_bytes(data)
    # A Macintosh alias: one level up and down again, then the path, as a field of type 2.
    path = b"/x/other.m4a"
    alias = bytes(130) + struct.pack(">HH16xHH", 1, 1, 2, len(path)) + path + b"\xff\xff\0\0"
    own_data, reference = b"\0\0\0\x0curl \0\0\0\1", struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    movie = bytearray(data.replace(own_data, reference))
    for box in b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref":
        field = movie.rindex(box) - 4
        struct.pack_into(">I", movie, field, struct.unpack_from(">I", movie, field)[0] + len(alias))
    Path("movie.mov").write_bytes(movie)
    with av.open("./movie.mov", container_options={"enable_drefs": "1"}) as container:
        assert sum(frame.samples for frame in container.decode()) >= len(SOUND)  # The reference works.
    refused(movie, "references to other files")


def test_pcm_does_not_import_ffmpeg():
    names = [*PCM, "streamed wav", "streamed rf64", "flac", "opus"]
    for name in names:
        Path(name).write_bytes(encoded(name))
    script = "import sys, voxfuse.io.audio as a; list(map(a.read_audio, sys.argv[1:])); print('av' in sys.modules)"
    assert run(sys.executable, "-c", script, *names).stdout == "False\n"


def shortened(samples):
    """A SPHERE file of 1,024 samples, shorten-coded as first differences."""
    bits = io.StringIO()

    def unsigned(value, width):
        bits.write("0" * (value >> width) + "1" + (f"{value % (1 << width):0{width}b}" if width else ""))

    for field in 5, 1, 256, 0, 0, 0:  # 16-bit little-endian, one channel, blocks of 256; no LPC, means or skip.
        unsigned(field.bit_length(), 2)
        unsigned(field, field.bit_length())
    for block in np.split(np.diff(samples.astype(int), prepend=0), 4):
        unsigned(1, 2)  # First differences.
        unsigned(8, 3)
        for value in block.tolist():
            unsigned(2 * value if value >= 0 else ~value * 2 + 1, 9)
    unsigned(4, 2)
    stream = bits.getvalue() + "0" * (-len(bits.getvalue()) % 32)
    fields = "sample_count -i 1024\nsample_rate -i 8000\nchannel_count -i 1\nsample_n_bytes -i 2\nsample_byte_format -s2 01\n"
    header = f"NIST_1A\n   1024\n{fields}sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n".encode().ljust(1024)
    return header + b"ajkg\x02" + int(stream, 2).to_bytes(len(stream) // 8)


def test_shorten_coded_sphere():
    data = shortened(SOUND[:1024])
    np.testing.assert_array_equal(read(data)[0][:, 0], SOUND[:1024])
    with pytest.raises(InputError, match="truncated"):
        decode(io.BytesIO(data[:-500]))


def test_validation_reads_only_a_shorten_files_header():
    Path("a.sph").write_bytes(shortened(SOUND[:1024])[:1024])
    write("data/wav.scp", "a a.sph")
    assert read_data_dir("data").tables["utt2dur"] == {"a": "0.128"}
