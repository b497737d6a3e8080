#!/usr/bin/env python3
"""Take recordings through several commands, a few recordings at a time, and write only the last command's table.

`&&` separates the commands. The first reads audio, and each names its output last. The tables between them are never
files: voxfuse's tools run in this process, and any other program gets each batch in a temporary folder.

Usage: utils/stream.py <wav.scp> <wspecifier> <command>...
 e.g.: utils/stream.py wav.scp ark:feats.ark compute-mfcc scp:wav.scp scp:raw '&&' process-feats scp:raw scp:feats
See also: steps/streamed.sh
"""

from operator import length_hint

from voxfuse.cli import progress, run

from voxfuse.io.recordings import AudioOptions, Recordings
from voxfuse.io.writer import write_table
from voxfuse.system.audio import in_batches
from voxfuse.system.streaming import Chain


def main(wav: str, table: str, commands: list[str]) -> str:
    chain, recordings = Chain(commands), Recordings(f"scp:{wav}", 0, AudioOptions())
    with write_table(table, compress=chain.compress) as output:
        for audio in in_batches(progress(recordings.at_their_own_rates(), length_hint(recordings))):
            for key, array in chain(audio).items():
                output[key] = array
        recordings.check()
    return f"Done {output.summary()}, {recordings.seconds / 3600:.2f} hours"


run(main, wraps_command=True)
