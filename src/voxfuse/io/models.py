"""Model files: Kaldi's tagged objects, such as `<DiagGMM> <WEIGHTS> … </DiagGMM>`, binary or text.

A field named in lower case has no tag in the file, and is known by its place, as in Kaldi's `<Plda>`.
"""

import io
import struct
import zlib
from typing import BinaryIO

import numpy as np

from voxfuse.arrays import Array, all_finite, converted
from voxfuse.errors import InputError, located
from voxfuse.gmm.model import MAX_COMPONENTS, DiagGmm
from voxfuse.gmm.posteriors import Stats
from voxfuse.io.compression import Method, write_compressed
from voxfuse.io.objects import BINARY, read_binary, read_exactly, read_object, read_text, read_word, write_object
from voxfuse.io.origin import Origin, read_origin, write_origin
from voxfuse.io.streams import open_input, open_output
from voxfuse.scores.fusion import Fusion
from voxfuse.vectors.plda import Plda

# Kaldi's three integer fields, with how each is packed; every other field is a matrix or a vector.
_INTEGERS = {"VECSIZE": (4, "<bi"), "NUMCOMPONENTS": (4, "<bi"), "FLAGS": (-2, "<bH")}
_NAMES = "INPUTS"  # Our one field of text: words with commas between them.
_ALL_MOMENTS = 15


def _read_fields(stream: BinaryIO, tag: str, names: list[str]) -> dict[str, Array]:
    start = stream.read(2)
    binary = start == BINARY
    opening = (b"" if binary else start.strip()) + read_word(stream)
    if opening.decode("utf-8-sig", "replace") != f"<{tag}>":
        raise InputError(f"expected a model that starts with <{tag}>, got {opening[:20]!r}")
    fields = {name: read_binary(stream) if binary else read_text(stream) for name in names if name.islower()}
    while (word := read_word(stream).decode("latin-1")) != f"</{tag}>":
        if not (word.startswith("<") and word.endswith(">")):
            raise InputError(f"truncated or damaged: expected </{tag}>, got {word[:20]!r}")
        if word[1:-1] == _NAMES:
            fields[_NAMES] = np.array(read_word(stream, limit=1 << 20).decode(errors="replace").split(","))
        elif word[1:-1] not in _INTEGERS:
            fields[word[1:-1]] = read_binary(stream) if binary else read_text(stream)
        elif binary:
            read_exactly(stream, struct.calcsize(_INTEGERS[word[1:-1]][1]))
        else:
            read_word(stream)
    return fields


def read_model(name: str, tag: str, **shapes: str) -> list[Array]:
    """The named fields in float64. A shape has a letter for each axis, and equal letters are equal sizes."""
    with open_input(name) as stream, located(name):
        return _checked(_read_fields(stream, tag, list(shapes)), **shapes)


def _checked(fields: dict[str, Array], **shapes: str) -> list[Array]:
    sizes: dict[str, int] = {}
    for field, axes in shapes.items():
        if field not in fields:
            raise InputError(f"<{field}> is missing")
        shape = fields[field].shape
        if len(shape) != len(axes) or any(
            sizes.setdefault(a, n) != n or not n for a, n in zip(axes, shape, strict=True)
        ):
            raise InputError(f"the shape {shape} of <{field}> does not fit the rest")
        if not all_finite(fields[field]):
            raise InputError(f"<{field}> holds NaN or infinity")
    return [fields[field].astype(float) for field in shapes]


def write_model(name: str, tag: str, origin: Origin, **fields: Array | int | str) -> None:
    with open_output(name) as stream:
        stream.write(BINARY + f"<{tag}> ".encode())
        for field, value in fields.items():
            stream.write(b"" if field.islower() else f"<{field}> ".encode())
            if isinstance(value, int):
                stream.write(struct.pack(_INTEGERS[field][1], _INTEGERS[field][0], value))
            elif isinstance(value, str):
                stream.write(f"{value} ".encode())
            else:
                encoded = io.BytesIO()
                write_object(encoded, _finite(name, value))
                stream.write(encoded.getbuffer()[len(BINARY) :])
        stream.write(f"</{tag}> ".encode())
    write_origin(name, origin)


def read_array(name: str, ndim: int) -> tuple[Array, Origin]:
    """A file that is one Kaldi vector or matrix."""
    with open_input(name) as stream, located(name):
        array = read_object(stream)
        if array.ndim != ndim or not array.size or not all_finite(array):
            raise InputError(f"expected one {'vector' if ndim == 1 else 'matrix'} of finite numbers")
    return array, read_origin(name)


