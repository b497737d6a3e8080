import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from support import run
from voxfuse.io.compression import as_read_back, write_compressed
from voxfuse.io.tables import Table
from voxfuse.io.writer import write_table

STEPS = {"two-byte": 65535, "one-byte": 255, "features": 63}


@given(
    arrays(np.float32, array_shapes(max_dims=2, max_side=20), elements=st.floats(-1e6, 1e6, width=32)),
    st.sampled_from(list(STEPS)),
)
def test_a_value_comes_back_to_within_a_step(array, method):
    error = np.abs(as_read_back(array, method) - array).max()
    assert error <= np.ptp(array) / STEPS[method] + 2e-6 * np.abs(array).max() + 1e-29


def test_features_take_a_byte_each_and_every_column_keeps_its_own_precision(rng):
    frames = (rng.standard_normal((3000, 4)) * [100, 10, 1, 1] + [0, 0, 0, 50]).astype("f")
    assert write_compressed(io.BytesIO(), frames, "features") < frames.size + 60
    assert ((as_read_back(frames, "features") - frames).std(0) < 0.02 * frames.std(0)).all()


@pytest.mark.parametrize("method", STEPS)
def test_kaldi_reads_the_same_values(kaldi, method, rng):
    entries = {"long": rng.standard_normal((600, 5)), "short": rng.standard_normal((2, 5)), "none": np.zeros((0, 5))}
    with write_table("ark:ours.ark", compress=method) as output:
        for key, matrix in entries.items():
            output[key] = matrix
    run("copy-feats", "ark:ours.ark", "ark:plain.ark")
    plain = dict(Table("ark:plain.ark", "matrix"))
    for key, matrix in Table("ark:ours.ark", "matrix"):
        np.testing.assert_allclose(plain[key], matrix, atol=1e-5)
        np.testing.assert_allclose(matrix.ravel(), entries[key].ravel(), atol=0.06)
