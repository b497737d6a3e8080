#!/usr/bin/env python3
"""Make one training role's data directory (background, channels, cohort, …) from a tree of audio and a list.

Usage: local/prepare_role.py [options] <corpus-dir> <list> <data-dir>
 e.g.: local/prepare_role.py --columns=segment,side,speaker,gender,channel swbd calls.txt roles/channels
See also: local/prepare_evaluation.py
"""

from typing import Annotated

from voxfuse.cli import run

from sphere_corpus import Row, Tree, read_rows
from voxfuse.errors import InputError


def main(
    corpus: str,
    listing: str,
    target: str,
    *,
    columns: Annotated[
        str, "The list's columns: segment, speaker, side, gender, channel, or - to skip"
    ] = "speaker,segment...",
    prefix: Annotated[str, "Put before each speaker, where two corpora number different people alike"] = "",
) -> str:
    utterances: dict[str, tuple[str, Row]] = {}
    owners: dict[str, str] = {}
    for row in read_rows(listing, columns, {"segment"}):
        speaker = prefix + row.fields.get("speaker", row.utterance).lower()  # As the evaluation's people are.
        if owners.setdefault(row.utterance, speaker) != speaker:
            raise InputError(
                f"{row.place}: {row.utterance} is already {owners[row.utterance]}'s; is a side column missing?"
            )
        utterances[f"{speaker}-{row.utterance}"] = speaker, row
    data = Tree(corpus).data_dir(utterances, with_genders=True)
    data.write(target)
    return f"Wrote {len(utterances)} recordings of {len(data.spk2utt)} speakers"


run(main)
