"""A table of audio as mono recordings at one rate, with segments and sides cut out."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from voxfuse.arrays import Matrix, Vector
from voxfuse.errors import InputError, and_more, located, require_keys
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import decode, next_in_archive, read_audio
from voxfuse.io.messages import PROGRESS_FILE, log, warn
from voxfuse.io.segments import Segment, Side, read_segments, take_side
from voxfuse.io.specifiers import parse_rspecifier
from voxfuse.io.streams import is_pipe, open_input
from voxfuse.io.tables import archive_keys
from voxfuse.io.text import invert, read_map


@dataclass(frozen=True)
class AudioOptions:
    channel: Side = -1
    segments: Annotated[str, "Kaldi segments file; its utterances become the keys"] = ""
    skip_bad: Annotated[bool, "Skip unreadable recordings and succeed, as scp,p: does"] = False


class Recording(NamedTuple):
    key: str
    samples: Vector
    rate: int
    file: str  # The scp's entry, if that is a mono file and the samples are all of it; or else empty.


def require_rate(rate: int, needed: int, allow_upsample: bool = False, allow_downsample: bool = True) -> None:
    if rate < needed and not allow_upsample:
        raise InputError(f"its rate is {rate} Hz, below the {needed} Hz of --sample-frequency")
    if rate > needed and not allow_downsample:
        raise InputError(f"its rate is {rate} Hz, above the {needed} Hz of --sample-frequency; see --allow-downsample")


def cut_recording(key: str, audio: Matrix, rate: int, segment: Segment, location: str) -> Recording:
    """A segment of `audio`, shape (samples, channels), which an scp lists at `location`."""
    side = take_side(audio, segment.side)
    start, end = segment.span(len(audio) / rate)
    samples = side[round(start * rate) : round(end * rate)]
    is_whole_file = samples.size == audio.size and not is_pipe(location) and location != "-"
    return Recording(key, samples, rate, location if is_whole_file else "")


def read_recordings(locations: dict[str, str], segments: dict[str, Segment]) -> Iterator[Recording]:
    """Each segment, from one decoding of each recording. The first that is bad is an error."""
    for name, keys in invert({key: segment.recording for key, segment in segments.items()}).items():
        with located(f"{name} ({locations[name]})"):
            audio, rate = read_audio(locations[name])
            cut = [cut_recording(key, audio, rate, segments[key], locations[name]) for key in keys]
        del audio
        yield from cut


class Recordings:
    """Yields (key, samples) at `rate`. A bad recording is named and passed over; `check` then fails the tool."""

    def __init__(
        self,
        rspecifier: str,
        rate: int,
        options: AudioOptions,
        allow_upsample: bool = False,
        allow_downsample: bool = True,
    ) -> None:
        kind, self.name, permissive = parse_rspecifier(rspecifier)
        self._rate, self._channel, self._skip = rate, options.channel, options.skip_bad or permissive
        self._allow_upsample, self._allow_downsample = allow_upsample, allow_downsample
        self._script = read_map(self.name, fields=None) if kind == "scp" else None
        self._segments = read_segments(options.segments) if options.segments else None
        self._utterances = invert({key: segment.recording for key, segment in (self._segments or {}).items()})
        if self._script is not None:
            require_keys("recording", self._utterances, self._script, self.name)
        self.bad: list[str] = []
        self.seconds = 0.0

    def __length_hint__(self) -> int:
        return len(self._segments or self._script or ())

    def _sources(self) -> Iterator[tuple[str, str, Callable[[], tuple[Matrix, int]]]]:
        if self._script is not None:
            for key, location in self._script.items():
                yield key, location, functools.partial(read_audio, location)
            return
        seen = set()
        with open_input(self.name) as stream, located(self.name):
            for key in archive_keys(stream):
                seen.add(key)
                with located(key):
                    wav = next_in_archive(stream)
                yield key, self.name, functools.partial(decode, wav)
        require_keys("recording", self._utterances, seen, self.name)

    @contextlib.contextmanager
    def _blame(self, keys: list[str], place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.bad += keys
            log(f"{place}: {error}", level="WARNING" if self._skip else "ERROR")

    def _cut(self, key: str, audio: Matrix, rate: int, segment: Segment, location: str) -> Recording:
        if segment.side < 0 <= self._channel:
            segment = segment._replace(side=self._channel)
        recording = cut_recording(key, audio, rate, segment, "" if self._script is None else location)
        require_rate(rate, self._rate, self._allow_upsample, self._allow_downsample)
        self.seconds += len(recording.samples) / rate
        return recording

    def __iter__(self) -> Iterator[tuple[str, Vector]]:
        return ((key, resample(samples, rate, self._rate)) for key, samples, rate, _ in self.at_their_own_rates())

    def at_their_own_rates(self) -> Iterator[Recording]:
        for recording, location, read in self._sources():
            if self._segments is None:
                wanted = {recording: Segment(recording)}
            else:
                wanted = {key: self._segments[key] for key in self._utterances.get(recording, [])}
            if not wanted:
                continue
            with self._blame(list(wanted), f"{recording} ({location})"):
                audio, rate = read()
                for key, segment in wanted.items():
                    with self._blame([key], f"{key} ({location})"):
                        yield self._cut(key, audio, rate, segment, location)
                del audio  # Before the next one is decoded.

    @property
    def failed(self) -> bool:
        return bool(self.bad) and not self._skip

    def check(self, outcome: str = "") -> None:
        if self.failed:
            # A step refuses an output that lacks a key.
            advice = "mend or unlist it" if PROGRESS_FILE in os.environ else "--skip-bad goes on without"
            raise InputError(f"could not read {self.bad[0]}{and_more(self.bad)}{outcome}; {advice}")
        if self.bad:
            warn(f"skipped {len(self.bad)} unreadable recordings")
