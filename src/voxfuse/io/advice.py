"""What the data-directory tools say about a directory that is usable, but not all that its user may expect."""

import os

from voxfuse.errors import and_more
from voxfuse.io.datadir import DataDir, is_part
from voxfuse.io.kaldi_form import keyed_by, sorts_by_speaker
from voxfuse.io.messages import warn


def warn_of_left_out(sources: list[str], target: str) -> None:
    """Name each file of the sources that the target lacks."""
    files = {entry.name for source in sources for entry in os.scandir(source) if entry.is_file()}
    for name in sorted(files.difference(os.listdir(target))):
        if name.startswith(".") or (name == "segments" and os.path.exists(os.path.join(target, "wav.scp"))):
            continue  # Segments of whole recordings are not needed.
        if not is_part(name):
            warn(f"{name} is left out, because it is no table of utterances, speakers or recordings")
        elif len(sources) > 1:
            warn(f"{name} is left out, because not every directory has one that fits")
        else:
            warn(f"{name} is left out, because none of its lines is left")


def warn_if_kaldi_refuses(data: DataDir, path: str) -> None:
    keys = {
        "utterance": list(data.utt2spk),
        "speaker": list(data.spk2utt),
        "recording": list(dict.fromkeys(data.segment(key).recording for key in data.utt2spk)),
    }
    for name, rows in data.tables.items():
        if rows and (missing := [key for key in keys[keyed_by(name) or "utterance"] if key not in rows]):
            warn(f"{os.path.join(path, name)} lacks {missing[0]}{and_more(missing)}, so Kaldi's scripts will refuse it")
    if not data.trials and not sorts_by_speaker(data.utt2spk):
        warn(
            f"the utterances of {path} do not sort by speaker. That matters only to Kaldi's scripts; "
            "utils/subset_data_dir.py --prefix-speakers renames them"
        )
