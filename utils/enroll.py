#!/usr/bin/env python3
"""Add to an enrolment folder, list it or remove from it. steps/enroll.sh calls it, and says more.

Usage: utils/enroll.py [options] <exp-dir> [audio...] <enrolled-dir>
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from voxfuse.cli import log, progress, run

import voxfuse
from voxfuse.errors import InputError
from voxfuse.io.datadir import DataDir, is_data_dir
from voxfuse.io.pairs import enrolment_of_pairs, is_of_pairs
from voxfuse.io.segments import Side
from voxfuse.io.text import write_lines
from voxfuse.report.tables import as_tsv
from voxfuse.system.adding import Change
from voxfuse.system.audio import distinct_names, files_in, read_data
from voxfuse.system.batch import Speaker
from voxfuse.system.entries import Entry, entries_of_data
from voxfuse.system.folders import JobSettings
from voxfuse.system.loading import RunOwnStages
from voxfuse.system.store import entries_of_folder
from voxfuse.system.trained import System
from voxfuse.system.voices import VoiceChoice
from voxfuse.system.watch_list import Listed, as_name, editing, listed, remove_from


@dataclass(frozen=True)
class Naming:
    name: Annotated[str, "All the audio is of the model of this name"] = ""
    per_folder: Annotated[bool, "Each folder holds one person's audio, and names the model"] = False
    person: Annotated[str, "Whose the models are"] = ""
    gender: Annotated[str, "The models' gender"] = ""
    replace: Annotated[bool, "Discard the earlier recordings of these models"] = False


@dataclass(frozen=True)
class Upkeep:
    list: Annotated[bool, "Print a table of the folder's models"] = False
    remove: Annotated[str, "Remove this person or model"] = ""


def _pairs_its_utterances(data: DataDir) -> bool:
    """As VoxCeleb's lists do: its trials' models are its utterances, and not its speakers."""
    return data.trials is not None and is_of_pairs(data) and not set(data.trials.models.names) <= data.spk2utt.keys()


def _as_one_model(data: DataDir, name: str) -> None:
    genders = set(data.genders.values())
    data.tables["utt2spk"] = dict.fromkeys(data.utt2spk, name)
    data.tables["spk2gender"] = {name: genders.pop()} if len(genders) == 1 else {}
    data.tables.pop("model2spk", None)


def _as_model_per_folder(data: DataDir, folders: list[str]) -> None:
    model_of: dict[str, str] = {}
    for folder, name in distinct_names(map(os.path.abspath, folders), less_suffix=False).items():
        if not os.path.isdir(folder) or is_data_dir(folder):
            raise InputError(f"--per-folder takes folders of audio files, and {folder} is not one")
        for file in files_in(folder):
            if model_of.setdefault(file, as_name(name)) != name:
                raise InputError(f"{file} is in the folders of both {model_of[file]} and {name}")
    data.tables["utt2spk"] = {key: model_of[file] for key, file in data.tables["wav.scp"].items()}


def _name_models(data: DataDir, audio: list[str], naming: Naming) -> set[str]:
    """Returns the models that are only named after their files or folders."""
    if naming.name and naming.per_folder:
        raise InputError("give --name or --per-folder, not both")
    if naming.name:
        _as_one_model(data, as_name(naming.name))
        return set()
    if naming.per_folder:
        _as_model_per_folder(data, audio)
        return set(data.spk2utt)
    return {model for model, keys in data.spk2utt.items() if keys == [model]}


def _refuse_namesakes(data: DataDir, guessed: set[str], earlier: dict[str, Speaker]) -> None:
    """A new model would count as a listed person's if its file happened to have their name."""
    people = {speaker.person for speaker in earlier.values()}
    for model in sorted((guessed & people) - earlier.keys()):
        if model not in data.tables.get("model2spk", {}):
            raise InputError(f"a person {model} is enrolled already; give --person {model}, or another --name")


def _settle_speakers(system: System, data: DataDir, naming: Naming, earlier: dict[str, Speaker]) -> None:
    advice, people, speakers = "give --gender m or --gender f, or a spk2gender", data.tables.get("model2spk", {}), {}
    for model in data.spk2utt:
        gender, person = naming.gender or data.genders.get(model, ""), naming.person or people.get(model, "")
        speakers[model] = system.speaker_for(model, gender, person, earlier.get(model), advice, naming.replace)
    data.tables["model2spk"] = {model: speaker.person for model, speaker in speakers.items()}
    data.tables["spk2gender"] = {model: speaker.gender for model, speaker in speakers.items()}
    if not system.manifest.genders:
        del data.tables["spk2gender"]


def _in_words(change: Change) -> str:
    name, speech = change.name, f"{change.seconds:.2f} s of speech"
    return {
        "enrolled": f"Enrolled {name} on {speech}",
        "extended": f"Added to {name}, which now has {speech}",
        "replaced": f"Replaced {name}, which now has {speech}",
        "unchanged": f"Nothing to add for {name}: the audio is enrolled already, as {change.model}",
    }[change.outcome]


def _keep_up(folder: str, upkeep: Upkeep) -> None:
    if upkeep.remove:
        log(f"Removed {', '.join(remove_from(folder, [upkeep.remove]))}")
    if upkeep.list:
        rows = [[*each[:-1], " ".join(each.recordings)] for each in listed(folder)]
        write_lines("-", as_tsv([Listed._fields, *rows]))


def main(
    exp: str,
    audio_and_folder: list[str],
    *,
    naming: Naming,
    upkeep: Upkeep,
    choice: VoiceChoice,
    channel: Side = -1,
    run_own_stages: RunOwnStages = False,
    jobs: JobSettings,
) -> None:
    *audio, folder = audio_and_folder
    if upkeep != Upkeep():
        if audio or naming != Naming() or choice != VoiceChoice():
            raise InputError("--list and --remove take only <exp-dir> and <enrolled-dir>, and no options for adding")
        _keep_up(folder, upkeep)
        return
    if not audio:
        raise InputError("expected <exp-dir>, some audio and <enrolled-dir>; or --list true, or --remove NAME")
    system = voxfuse.load(exp, run_own_stages=run_own_stages)
    data = read_data(audio, channel)
    if not naming.name and _pairs_its_utterances(data):
        data = enrolment_of_pairs(data, audio[0])[0]
    data.trials = None
    choice.require_one(len(data.utt2spk))
    guessed = _name_models(data, audio, naming)

    def entries() -> Iterator[Entry]:
        if shares := jobs.shares(data, data.spk2utt):
            options = f"--run-own-stages={run_own_stages}", f"--replace={naming.replace}"
            voice = f"--split={choice.split}", f"--voice={choice.voice}"
            job = [os.path.abspath(__file__), *options, *voice, system.folder, "DATA", "OUT"]
            for part in jobs.run(folder, list(map(data.subset, shares)), job):
                yield from entries_of_folder(part)
        else:
            yield from entries_of_data(system, data, system.intake(choice), progress)

    with editing(folder) as editor:
        if not naming.person:
            _refuse_namesakes(data, guessed, editor.speakers)
        _settle_speakers(system, data, naming, editor.speakers)
        changes = editor.add(system, data.spk2utt, entries, guessed, naming.replace)
    for change in sorted(changes):
        log(_in_words(change))


run(main)
