#!/usr/bin/env python3
"""Cut LibriSpeech into simulated telephone calls under an evaluation's conditions.

Usage: local/prepare_librispeech.py [options] <librispeech-dir> <audio-dir> <data-dir>
 e.g.: local/prepare_librispeech.py --protocol=nist03 --nj=4 LibriSpeech audio data
See also: docs/recipes.md
"""

from voxfuse.cli import run

from librispeech import Protocol, prepare


def main(corpus: str, audio: str, data: str, *, options: Protocol) -> str:
    return prepare(corpus, audio, data, options)


run(main)
