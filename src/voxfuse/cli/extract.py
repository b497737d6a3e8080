"""The loop that the three front-end tools share."""

from voxfuse.cli.meter import progress

from voxfuse.frontend.framing import Extractor
from voxfuse.io.messages import tool_name
from voxfuse.io.origin import Origin, describe
from voxfuse.io.recordings import AudioOptions, Recordings
from voxfuse.io.specifiers import parse_wspecifier
from voxfuse.io.streams import is_plain_file
from voxfuse.io.writer import write_table
from voxfuse.stages.features import cepstra_of


def extract_features(extractor: Extractor, wav: str, feats: str, audio: AudioOptions) -> str:
    options = extractor.options
    recordings = Recordings(wav, options.rate, audio)
    replacing = is_plain_file(parse_wspecifier(feats).ark)
    frames = 0
    with write_table(feats, Origin((describe(tool_name(), options),))) as output:
        for key, samples in progress(recordings):
            output[key] = features = cepstra_of(extractor, key, samples)
            frames += len(features)
        if recordings.failed and (replacing or not len(output)):
            recordings.check("; the earlier output is kept" if replacing else "")
    recordings.check(f"; wrote the other {len(output)}")
    return f"Done {len(output)} recordings, {recordings.seconds / 3600:.2f} hours, {frames} frames"
