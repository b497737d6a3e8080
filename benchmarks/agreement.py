"""Checks that our output and the peer's are the same thing. Each returns an error to compare with a bound."""

import json
from pathlib import Path

import kaldiio
import numpy as np

from peers import shell
from voxfuse.arrays import unit_length
from voxfuse.io.models import read_gmm, read_model
from voxfuse.io.text import read_map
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


def gmm_scores(models: str, feats: str, folder: Path) -> float:
    """The worst trial of the first three models, against Kaldi on lists of components that are in order.

    The timed peer is not the reference. Given gmm-gselect's lists as they come, best first, Kaldi takes a list
    whose ends are four apart for a run of five neighbours, and scores those instead.
    """
    trials, scores = read_scores(str(folder / "ours"))
    trials = trials.where(kept := trials.models.codes < 3)
    shell("copy-gselect ark:top ark,t:lists", folder)  # The timed peer has just made them.
    with (folder / "lists").open() as lists, (folder / "ordered").open("w") as ordered:
        for key, rest in (line.split(maxsplit=1) for line in lists):
            frames = (sorted(frame.split(), key=int) for frame in rest.split(";")[:-1])
            print(key, *(" ".join([*frame, ";"]) for frame in frames), file=ordered)

    def likes(model: str) -> dict[str, float]:
        shell(
            f"gmm-global-get-frame-likes --average=true --gselect=ark:ordered {models}/{model} ark:{feats} ark,t:own",
            folder,
        )
        return {key: float(value) for key, value in read_map(str(folder / "own")).items()}

    ubm, own = likes("ubm"), {name: likes(f"{name}.gmm") for name in trials.models.names}
    return np.abs(scores[kept] - [own[model][test] - ubm[test] for model, test, _ in trials.rows()]).max()


def ivectors(folder: Path) -> float:
    """Kaldi's first dimension carries the UBM's means, and it prunes the posteriors."""
    ours, peer = (np.array(vectors) for vectors in zip(*_pairs(folder), strict=True))
    return np.linalg.norm(ours - peer[:, 1:]) / np.linalg.norm(ours)


def score_lists(folder: Path) -> float:
    """The worst trial's difference, relative to the largest score. Both sides keep the order of the trials."""
    ours, peer = (np.loadtxt(folder / name, usecols=2) for name in ("ours", "peer"))
    return np.abs(ours - peer).max() / np.abs(peer).max()


def eer(folder: Path) -> float:
    """Ours is on the ROC's convex hull and Kaldi's on its steps. The gap is in its natural unit, targets^(-2/3)."""
    ours, peer = json.loads((folder / "ours").read_text()), float((folder / "peer").read_text()) / 100
    return abs(ours["eer"] - peer) * ours["num_target"] ** (2 / 3)
