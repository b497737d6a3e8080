"""Checks that our output and the peer's are the same thing. Each returns an error to compare with a bound."""

import json
from pathlib import Path

import kaldiio
import numpy as np

from voxfuse.arrays import unit_length
from voxfuse.io.models import read_gmm, read_model
from voxfuse.io.trials import read_scores


def _pairs(folder: Path) -> zip:
    return zip(
        *((array for _, array in kaldiio.load_ark(str(folder / name))) for name in ("ours", "peer")), strict=True
    )


def tables(folder: Path) -> float:
    """The worst entry's root-mean-square difference, relative to its size."""
    return max(np.linalg.norm(ours - peer) / np.linalg.norm(peer) for ours, peer in _pairs(folder))


def energies(folder: Path) -> float:
    """LPCC and PLP share only their frames and column 0."""
    return max(np.abs(ours[:, 0] - peer[:, 0]).max() for ours, peer in _pairs(folder))


def statistics(folder: Path) -> float:
    ours, peer = (read_model(str(folder / name), "GMMACCS", MEANACCS="cd")[0] for name in ("ours", "peer"))
    return np.linalg.norm(ours - peer) / np.linalg.norm(peer)


def enrolment(folder: Path) -> float:
    """Kaldi's update has no prior, so the last model's offsets from the UBM are compared by their direction."""
    *_, (_, means) = kaldiio.load_ark(str(folder / "ours"))
    ubm, theirs = read_gmm(str(folder / "../2048/ubm"))[0], read_gmm(str(folder / "peer"))[0]
    moved = np.abs(theirs.means - ubm.means).max(1) > 1e-3
    return 1 - (unit_length((means - ubm.means)[moved]) * unit_length((theirs.means - ubm.means)[moved])).sum(1).min()


def gmm_scores(folder: Path) -> float:
    """The worst trial. Rounding can swap a frame's fifth and sixth components, which shows in a short test."""
    trials, scores = read_scores(str(folder / "ours"))
    likes = {
        name: dict(map(str.split, (folder / f"likes/{name}").read_text().splitlines()))
        for name in ("ubm", *trials.models.names)
    }
    return np.abs(
        scores - [float(likes[model][test]) - float(likes["ubm"][test]) for model, test, _ in trials.rows()]
    ).max()


def ivectors(folder: Path) -> float:
    """Kaldi's first dimension carries the UBM's means, and it prunes the posteriors."""
    ours, peer = (np.array(vectors) for vectors in zip(*_pairs(folder), strict=True))
    return np.linalg.norm(ours - peer[:, 1:]) / np.linalg.norm(ours)


def eer(folder: Path) -> float:
    return abs(json.loads((folder / "ours").read_text())["eer"] - float((folder / "peer").read_text()) / 100)
