"""A GMM and the features that go with it."""

from typing import Annotated, TypeVar

from voxfuse.gmm.adapted import MAX_TOP
from voxfuse.gmm.posteriors import Aligner
from voxfuse.io.models import read_gmm
from voxfuse.io.origin import Origin
from voxfuse.io.tables import Lookup, Table
from voxfuse.options import Range

Top = Annotated[int, "UBM components used for each frame", Range(1, MAX_TOP)]
_Reader = TypeVar("_Reader", Table, Lookup)


def open_frames(gmm_file: str, feats: str, reader: type[_Reader]) -> tuple[Aligner, _Reader, Origin]:
    """The GMM, the features, and the origin of what is made from both. Any mismatch is refused."""
    gmm, origin = read_gmm(gmm_file)
    table = reader(feats, "matrix")
    table.expect_width(gmm.dim, f"the GMM {gmm_file}")
    return Aligner(gmm), table, origin.agree(gmm_file, table.origin, table.name)
