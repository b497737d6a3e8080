#!/usr/bin/env python3
"""Train the network of split-speakers, on the background speakers of the open-speech protocol.

Usage: local/train_voice_network.py [options] <librispeech-dir> <network-out>
 e.g.: local/train_voice_network.py LibriSpeech src/voxfuse/frontend/voice_network.ark
"""

from typing import Annotated

from voxfuse.cli import log, progress, run

import numpy as np

from adam import Adam
from librispeech import background_speakers, corpus_root
from voice_scenes import EXCERPTS, PEOPLE, Scenes, voices_of
from voxfuse.arrays import Matrix, seeded_by, softmax
from voxfuse.frontend.voice_network import SHAPES, activations, outputs
from voxfuse.io.speech_network import write_network
from voxfuse.options import AT_LEAST_ONE

_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.1
_SHARPNESS = 12  # Cosines are multiplied by this before the softmax.
_LOG_EVERY = 500


def gradients(layers: list[Matrix], inputs: Matrix, people: int) -> tuple[float, list[Matrix]]:
    """The cross-entropy with which each excerpt picks out its own person's among the rest, and its derivatives."""
    values, count = activations(layers, inputs), people * EXCERPTS
    by_excerpt = values[-1].reshape(count, -1, values[-1].shape[1])
    pooled = by_excerpt.mean(axis=1)
    vectors = outputs(layers, pooled)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units, itself = vectors / lengths, np.eye(count, dtype=np.float32)
    chosen = softmax(_SHARPNESS * units @ units.T - 100 * itself)
    wanted = (np.eye(people, dtype=np.float32).repeat(EXCERPTS, 0).repeat(EXCERPTS, 1) - itself) / (EXCERPTS - 1)
    by_cosine = (chosen - wanted) * (_SHARPNESS / count)
    by_unit = (by_cosine + by_cosine.T) @ units
    by_vector = (by_unit - units * np.sum(by_unit * units, axis=1, keepdims=True)) / lengths
    found = [np.vstack([pooled.T @ by_vector, by_vector.sum(0)])]
    by_hidden = (by_vector @ layers[-1][:-1].T / by_excerpt.shape[1]).repeat(by_excerpt.shape[1], axis=0)
    for depth in reversed(range(len(layers) - 1)):
        by_hidden *= values[depth + 1] > 0
        found.append(np.vstack([values[depth].T @ by_hidden, by_hidden.sum(0)]))
        if depth:
            by_hidden = by_hidden @ layers[depth][:-1].T
    return -float(np.sum(wanted * np.log(chosen + 1e-30))) / count, found[::-1]


def train(scenes: Scenes, steps: int) -> list[Matrix]:
    rng = seeded_by("voice network")
    layers = [rng.normal(0, 1 / np.sqrt(shape[0]), shape).astype(np.float32) for shape in SHAPES]
    adam, losses = Adam(layers, steps, _LEARNING_RATE, _WEIGHT_DECAY), []
    for step in range(1, steps + 1):
        loss, found = gradients(layers, scenes.draw(), PEOPLE)
        adam.update(found)
        losses.append(loss)
        if step % _LOG_EVERY == 0:
            log(f"Scene {step}: cross-entropy {np.mean(losses[-_LOG_EVERY:]):.3f}")
    return layers


def main(librispeech: str, network: str, *, scenes: Annotated[int, "Scenes to train on", AT_LEAST_ONE] = 8000) -> str:
    speakers = background_speakers(corpus_root(librispeech), "")
    people = [voices for name in progress(sorted(speakers)) if (voices := voices_of(name, speakers[name]))]
    write_network(network, train(Scenes(people), scenes))
    return f"Trained on {len(people)} people"


if __name__ == "__main__":
    run(main)
