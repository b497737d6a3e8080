import os
import pickle
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from support import ROOT, load, run, save, sh, write
from voxfuse.errors import InputError
from voxfuse.io.origin import Origin
from voxfuse.io.specifiers import parse_rspecifier, parse_wspecifier
from voxfuse.io.tables import Lookup, Table
from voxfuse.io.writer import write_table

KEYS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
VALUES = st.floats(allow_nan=False, allow_infinity=False, width=32)
GRID = np.arange(24, dtype="f").reshape(6, 4)


@given(st.data(), st.sampled_from(["matrix", "vector"]), st.booleans())
def test_what_is_written_is_read_back_every_way(data, kind, text):
    ndim = 2 if kind == "matrix" else 1
    shapes = array_shapes(min_dims=ndim, max_dims=ndim, min_side=0, max_side=4)
    entries = data.draw(st.dictionaries(KEYS, arrays("f", shapes, elements=VALUES), min_size=1, max_size=4))
    with write_table(f"ark,scp{',t' * text}:a b.ark,a.scp") as table:
        for key, value in entries.items():
            table[key] = value
    for rspecifier in "ark:a b.ark", "scp:a.scp", "ark,b,s,cs,o,bg:cat 'a b.ark' |":
        for found in load(rspecifier, kind), Lookup(rspecifier, kind, uniform=False):
            assert list(found) == list(entries)
            for key, value in entries.items():
                assert found[key].tolist() == (value.tolist() if value.size else [])


@pytest.mark.parametrize("options", ["", ",t"])
@pytest.mark.parametrize("reader", [load, lambda name: dict(Lookup(name, "matrix"))])
def test_every_cut_inside_an_entry_is_an_error(options, reader):
    with write_table(f"ark{options}:whole.ark") as table:
        table["key"] = GRID[:2]
    whole = Path("whole.ark").read_bytes().rstrip(b"\n")
    for size in range(1, len(whole)):
        Path("cut.ark").write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"cut\.ark"):
            reader("ark:cut.ark")


def test_a_pickle_is_never_loaded():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    for prefix in b"key PKL", b"key \0BPKL ":
        Path("a.ark").write_bytes(prefix + pickle.dumps(Trap()))
        with pytest.raises(InputError):
            load("ark:a.ark")
    assert not Path("ran").exists()


@pytest.mark.parametrize("rows", [2**31 - 1, 2**24, -1])
@pytest.mark.parametrize("rspecifier", ["ark:a.ark", "ark:cat a.ark |"])
def test_a_false_size_is_refused(rows, rspecifier):
    Path("a.ark").write_bytes(b"key \0BFM " + struct.pack("<bibi", 4, rows, 4, 40))
    with pytest.raises(InputError, match=r"limit|truncated"):
        load(rspecifier)


@pytest.mark.parametrize("pipe", ["cat a.ark; exit 3 |", "false | cat a.ark |", "no-such-program |"])
def test_a_failed_pipe_is_an_error(pipe):
    save("a.ark", {"a": GRID})
    for reader in load, lambda name: Lookup(name, "matrix"):
        with pytest.raises(InputError, match="failed with status"):
            reader(f"ark:{pipe}")
    with pytest.raises(InputError, match="failed with status 4"), write_table("ark:| cat > /dev/null; exit 4") as table:
        table["a"] = GRID


def test_ranges_are_inclusive_and_checked():
    save("a.ark", {"a": GRID})
    write("a.scp", "rows a.ark:2[1:2]", "both a.ark:2[0:0,1:3]", "columns a.ark:2[:,2:2]", "late a.ark:2[4:7]")
    found = load("scp:a.scp")
    for key, expected in {"rows": GRID[1:3], "both": GRID[:1, 1:], "columns": GRID[:, 2:3], "late": GRID[4:]}.items():
        np.testing.assert_array_equal(found[key], expected)
    for span in "[6:7]", "[0:20]", "[3:1]", "[0:1,0:4]", "[x]":
        with pytest.raises(InputError, match="range"):
            load(f"scp:{write('a.scp', 'a a.ark:2' + span)}")


def test_the_p_option_skips_a_bad_entry_and_goes_on():
    save("a.ark", {"a": GRID})
    write("a.scp", "one a.ark:2", "bad missing.ark:2", "two a.ark:2")
    assert list(load("scp,p:a.scp")) == list(Lookup("scp,p:a.scp", "matrix")) == ["one", "two"]
    with pytest.raises(InputError, match=r"bad.*missing\.ark"):
        load("scp,p,np:a.scp")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a [ 1 ]\na [ 2 ]", "twice"),
        ("a [ 1 nan ]", "NaN"),
        ("a [ 1 ]\nb [ 1 2 ]", "dimension"),
        ("a [\n 1 2\n 3 4 ]", "vector"),
    ],
)
def test_bad_entries_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        dict(Table(f"ark:{write('a.ark', text)}", "vector"))


def test_a_failed_write_leaves_the_earlier_output_and_nothing_else():
    with write_table("ark,scp:a.ark,a.scp") as table:
        table["old"] = GRID
    for key, value in ("two words", GRID), ("nan", GRID * np.nan):
        with pytest.raises(InputError), write_table("ark,scp:a.ark,a.scp") as table:
            table["new"] = GRID
            table[key] = value
    assert sorted(os.listdir()) == ["a.ark", "a.scp"]
    assert list(load("scp:a.scp")) == ["old"]


def test_the_record_of_a_replaced_file_is_ignored():
    with write_table("ark,scp:a.ark,a.scp", Origin(("mfcc",))) as table:
        table["a"] = GRID
    assert Table("scp:a.scp", "matrix").origin == Origin(("mfcc",))
    write("a.ark", "a [ 1 ]")
    assert Table("ark:a.ark", "vector").origin == Origin()


@pytest.mark.parametrize(
    "specifier", ["a.ark", "ark:", "ark,x:a", "scp,ark:a,b", "ark,scp:a", "ark,scp:-,b", "ark,scp:a,b,c"]
)
def test_bad_specifiers(specifier):
    for parse in parse_rspecifier, parse_wspecifier:
        with pytest.raises(InputError):
            parse(specifier)


def test_reading_does_not_depend_on_assert():
    run(sys.executable, "-O", ROOT / "bin/copy-table", save("a.ark", {"a": GRID}), "ark:b.ark")
    np.testing.assert_array_equal(load("ark:b.ark")["a"], GRID)


@pytest.mark.parametrize("method", [1, 2, 3, 5])
def test_archives_pass_to_kaldi_and_back_even_compressed(kaldi, rng, method):
    entries = {"empty": np.zeros((0, 3)), "long": rng.normal(size=(700, 5)), "short": rng.normal(size=(3, 5))}
    save("ours.ark", entries)
    sh(f"""copy-feats ark:ours.ark ark,t:text.ark
           copy-feats --compress=true --compression-method={method} ark:ours.ark ark,scp:small.ark,small.scp
           copy-feats scp:small.scp ark:expanded.ark""")  # fmt: skip
    assert load("ark:text.ark")["empty"].size == load("ark:small.ark")["empty"].size == 0
    for key in "long", "short":
        np.testing.assert_allclose(load("ark:text.ark")[key], entries[key], atol=1e-5)
        np.testing.assert_allclose(load("scp:small.scp")[key], load("ark:expanded.ark")[key], atol=1e-5)
