#!/usr/bin/env python3
"""Copy an ONNX model into an experiment, if extract-embeddings can run it with these options.

Usage: utils/copy_network.py [options] <model.onnx> <copy.onnx>
See also: extract-embeddings
"""

import shutil

from voxfuse.cli import run

from voxfuse.arrays import seeded_by
from voxfuse.io.speaker_network import SpeakerNetwork
from voxfuse.stages.embeddings import Embedder, EmbeddingOptions


def main(model: str, copy: str, *, options: EmbeddingOptions) -> None:
    network = SpeakerNetwork(model)
    Embedder(network, options).of_chunk(seeded_by("noise").normal(0, 1000, network.rate).astype("f"), network.rate)
    shutil.copyfile(model, copy)


run(main)
