#!/usr/bin/env python3
"""Train the network of find-speech. Each list has one audio file on each line.

The speech must be clean, since its own energy labels it. The music and the effects must hold no speech.

Usage: local/train_speech_network.py [options] <speech-list> <music-list> <effects-list> <network-out>
See also: local/train_speech_network.sh
"""

from typing import Annotated

from voxfuse.cli import log, progress, run

import numpy as np

from adam import Adam
from speech_scenes import Material, at_8_khz, scene
from voxfuse.arrays import Matrix, Vector, seeded_by
from voxfuse.errors import InputError, located
from voxfuse.frontend.speech_network import (
    BANDS,
    CHANNELS,
    DILATIONS,
    FRAMES_PER_STEP,
    MARGIN,
    SHAPES,
    activations,
    log_odds,
)
from voxfuse.io.audio import read_audio
from voxfuse.io.speech_network import write_network
from voxfuse.io.text import numbered_lines
from voxfuse.options import AT_LEAST_ONE

_BATCH_SCENES = 8
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.05
_PIECE_SAMPLES = 160000  # Long files are cut, so that every minute is drawn about as often.
_Scene = tuple[Matrix, Vector]


def _read_list(name: str) -> list[Vector]:
    pieces = []
    for _, file in progress(list(numbered_lines(name))):
        with located(file):
            samples = at_8_khz(*read_audio(file))
        pieces += [piece for piece in np.array_split(samples, len(samples) // _PIECE_SAMPLES + 1) if piece.any()]
    if not pieces:
        raise InputError(f"{name} lists no audio")
    return pieces


def _gradients(layers: list[Matrix], inputs: Matrix, labels: Vector) -> tuple[float, list[Matrix]]:
    """The summed cross-entropy, and its derivatives by each layer."""
    values = activations(layers, inputs)
    odds = log_odds(layers, values)
    error = (0.5 + 0.5 * np.tanh(odds / 2) - labels).astype(np.float32)[:, None]
    inside = slice(MARGIN, -MARGIN)
    gradients = [np.vstack([values[-1][inside].T @ error, error.sum(0)])]
    by_hidden = np.zeros_like(values[-1])
    by_hidden[inside] = error * layers[-1][:-1, 0]
    for depth in reversed(range(len(DILATIONS))):
        below, dilation = values[depth], DILATIONS[depth]
        by_output = by_hidden[inside] * (values[depth + 1][inside] > (below[inside] if depth else 0))
        taps = [slice(MARGIN + shift, shift - MARGIN) for shift in (-dilation, 0, dilation)]
        gradients.append(np.vstack([*(below[tap].T @ by_output for tap in taps), by_output.sum(0)]))
        if depth:
            for tap, weights in zip(taps, layers[depth][:-1].reshape(3, CHANNELS, CHANNELS), strict=True):
                by_hidden[tap] += by_output @ weights.T
    return float(np.sum(np.logaddexp(0, odds) - labels * odds)), gradients[::-1]


def _batch_gradients(layers: list[Matrix], batch: list[_Scene], rng: np.random.Generator) -> tuple[float, list[Matrix]]:
    """Means over the steps. The scenes are joined and cut again, so that some recordings are very short."""
    inputs = np.concatenate([_varied(inputs, rng) for inputs, _ in batch])
    labels = np.concatenate([labels for _, labels in batch])
    cuts = np.cumsum(np.exp(rng.uniform(np.log(15), np.log(1000), len(labels) // 15)).astype(int))
    cuts = cuts[cuts < len(labels)]
    pieces = zip(np.split(inputs, cuts), np.split(labels, cuts), strict=True)
    losses, gradients = zip(*(_gradients(layers, *piece) for piece in pieces), strict=True)
    return sum(losses) / len(labels), [np.sum(each, axis=0) / len(labels) for each in zip(*gradients, strict=True)]


def _varied(inputs: Matrix, rng: np.random.Generator) -> Matrix:
    """The scene with another smooth colouring of its spectrum."""
    waves = np.cos(np.outer(np.arange(1, 6), np.linspace(0, np.pi, BANDS)))
    colour = np.append(rng.normal(0, 0.08, len(waves)) @ waves, [0, 0])
    return inputs + np.tile(colour, FRAMES_PER_STEP).astype(np.float32)


def _train(scenes: list[_Scene], epochs: int) -> list[Matrix]:
    rng = seeded_by("speech network")
    layers = [rng.normal(0, 0.7 / np.sqrt(shape[0]), shape).astype(np.float32) for shape in SHAPES]
    batches = -(-len(scenes) // _BATCH_SCENES)
    adam = Adam(layers, epochs * batches, _LEARNING_RATE, _WEIGHT_DECAY)
    for epoch in range(epochs):
        losses = []
        for batch in np.array_split(rng.permutation(len(scenes)), batches):
            loss, gradients = _batch_gradients(layers, [scenes[index] for index in batch], rng)
            losses.append(loss)
            adam.update(gradients)
        log(f"Epoch {epoch + 1}: cross-entropy {np.mean(losses):.4f}")
    return layers


def main(
    speech: str,
    music: str,
    effects: str,
    network: str,
    *,
    scenes: Annotated[int, "Calls of 16 s to simulate", AT_LEAST_ONE] = 20000,
    epochs: Annotated[int, "Passes over them", AT_LEAST_ONE] = 16,
) -> str:
    material = Material(_read_list(speech), _read_list(music), _read_list(effects))
    layers = _train([scene(material, number) for number in progress(range(scenes))], epochs)
    write_network(network, layers)
    return f"Trained {sum(layer.size for layer in layers)} weights"


if __name__ == "__main__":
    run(main)
