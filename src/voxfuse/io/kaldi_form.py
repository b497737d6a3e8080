"""A data directory's tables as Kaldi's validate_data_dir.sh wants them."""

import math
import re
from collections import Counter
from typing import Literal, NamedTuple

from voxfuse.errors import located
from voxfuse.io.segments import Segment, choose_side
from voxfuse.io.sides import with_side
from voxfuse.io.streams import is_pipe, is_plain_file

Tables = dict[str, dict[str, str]]
Key = Literal["recording", "speaker", "utterance"]
_LEAST_SECONDS = 0.001  # Kaldi refuses a duration of 0.


class Shape(NamedTuple):
    seconds: float
    channels: int


def as_duration(seconds: float) -> str:
    return f"{max(seconds, _LEAST_SECONDS):.3f}"


def keyed_by(name: str) -> Key | None:
    """What the keys are in a data directory's file of this name. None if it is no table, or is derived."""
    if re.fullmatch(r"wav\.scp|reco2\w+", name):
        return "recording"
    if re.fullmatch(r"spk2(?!utt$)\w+|model2spk|cmvn\.scp|spk_\w+\.scp", name):
        return "speaker"
    return "utterance" if re.fullmatch(r"utt2\w+|segments|text|\w[\w.-]*\.scp", name) else None


def sorts_by_speaker(utt2spk: dict[str, str]) -> bool:
    """Kaldi wants the utterances' order to be their speakers' order too."""
    speakers = [utt2spk[key] for key in sorted(utt2spk)]
    return speakers == sorted(speakers)


def _shape(location: str, shapes: dict[str, Shape]) -> Shape:
    if location not in shapes:
        from voxfuse.io.audio import read_audio, read_header

        with located(location):
            if is_plain_file(location):
                seconds, _, channels = read_header(location)
            else:
                audio, rate = read_audio(location)
                seconds, channels = len(audio) / rate, audio.shape[1]
        shapes[location] = Shape(seconds, channels)
    return shapes[location]


def _entry(location: str, side: int, shapes: dict[str, Shape]) -> str:
    if side >= 0 and not is_pipe(location):
        channels = _shape(location, shapes).channels
        with located(location):
            choose_side(channels, side)
        if channels == 1:
            return location
    return location if side < 0 else with_side(location, side)


def _end(segment: Segment, location: str, shapes: dict[str, Shape]) -> float:
    if segment.end >= 0:
        return segment.end
    # Rounding up keeps the last sample.
    return max(math.ceil(_shape(location, shapes).seconds * 1e6) / 1e6, segment.start + _LEAST_SECONDS)


def _recording_names(segments: dict[str, Segment]) -> dict[tuple[str, int], str]:
    """A name for each side that is used of each recording."""
    sources = sorted({(segment.recording, segment.side) for segment in segments.values()})
    sides_used = Counter(recording for recording, _ in sources)
    names = {}
    for recording, side in sources:
        name = recording
        while side >= 0 and sides_used[recording] > 1 and name in sides_used:
            name += f"-{'AB'[side]}"
        names[recording, side] = name
    return names


def with_kaldi_segments(tables: Tables, segments: dict[str, Segment], shapes: dict[str, Shape]) -> Tables:
    """Segments get four columns and real ends, each side is a recording, and no recording is unused.

    If each utterance is a whole recording of its own, there is no need of segments. Audio is opened only if
    `shapes`, which is by wav.scp entry, lacks what is needed.
    """
    locations, names = tables["wav.scp"], _recording_names(segments)
    result = {name: rows for name, rows in tables.items() if name != "segments"}
    if len(names) == len(segments) and all(segment.start == 0 and segment.end < 0 for segment in segments.values()):
        names = {(segment.recording, segment.side): key for key, segment in segments.items()}
    else:
        result["segments"] = {
            key: f"{names[each.recording, each.side]} {each.start} {_end(each, locations[each.recording], shapes)}"
            for key, each in segments.items()
        }
    for table, rows in tables.items():
        if keyed_by(table) == "recording":
            result[table] = {name: rows[recording] for (recording, _), name in names.items() if recording in rows}
    result["wav.scp"] = {name: _entry(locations[recording], side, shapes) for (recording, side), name in names.items()}
    return result


def with_tests_as_speakers(tables: Tables) -> Tables:
    """Tests keep the ids that their trials use. To sort, each becomes a speaker, and utt2person has its person."""
    people = tables["utt2spk"]
    result = tables | {"utt2spk": {key: key for key in people}, "utt2person": people}
    for table, rows in tables.items():
        if keyed_by(table) == "speaker":
            result[table] = {key: rows[person] for key, person in people.items() if person in rows}
    return result


def with_people_as_speakers(tables: Tables) -> Tables:
    """Undoes `with_tests_as_speakers`, if the tables are its work."""
    people = tables.get("utt2person", {})
    if not people or tables.get("utt2spk") != {key: key for key in people}:
        return tables
    result = {name: rows for name, rows in tables.items() if name != "utt2person"} | {"utt2spk": people}
    for table, rows in tables.items():
        if keyed_by(table) == "speaker":
            result[table] = {people.get(key, key): value for key, value in rows.items()}
    return result
