import sys
from pathlib import Path

import numpy as np
import pytest

from support import load, run, unavailable, write
from tiny_network import WEIGHTS, build, embedding_of, write_network
from voxfuse.errors import InputError
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import write_wav
from voxfuse.io.recordings import Recording
from voxfuse.io.speaker_network import SpeakerNetwork
from voxfuse.io.tables import InMemory
from voxfuse.stages.embeddings import Embedder, EmbeddingOptions


def embed(samples, rate=8000, decisions=None, model=None, **options):
    embedder = Embedder(SpeakerNetwork(model or write_network()), EmbeddingOptions(**{"find_speech": False} | options))
    return embedder(Recording("a", samples, rate, ""), None if decisions is None else InMemory("s", [("a", decisions)]))


def makers_features(samples, window):
    try:
        import kaldi_native_fbank as knf
    except ImportError:
        unavailable("kaldi-native-fbank")
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    fbank = knf.OnlineFbank(options)
    fbank.accept_waveform(16000, samples)
    frames = np.array([fbank.get_frame(index) for index in range(fbank.num_frames_ready)])
    return frames - frames.mean(0)


@pytest.mark.parametrize(
    ("marks", "window", "scale"),
    [
        ({"input_name": "feats"}, "hamming", 1),
        ({"input_name": "feature"}, "povey", 32768),
        ({"input_name": "x", "framework": "3d-speaker", "sample_rate": "16000"}, "povey", 32768),
    ],
)
def test_each_makers_model_gets_its_own_features(speech, marks, window, scale):
    quiet = speech / 8  # Some bands are at the logarithm's floor on one scale, and not on the other.
    expected = embedding_of(makers_features(quiet / scale, window))
    np.testing.assert_allclose(embed(quiet, 16000, model=write_network(**marks)), expected, atol=2e-3)


def test_telephone_audio_is_resampled_up_and_its_empty_band_is_flat(speech):
    wide = resample(speech, 8000, 16000)
    frames = makers_features(wide, "hamming")
    np.testing.assert_allclose(embed(speech, flatten_empty_band=False), embedding_of(frames), atol=0.02)
    frames[:, 60:] = 0
    np.testing.assert_allclose(embed(speech), embedding_of(frames), atol=2e-3)


def test_a_narrow_band_system_hears_nothing_above_its_band(speech, rng):
    wide = resample(speech, 8000, 16000)
    whistle = (900 * np.sin(np.arange(len(wide)) * 2.4) * np.hanning(len(wide))).astype("f")
    np.testing.assert_allclose(
        embed(wide + whistle, 16000, sample_frequency=8000), embed(wide, 16000, sample_frequency=8000), atol=0.01
    )
    with pytest.raises(InputError, match="below the 16000 Hz"):
        embed(speech, sample_frequency=16000)


@pytest.mark.parametrize("rate", [8000, 22050])
def test_only_the_marked_speech_counts(speech, rng, rate):
    spoken, noise = speech[: 2 * rate], rng.normal(0, 9000, rate).astype("f")
    samples = np.concatenate([noise, spoken[:rate], noise, spoken[rate:]])
    decisions = np.repeat([0.0, 1, 0, 1], 100)
    np.testing.assert_array_equal(embed(samples, rate, decisions), embed(spoken, rate))
    with pytest.raises(InputError, match="do not fit its 300 speech decisions"):
        embed(samples, rate, decisions[:300])
    with pytest.raises(InputError, match="not all 0 or 1"):
        embed(samples, rate, decisions / 2)


def test_long_speech_is_the_mean_of_equal_chunks(speech):
    expected = np.mean([embed(chunk) for chunk in np.split(speech[:36000], 3)], 0)
    np.testing.assert_allclose(embed(speech[:36000], chunk_seconds=2), expected, atol=1e-5)


@pytest.mark.parametrize(("count", "has_vector"), [(0, False), (199, False), (200, False), (280, True), (2000, True)])
def test_very_short_speech(speech, count, has_vector):
    assert bool(embed(speech[9000:][:count]).size) == has_vector


def test_digital_silence_is_no_speaker():
    assert not embed(np.zeros(9000, np.int16)).size


def test_the_tool_finds_the_speech_itself_and_reports_to_nobody(speech, rng):
    write_wav("a.wav", speech, 8000)
    write_wav("hiss.wav", rng.normal(0, 300, 16000), 8000)
    wav = f"scp:{write('wav.scp', 'a a.wav', 'hiss hiss.wav')}"
    home = Path("home").absolute()
    home.mkdir()
    env = {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    assert "hiss has no speech" in run("extract-embeddings", write_network(), wav, "ark:own", env=env).stderr
    assert not list(home.rglob("*onnxruntime*"))  # Its telemetry would keep a device id there.
    run("find-speech", wav, "ark:speech")
    run("extract-embeddings", "--speech=ark:speech", "tiny.onnx", wav, "ark:given")
    own, given = load("ark:own", "vector"), load("ark:given", "vector")
    assert (own["a"].size, own["hiss"].size) == (24, 0)
    np.testing.assert_array_equal(own["a"], given["a"])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"input_name": "x"}, "give --maker"),
        ({"framework": "nemo"}, "its framework 'nemo'"),
        ({"shape": ("B", 80, "T")}, r"it takes feats \['B', 80, 'T'\]"),
        ({"shape": ("B", 200, 80)}, "any frames"),
        ({"sample_rate": "fast"}, "its sample_rate: expected a whole number"),
        ({"weights": WEIGHTS[:, 0].copy()}, "is no speaker model"),
        ({"weights": WEIGHTS * np.float32("nan")}, "gave NaN"),
    ],
)
def test_a_wrong_model_is_named(speech, keywords, message):
    with pytest.raises(InputError, match=f"tiny.onnx.*{message}"):
        embed(speech, model=write_network(**keywords))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 a PyTorch checkpoint", b"version https://git-lfs"])
def test_a_file_that_is_no_model(content):
    Path("model").write_bytes(content)
    with pytest.raises(InputError, match="model: onnxruntime cannot load it"):
        SpeakerNetwork("model")


def test_a_model_cannot_read_other_files():
    model = build()
    import onnx

    onnx.save(model, "split.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    with pytest.raises(InputError, match="external data"):
        SpeakerNetwork("split.onnx")
    onnx.save(onnx.load("split.onnx"), "whole.onnx")  # As the message advises.
    assert SpeakerNetwork("whole.onnx").filters == 80


def test_without_onnxruntime(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match="pip install onnxruntime"):
        SpeakerNetwork(write("model.onnx", "anything"))
