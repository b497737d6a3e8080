"""One model of a list, with all that is kept of its recordings; and making such entries from audio."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from voxfuse.arrays import Array
from voxfuse.io.datadir import DataDir
from voxfuse.io.recordings import Recording
from voxfuse.io.tables import InMemory
from voxfuse.system.audio import digest_of, location_of, recordings_of
from voxfuse.system.batch import Speaker
from voxfuse.system.engine import Engine
from voxfuse.system.enrolment import Enrolment, Source
from voxfuse.system.listening import CONDITIONS, PRINTS
from voxfuse.system.voices import Intake, which_part


@dataclass(frozen=True)
class Known:
    """An enrolled recording. Its arrays go by the names of their tables."""

    key: str
    digest: str  # Of its samples. Empty if an earlier release enrolled it.
    for_scoring: dict[str, Array]
    for_modelling: dict[str, Array]  # With these, a model can be made again without the audio.
    source: Source | None = None


@dataclass(frozen=True)
class Entry:
    name: str
    person: str
    gender: str
    seconds: float
    parts: dict[str, Array]  # The model, by the names of its tables.
    recordings: list[Known]


def entries_in(
    enrolment: Enrolment, digests: dict[str, str], for_modelling: Callable[[str], dict[str, Array]]
) -> Iterator[Entry]:
    of_models, of_recordings = {}, {}
    for name, table in enrolment.tables.items():
        if name not in (CONDITIONS, PRINTS) and all(key in enrolment.speakers for key in table):
            of_models[name] = table
        else:
            of_recordings[name] = table
    for model, speaker in enrolment.speakers.items():
        recordings = [
            Known(
                key, digests.get(key, ""), arrays_of(key, of_recordings), for_modelling(key), enrolment.sources.get(key)
            )
            for key in speaker.recordings
        ]
        parts = arrays_of(model, of_models)
        yield Entry(model, speaker.person, speaker.gender, enrolment.seconds[model], parts, recordings)


def arrays_of(key: str, tables: dict[str, Any]) -> dict[str, Array]:
    """By the tables' names."""
    return {name: table[key] for name, table in tables.items() if key in table}


def _modelled(
    engine: Engine,
    speakers: dict[str, Speaker],
    heard: dict[str, Any],
    digests: dict[str, str],
    sources: dict[str, Source],
) -> Iterator[Entry]:
    # A stage of the user's own may make its models from audio, which is not kept.
    tables = {name: heard[name] for name in engine.modelled_from if isinstance(heard.get(name), InMemory)}
    enrolment = replace(engine.make_models(speakers, heard), sources=sources)
    return entries_in(enrolment, digests, lambda key: arrays_of(key, tables))


def enroll_entries(
    engine: Engine, speakers: dict[str, Speaker], recordings: Iterable[Recording], intake: Intake
) -> Iterator[Entry]:
    """The recordings have come through `intake`. Audio that a speaker has twice counts once."""
    digests: dict[str, str] = {}

    def noted(recording: Recording) -> Recording:
        digests[recording.key] = digest_of(recording)
        return recording

    heard = engine.hear(speakers, map(noted, recordings))
    distinct = {
        name: replace(speaker, recordings=sorted({digests[key]: key for key in speaker.recordings[::-1]}.values()))
        for name, speaker in speakers.items()
    }
    return _modelled(engine, distinct, heard, digests, intake.sources)


def entries_of_data(
    engine: Engine, data: DataDir, intake: Intake, progress: Callable[[list[str]], Iterable[str]] = iter
) -> Iterator[Entry]:
    for speakers, keys in engine.speaker_groups(data, progress):
        recordings = (
            intake(each, location_of(data, each.key), which_part(data.segment(each.key)))
            for each in recordings_of(data, keys)
        )
        yield from enroll_entries(engine, speakers, recordings, intake)


def with_recordings(engine: Engine, entry: Entry, recordings: list[Known]) -> Entry:
    """The model that these recordings give, from what was kept of them. Their keys must differ."""
    heard: dict[str, InMemory] = {}
    for known in recordings:
        for name, array in (known.for_scoring | known.for_modelling).items():
            if name in engine.modelled_from or name in known.for_scoring:
                heard.setdefault(name, InMemory(name))[known.key] = array
    speaker = Speaker(entry.person, entry.gender, sorted(known.key for known in recordings))
    digests = {known.key: known.digest for known in recordings}
    sources = {known.key: known.source for known in recordings if known.source}
    [made] = _modelled(engine, {entry.name: speaker}, heard, digests, sources)
    return made
