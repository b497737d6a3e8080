"""A GMM with the features that go with it: MAP adaptation and feature mapping."""

from typing import Annotated, TypeVar

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError, located
from voxfuse.gmm.adaptation import MapOptions, map_adapt
from voxfuse.gmm.adapted import MAX_TOP
from voxfuse.gmm.mapping import FeatureMapper
from voxfuse.gmm.model import DiagGmm, pack_model
from voxfuse.gmm.posteriors import Aligner
from voxfuse.io.models import read_gmm
from voxfuse.io.origin import Origin
from voxfuse.io.tables import Keyed, Lookup, Table
from voxfuse.options import Range
from voxfuse.stages.speakers import report_silent

Top = Annotated[int, "UBM components used for each frame", Range(1, MAX_TOP)]
_Reader = TypeVar("_Reader", Table, Lookup)


def open_frames(gmm_file: str, feats: str, reader: type[_Reader]) -> tuple[Aligner, _Reader, Origin]:
    """The GMM, the features, and the origin of what is made from both. Any mismatch is refused."""
    gmm, origin = read_gmm(gmm_file)
    table = reader(feats, "matrix")
    table.expect_width(gmm.dim, f"the GMM {gmm_file}")
    return Aligner(gmm), table, origin.agree(gmm_file, table.origin, table.name)


def adapt_model(
    ubm: Aligner, name: str, feats: Keyed, keys: list[str], options: MapOptions, allow_silent: bool
) -> tuple[Matrix, int]:
    """The model of these recordings as it is stored, and the frames behind it. With none, it is empty."""
    with located(f"model {name}"):
        model, frames = map_adapt(ubm, lambda: (feats[key] for key in keys), options)
    packed = pack_model(model, options.means_only)
    if not frames:
        report_silent(name, allow_silent)
        return packed[:0], 0
    return packed, frames


class ChannelMapper:
    """Feature mapping, by a table of channel models that were adapted from the root."""

    def __init__(self, root: DiagGmm, channels: Lookup) -> None:
        self.names = sorted(channels)
        if not self.names:
            raise InputError(f"{channels.name} has no channel models")
        self.models = [channels[name] for name in self.names]
        with located(channels.name):
            self._mapper = FeatureMapper(root, self.models)

    def __call__(self, frames: Matrix) -> tuple[Matrix, str | None]:
        """The mapped frames and the channel that they were mapped from, if there are any."""
        if not len(frames):
            return frames, None
        mapped, channel = self._mapper(frames)
        return mapped, self.names[channel]
