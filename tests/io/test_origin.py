from dataclasses import make_dataclass

import pytest

from voxfuse.errors import InputError
from voxfuse.io.origin import Origin, describe

Earlier = make_dataclass("Earlier", [("bins", int, 23), ("rasta", bool, False)])
Later = make_dataclass("Later", [("bins", int, 23), ("warp", float, 1), ("rasta", bool, False)])
OtherDefault = make_dataclass("OtherDefault", [("bins", int, 40), ("rasta", bool, False)])
FIRST_RELEASE = "tool --bins=23 --rasta=false"


def origin(stage):
    return Origin((stage if isinstance(stage, str) else describe("tool", stage),))


@pytest.mark.parametrize("stored", [Earlier(), OtherDefault(bins=23), FIRST_RELEASE])
def test_a_new_option_at_its_default_agrees_with_stored_files(stored):
    assert origin(stored).agree("a", origin(Later()), "b") == origin(stored)
    assert origin(Later()).agree("a", origin(stored), "b") == origin(Later())


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        (Later(warp=0.9), FIRST_RELEASE, "a has 'tool --warp=0.9' where b has 'tool'"),
        (Earlier(), Later(warp=0.9), "a has 'tool' where b has 'tool --warp=0.9'"),
        (Later(rasta=True), FIRST_RELEASE, "'tool --rasta=true' where b has 'tool --rasta=false'"),
        (Earlier(), OtherDefault(), "'tool --bins=23' where b has 'tool --bins=40'"),
        ("tool model=1a --length-norm", "tool model=1a", "'tool --length-norm' where"),
        ("tool model=1a", "other model=1a", "'tool' where b has 'other'"),
    ],
)
def test_any_other_difference_is_named(ours, theirs, message):
    with pytest.raises(InputError, match=message):
        origin(ours).agree("a", origin(theirs), "b")
