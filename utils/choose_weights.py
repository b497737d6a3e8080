#!/usr/bin/env python3
"""Write an option file of weights for `fuse`, for egs/custom's parts when no development set can train them.

The supervector parts come first, and network.txt is the network's. Those have fixed weights. Any other system's scale
is unknown, so its scores are given the same spread over the trials as the sum of those has. No label is read.

Usage: utils/choose_weights.py [options] <scores>... <config-out>
See also: fuse, train-fusion
"""

import os
from typing import Annotated

from voxfuse.cli import run

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.io.text import write_lines
from voxfuse.io.trials import read_systems
from voxfuse.options import NON_NEGATIVE, POSITIVE
from voxfuse.scores.fusion import weighted_sum
from voxfuse.stages.fusing import parse_weights


def _spread(scores: Vector) -> float:
    with_speech = scores[np.isfinite(scores)]
    return float(with_speech.std()) if len(with_speech) and np.ptp(with_speech) else 1


def main(
    systems: list[str],
    config: str,
    *,
    supervector_parts: Annotated[int, "How many of them there are", NON_NEGATIVE] = 0,
    weights: Annotated[str, "Their weights, as for fuse"] = "",
    network_weight: Annotated[float, "The weight of the network's cosine beside them", POSITIVE] = 200,
) -> None:
    chosen = parse_weights(weights, supervector_parts).tolist() if supervector_parts else []
    if [os.path.basename(name) for name in systems[len(chosen) :][:1]] == ["network.txt"]:
        chosen.append(network_weight if len(systems) > 1 else 1)
    if len(chosen) < len(systems):
        scores = read_systems(systems)[1]
        wanted = _spread(weighted_sum(scores[:, : len(chosen)], np.array(chosen)))
        chosen += [wanted / _spread(column) for column in scores.T[len(chosen) :]]
    write_lines(config, ["--weights=" + ",".join(f"{weight:.6g}" for weight in chosen)])


run(main)
