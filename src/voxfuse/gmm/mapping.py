"""Feature mapping: frames move from their most likely channel's model into the root's space."""

import numpy as np

from voxfuse.arrays import Matrix
from voxfuse.gmm.bank import ModelBank
from voxfuse.gmm.model import DiagGmm, unpack_model
from voxfuse.gmm.posteriors import Aligner

_TOP = 5


class FeatureMapper:
    def __init__(self, root: DiagGmm, channels: list[Matrix]) -> None:
        """`channels` are packed models, adapted from the root."""
        self._root = Aligner(root)
        self._bank = ModelBank(root, len(channels), squares=True)
        self._channels = []
        for slot, packed in enumerate(channels):
            self._bank[slot] = packed
            model = unpack_model(root, packed)
            scales = np.sqrt(root.variances / model.variances)
            offsets = root.means - model.means * scales
            self._channels.append((Aligner(model), scales.astype(np.float32), offsets.astype(np.float32)))

    def __call__(self, frames: Matrix) -> tuple[Matrix, int]:
        """The mapped frames, and the index of the channel that was chosen."""
        selection = self._root.select(frames, _TOP, squares=True)
        channel = int(np.argmax(self._bank.log_likelihood_ratios([selection], [np.arange(len(self._channels))])[0]))
        aligner, scales, offsets = self._channels[channel]
        best = aligner.select(frames, top=1).components[:, 0]
        return frames * scales.take(best, axis=0) + offsets.take(best, axis=0), channel
