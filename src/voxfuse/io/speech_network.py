"""The weights of the package's networks: each is an archive with a matrix for each layer."""

import os

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError
from voxfuse.frontend import speech_network, voice_network
from voxfuse.io.tables import Table
from voxfuse.io.writer import write_table

_FOLDER = os.path.dirname(speech_network.__file__)
SHIPPED = os.path.join(_FOLDER, "speech_network.ark")


def _read_network(name: str, expected: list[tuple[int, int]]) -> list[Matrix]:
    layers = [layer for _, layer in Table(f"ark:{name}", "matrix", uniform=False)]
    if (shapes := [layer.shape for layer in layers]) != expected:
        raise InputError(f"{name}: expected layers of shapes {expected}, got {shapes}")
    return layers


def read_speech_network(name: str = "") -> list[Matrix]:
    """The layers in this file, or the package's own."""
    return _read_network(name or SHIPPED, speech_network.SHAPES)


def read_voice_network() -> list[Matrix]:
    return _read_network(os.path.join(_FOLDER, "voice_network.ark"), voice_network.SHAPES)


def write_network(name: str, layers: list[Matrix]) -> None:
    with write_table(f"ark:{name}") as output:
        for depth, layer in enumerate(layers):
            output[f"layer{depth}"] = layer
