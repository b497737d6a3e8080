import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fuzz


@pytest.mark.parametrize("name", fuzz.TARGETS)
@settings(max_examples=7 * settings().max_examples)
@given(data=st.data())
def test_a_damaged_file_gives_a_result_or_a_message_in_little_memory(name, data):
    content = bytearray(data.draw(st.sampled_from(fuzz.seeds(name))))
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, min(len(content), 200)))
        content[start : start + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=4))
    tracemalloc.start()
    fuzz.feed(name, bytes(content[: data.draw(st.none() | st.integers(0, len(content)))]), ".")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
