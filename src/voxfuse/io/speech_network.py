"""The weights of the speech detector: an archive with a matrix for each layer."""

import os

from voxfuse.arrays import Matrix
from voxfuse.errors import InputError
from voxfuse.frontend import speech_network
from voxfuse.io.tables import Table
from voxfuse.io.writer import write_table

SHIPPED = os.path.join(os.path.dirname(speech_network.__file__), "speech_network.ark")


def read_speech_network(name: str = "") -> list[Matrix]:
    """The layers in this file, or the package's own."""
    layers = [layer for _, layer in Table(f"ark:{name or SHIPPED}", "matrix", uniform=False)]
    if (shapes := [layer.shape for layer in layers]) != speech_network.SHAPES:
        raise InputError(f"{name or SHIPPED}: expected layers of shapes {speech_network.SHAPES}, got {shapes}")
    return layers


def write_speech_network(name: str, layers: list[Matrix]) -> None:
    with write_table(f"ark:{name}") as output:
        for depth, layer in enumerate(layers):
            output[f"layer{depth}"] = layer
