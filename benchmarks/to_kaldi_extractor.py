#!/usr/bin/env python3
"""Print our UBM and i-vector extractor as Kaldi's extractor in text form, so that both extract the same thing.

Usage: to_kaldi_extractor.py <ubm> <extractor>
"""

import sys

from voxfuse.cli import run

import numpy as np

from voxfuse.io.models import read_array, read_gmm
from voxfuse.io.objects import write_object

_OFFSET = 1e4  # Kaldi puts the means in a first dimension with this prior mean. So large, it stays put.


def main(ubm_file: str, extractor: str) -> None:
    ubm, matrix, out = read_gmm(ubm_file)[0], read_array(extractor, ndim=2)[0], sys.stdout.buffer
    out.write(b"<IvectorExtractor> <w> [ ]\n<w_vec>")
    write_object(out, ubm.weights, text=True)
    out.write(f"<M> {ubm.size}".encode())
    for mean, variance, block in zip(ubm.means, ubm.variances, np.split(matrix, ubm.size), strict=True):
        write_object(out, np.column_stack([mean / _OFFSET, block * np.sqrt(variance)[:, None]]).astype("f"), text=True)
    out.write(b"<SigmaInv>")
    for variance in ubm.variances:
        write_object(out, np.diag(1 / variance)[np.tril_indices(ubm.dim)], text=True)
    out.write(f"<IvectorOffset> {_OFFSET} </IvectorExtractor>\n".encode())


run(main)
