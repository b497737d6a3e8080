from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import save
from voxfuse.errors import InputError
from voxfuse.io.mapped import map_matrix, map_vectors
from voxfuse.io.models import read_array, write_array
from voxfuse.io.origin import Origin
from voxfuse.io.tables import InMemory, Lookup
from voxfuse.scores.backends import Cosine
from voxfuse.vectors.nap import remove_directions


def outcome(read):
    try:
        return {key: array.tolist() for key, array in read().items()}
    except InputError as error:
        return str(error)


@given(st.integers(0, 70), st.sampled_from([b"", b"a ", b"\n", b"\4", b"a \0BFV \4\1\0\0\0\0\0\0\0"]))
def test_a_mapped_archive_reads_as_any_other_even_if_it_is_cut(size, ending):
    save("whole.ark", {"a": [1.0, 2], "silent": [], "ccc": [3.0, 4]})
    Path("cut.ark").unlink(missing_ok=True)
    Path("cut.ark").write_bytes(Path("whole.ark").read_bytes()[:size] + ending)
    assert isinstance(map_vectors("ark:whole.ark"), InMemory)
    assert outcome(lambda: map_vectors("ark:cut.ark")) == outcome(lambda: Lookup("ark:cut.ark", "vector"))


@pytest.mark.parametrize("count", [1, 30])
def test_mapped_directions_remove_what_read_ones_do(count, rng):
    write_array("nap.mat", np.linalg.qr(rng.normal(size=(9000, 50)))[0].T.astype(np.float32), Origin())
    mapped, read = map_matrix("nap.mat")[0], read_array("nap.mat", 2)[0].astype(float)
    assert not mapped.flags.aligned
    vectors = rng.normal(size=(count, 9000)).astype(np.float32)
    np.testing.assert_allclose(remove_directions(vectors.copy(), mapped), vectors - vectors @ read.T @ read, atol=1e-5)


def test_nan_in_a_mapped_file_is_refused():
    nan = np.float32("nan").tobytes()
    write_array("nap.mat", np.ones((2, 2), np.float32), Origin())
    save("cohort.ark", {"a": [1.0, 2]})
    for file in Path("nap.mat"), Path("cohort.ark"):
        file.write_bytes(file.read_bytes()[:-4] + nan)
    with pytest.raises(InputError, match="finite"):
        map_matrix("nap.mat")
    model, test = map_vectors("ark:cohort.ark")["a"], np.ones(2, np.float32)
    backend = Cosine(model, 1)
    backend.load(0, model)
    for score in lambda: backend.score_slots([test], [np.array([0])]), lambda: backend.score(model, [test]):
        with pytest.raises(InputError, match="NaN"):
            score()