def write_array(name: str, array: Array, origin: Origin, compress: Method = "none") -> None:
    with open_output(name) as stream:
        write_compressed(stream, _finite(name, array), compress)
    write_origin(name, origin)


def _finite(name: str, array: Array) -> Array:
    if not all_finite(array):
        raise InputError(f"{name}: training gave NaN or infinity; the input's values are too large")
    return array


def checksums(*arrays: Array) -> tuple[float, ...]:
    """A number for each array that changes with its values and their order, but hardly with rounding."""
    return tuple(float(np.abs(a).ravel() @ np.linspace(0, 1, a.size + 1)[1:]) for a in arrays)


def stamp(*arrays: Array) -> str:
    """How the record of a front end names the trained model that one of its stages used."""
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(converted(array, np.float32).data, checksum)
    return f"model={checksum:08x}"


def read_gmm(name: str) -> tuple[DiagGmm, Origin]:
    """Kaldi's DiagGMM, and the origin of whatever is made with it."""
    weights, linear, precisions = read_model(name, "DiagGMM", WEIGHTS="c", MEANS_INVVARS="cd", INV_VARS="cd")
    if precisions.min() < 1e-30 or weights.min() < 0 or abs(weights.sum() - 1) > 0.01:
        raise InputError(f"{name}: variances must be positive, and weights must sum to 1")
    if len(weights) > MAX_COMPONENTS:
        raise InputError(f"{name}: {len(weights)} components; the limit is {MAX_COMPONENTS}")
    origin = Origin(read_origin(name).front_end, checksums(weights, linear, precisions))
    return DiagGmm(weights, linear / precisions, 1 / precisions), origin


def write_gmm(name: str, gmm: DiagGmm, origin: Origin) -> None:
    fields = {
        "GCONSTS": gmm.natural[:, gmm.dim],
        "WEIGHTS": gmm.weights,
        "MEANS_INVVARS": gmm.means / gmm.variances,
        "INV_VARS": 1 / gmm.variances,
    }
    write_model(name, "DiagGMM", Origin(origin.front_end), **{k: v.astype(np.float32) for k, v in fields.items()})


def read_stats(name: str, gmm: DiagGmm) -> Stats:
    """Kaldi's accumulators, as `gmm-global-acc-stats` writes them."""
    counts, first, second = read_model(name, "GMMACCS", OCCUPANCY="c", MEANACCS="cd", DIAGVARACCS="cd")
    if first.shape != gmm.means.shape:
        raise InputError(f"{name}: expected statistics of shape {gmm.means.shape} for this GMM, got {first.shape}")
    stats = Stats.zeros(gmm, squares=True)
    stats.counts[:], stats.first[:], stats.second[:] = counts, first, second
    return stats


def write_stats(name: str, stats: Stats, origin: Origin) -> None:
    sizes = {"VECSIZE": stats.dim, "NUMCOMPONENTS": len(stats.counts), "FLAGS": _ALL_MOMENTS}
    write_model(
        name, "GMMACCS", origin, **sizes, OCCUPANCY=stats.counts, MEANACCS=stats.first, DIAGVARACCS=stats.second
    )


def read_plda(name: str) -> tuple[Plda, Origin]:
    plda = Plda(*read_model(name, "Plda", mean="d", transform="dd", psi="d"))
    if plda.psi.min() < 0:
        raise InputError(f"{name}: a between-speaker variance is negative")
    return plda, read_origin(name)


def write_plda(name: str, plda: Plda, origin: Origin) -> None:
    write_model(name, "Plda", origin, **plda._asdict())


def read_fusion(name: str) -> Fusion:
    with open_input(name) as stream, located(name):
        fields = _read_fields(stream, "Fusion", [])
        weights, limits = _checked(fields, WEIGHTS="w", SECONDS="ss")
    return Fusion(weights, limits, tuple(map(str, fields.get(_NAMES, ()))))


def write_fusion(name: str, fusion: Fusion) -> None:
    inputs = {_NAMES: ",".join(fusion.inputs)} if fusion.inputs else {}
    write_model(name, "Fusion", Origin(), WEIGHTS=fusion.weights, SECONDS=fusion.limits, **inputs)
