import contextlib
import io
import pickle
from pathlib import Path

import kaldiio
import numpy as np
import pytest

from support import load, save, write
from voxfuse.errors import InputError
from voxfuse.io.tables import Lookup

VALUES = [1, -2, 4]


@pytest.mark.parametrize("shape", [(3,), (1, 3), (1, 1, 3)])
@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f8", "i1"])
def test_npy_entries_are_vectors(shape, dtype):
    np.save("my a.npy", np.array(VALUES, dtype).reshape(shape))
    scp = "scp:" + write("list.scp", "file my a.npy", "pipe cat 'my a.npy' |")
    for table in load(scp, "vector"), Lookup(scp, "vector"):
        assert [vector.tolist() for vector in table.values()] == [VALUES, VALUES]


def test_an_npy_matrix_keeps_its_order_and_is_no_vector():
    grid = np.arange(6.0).reshape(2, 3)
    np.save("a.npy", np.asfortranarray(grid))
    scp = "scp:" + write("list.scp", "a a.npy")
    assert load(scp)["a"].tolist() == grid.tolist()
    with pytest.raises(InputError, match="expected a vector, got a matrix of 2 rows"):
        load(scp, "vector")


@pytest.mark.parametrize("compression", [None, 2, 3, 5])
def test_one_row_matrices_are_vectors(compression):
    kaldiio.save_ark("rows.ark", {"a": np.array([VALUES], "f")}, compression_method=compression)
    np.testing.assert_allclose(Lookup("ark:rows.ark", "vector")["a"], VALUES, atol=0.05)


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


def test_pickles_are_never_loaded():
    np.save("a.npy", np.array([Trap()]))
    np.savez("a.npz", VALUES)
    Path("a.pkl").write_bytes(pickle.dumps(Trap()))
    for name in "a.npy", "a.npz", "a.pkl":
        with pytest.raises(InputError, match="never loaded"):
            load("scp:" + write("list.scp", f"a {name}"), "vector")
    assert not Path("unpickled").exists()


def test_a_cut_doubled_or_damaged_npy_is_refused(rng):
    np.save(stream := io.BytesIO(), np.array(VALUES, "f"))
    whole, scp = stream.getvalue(), "scp:" + write("list.scp", "a a.npy")
    for data in [whole[:size] for size in range(0, len(whole), 3)] + [whole * 2]:
        Path("a.npy").write_bytes(data)
        with pytest.raises(InputError, match=r"list\.scp: a"):
            load(scp, "vector")
    for place in range(1, 80):  # Any other exception would be a traceback.
        Path("a.npy").write_bytes(whole[:place] + rng.bytes(1) + whole[place + 1 :])
        with contextlib.suppress(InputError):
            load(scp, "vector")


def test_an_scp_line_may_name_a_whole_archive():
    save("all.ark", {"a": [1.0, 2], "b": [3.0, 4]})
    found = load("scp:" + write("list.scp", "b all.ark", "a all.ark"), "vector")
    assert {key: vector.tolist() for key, vector in found.items()} == {"a": [1, 2], "b": [3, 4]}
    with pytest.raises(InputError, match=r"list\.scp: c: all\.ark is an archive that lacks this key"):
        load("scp:" + write("list.scp", "c all.ark"), "vector")
