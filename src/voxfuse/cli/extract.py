"""The loop that the front-end tools share."""

from dataclasses import dataclass
from typing import Annotated

from voxfuse.cli.meter import progress

from voxfuse.errors import InputError
from voxfuse.frontend.framing import Extractor
from voxfuse.io.compression import Compression
from voxfuse.io.messages import log, tool_name
from voxfuse.io.origin import Origin, describe
from voxfuse.io.recordings import AudioOptions, Recordings
from voxfuse.io.specifiers import parse_wspecifier
from voxfuse.io.streams import is_plain_file
from voxfuse.io.text import write_map
from voxfuse.io.writer import write_table
from voxfuse.stages.features import cepstra_of


@dataclass(frozen=True)
class OutputOptions:
    compress: Compression = "none"
    write_utt2dur: Annotated[str, "Wspecifier for each recording's seconds, such as ark,t:utt2dur"] = ""
    verbose: Annotated[int, "From 2, as in Kaldi, log each recording"] = 0

    def __post_init__(self) -> None:
        if self.write_utt2dur and parse_wspecifier(self.write_utt2dur).scp:
            raise InputError(f"--write-utt2dur: expected ark,t:FILE, got '{self.write_utt2dur}'")


def extract_features(extractor: Extractor, wav: str, feats: str, audio: AudioOptions, outputs: OutputOptions) -> str:
    options = extractor.options
    recordings = Recordings(wav, options.rate, audio, options.allow_upsample, options.allow_downsample)
    replacing = is_plain_file(parse_wspecifier(feats).ark)
    frames, lengths = 0, {}
    with write_table(feats, Origin((describe(tool_name(), options),)), outputs.compress) as output:
        for key, samples in progress(recordings):
            output[key] = features = cepstra_of(extractor, key, samples)
            frames += len(features)
            lengths[key] = len(samples)
            if outputs.verbose >= 2:
                log(f"Processed features for key {key}")
        if recordings.failed and (replacing or not len(output)):
            recordings.check("; the earlier output is kept" if replacing else "")
    if outputs.write_utt2dur:
        durations = {key: f"{length / options.rate:.7g}" for key, length in lengths.items()}
        write_map(parse_wspecifier(outputs.write_utt2dur).ark, durations)
    recordings.check(f"; wrote the other {len(output)}")
    return f"Done {len(output)} recordings, {recordings.seconds / 3600:.2f} hours, {frames} frames"
