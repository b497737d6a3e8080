"""Splitting a data directory into jobs of equal duration, and joining the jobs' outputs by key."""

import glob
import heapq
import os
import shutil
from typing import Literal

from voxfuse.errors import InputError, and_more, require_keys
from voxfuse.io.origin import common_origin, read_origin, write_origin
from voxfuse.io.streams import open_output
from voxfuse.io.text import invert, numbered_lines, read_map, write_lines, write_map

Unit = Literal["recording", "model", "test"]


def balance(seconds: dict[str, float], jobs: int) -> list[list[str]]:
    """Longest first, each to the job with the least so far. No job is empty."""
    shares: list[list[str]] = [[] for _ in range(min(jobs, len(seconds)))]
    loads = [(0.0, 0, job) for job in range(len(shares))]
    for key in sorted(seconds, key=lambda key: (-seconds[key], key)):
        load, count, job = loads[0]
        shares[job].append(key)
        heapq.heapreplace(loads, (load + seconds[key], count + 1, job))
    return shares


def _optional(data: str, name: str) -> dict[str, str]:
    return read_map(path, fields=None) if os.path.exists(path := os.path.join(data, name)) else {}


def key_list(data: str) -> str:
    """The file that lists a data directory's utterances."""
    names = [os.path.join(data, name) for name in ("utt2dur", "segments", "wav.scp", "utt2spk")]
    return next(filter(os.path.exists, names), names[-1])


def total_seconds(data: str) -> float:
    """Of a data directory's audio. Without an utt2dur, it may be any amount."""
    durations = _optional(data, "utt2dur")
    return sum(map(float, durations.values())) if durations else float("inf")


def split(data: str, unit: Unit, table: str, jobs: int, work: str) -> None:
    """Write `work`/1, /2, …, each with its share of `table` as in.scp, and its spk2utt, segments or trials."""
    utterances = read_map(key_list(data), fields=None)
    entries = read_map(table, fields=None) if table else {}
    segments = _optional(data, "segments") if os.path.basename(table) == "wav.scp" else {}
    trials: dict[str, list[str]] = {}
    if unit == "model":
        members = invert(read_map(os.path.join(data, "utt2spk")))
    elif unit == "test":
        from voxfuse.io.trials import read_trials  # It needs numpy, which no other step's helper should wait for.

        for model, test, _ in read_trials(os.path.join(data, "trials")).spelled_as((), utterances).rows():
            trials.setdefault(test, []).append(f"{model} {test}")
        members = {key: [key] for key in trials}
    else:  # A recording's segments stay together, so that it is decoded once.
        members = invert({key: segments[key].split()[0] if segments else key for key in utterances})
    if not members:
        raise InputError(f"{data} lists nothing to work on")
    if table:
        require_keys("recording", members, entries, table)
    durations = _optional(data, "utt2dur")
    shares = balance({name: sum(float(durations.get(key, 1)) for key in keys) for name, keys in members.items()}, jobs)
    for job, names in enumerate(shares, 1):
        os.makedirs(folder := os.path.join(work, str(job)))
        keys = [key for name in names for key in members[name]]
        write_lines(os.path.join(folder, "keys"), names if unit == "model" else keys)
        if table:
            write_map(os.path.join(folder, "in.scp"), {name: entries[name] for name in names})
        if segments:
            write_map(os.path.join(folder, "segments"), {key: segments[key] for key in keys})
        if unit == "model":
            write_map(os.path.join(folder, "spk2utt"), {name: " ".join(members[name]) for name in names})
        if unit == "test":
            write_lines(os.path.join(folder, "trials"), (line for name in names for line in trials[name]))


def job_folders(work: str) -> list[str]:
    return sorted(map(os.path.dirname, glob.glob(os.path.join(glob.escape(work), "[0-9]*", "keys"))))


def _job_table(folder: str) -> dict[str, str]:
    """A job's out.scp, which must hold exactly the keys that it was given."""
    path = os.path.join(folder, "out.scp")
    entries, keys = read_map(path, fields=None), {key: None for _, key in numbered_lines(os.path.join(folder, "keys"))}
    require_keys("the key", keys, entries, path)
    if extra := [key for key in entries if key not in keys]:
        raise InputError(f"{path} has {extra[0]}, which its job was not given{and_more(extra)}")
    return entries


def merge(work: str, output: str) -> None:
    """Join the jobs' out.scp or out.ark, or their out.txt of scores, by the suffix of `output`."""
    folders = job_folders(work)
    if output.endswith(".txt"):
        lines = (line for folder in folders for _, line in numbered_lines(os.path.join(folder, "out.txt")))
        write_lines(output, sorted(lines))
        return
    entries = {key: location for folder in folders for key, location in _job_table(folder).items()}
    if output.endswith(".scp"):
        write_map(output, entries)
        return
    archives = [os.path.join(folder, "out.ark") for folder in folders]
    with open_output(output) as joined:
        for archive in archives:
            with open(archive, "rb") as part:
                shutil.copyfileobj(part, joined, 1 << 20)
    write_origin(output, common_origin({archive: read_origin(archive) for archive in archives}))
