#!/usr/bin/env python3
"""Refuse an experiment in which one utterance id means two recordings, since one table of vectors serves all its sets.

Usage: utils/check_unique_ids.py <data-dir>
See also: steps/embedding/import.sh
"""

import os
from pathlib import Path

from voxfuse.cli import run

from voxfuse.errors import InputError
from voxfuse.io.text import read_map

_SETS = "background", "dev_enroll", "dev_test", "eval_enroll", "eval_test"


def _sources(folder: Path) -> dict[str, tuple[str, ...]]:
    """Where each utterance comes from, if the directory says."""
    audio, segments, feats = (
        read_map(str(folder / name), fields=None) if (folder / name).exists() else {}
        for name in ("wav.scp", "segments", "feats.scp")
    )
    if not audio:
        return {key: (place,) for key, place in feats.items()}
    spans = {key: text.split() for key, text in segments.items()} or {key: [key] for key in audio}
    return {key: (os.path.realpath(audio[recording]), *times) for key, (recording, *times) in spans.items()}


def main(data: str) -> None:
    seen: dict[str, tuple[str, tuple[str, ...]]] = {}
    for name in _SETS:
        for key, source in _sources(Path(data, name)).items():
            first_name, first_source = seen.setdefault(key, (name, source))
            if source != first_source:
                raise InputError(
                    f"{key} is one recording in {first_name} and another in {name}, "
                    "and --embeddings has one vector for each id; give them different ids"
                )


run(main)
