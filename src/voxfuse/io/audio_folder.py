"""A folder of `speaker/file` or `speaker/session/file` as a data directory. No audio is opened."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from voxfuse.errors import InputError, and_more, located
from voxfuse.io.datadir import DataDir
from voxfuse.io.ids import AUDIO_SUFFIXES
from voxfuse.io.kaldi_form import sorts_by_speaker
from voxfuse.io.messages import log, warn
from voxfuse.io.text import folder_gender, numbered_lines, parse_gender

Parts = tuple[str, ...]  # A path, folder by folder.
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
_SORTS_BEFORE_HYPHEN = re.compile(r"[!-\-]")


def visible_files(folder: str, parts: Parts = (), above: Parts = ()) -> Iterator[Parts]:
    """Every file that is not hidden, in order. Links are followed, but not in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if entry.is_dir():
            yield from visible_files(entry.path, (*parts, entry.name), (*above, real))
        else:
            yield *parts, entry.name


def _word(name: str) -> str:
    """A name as an id. macOS stores an accent apart from its letter, and a typed list does not."""
    spaced = "".join(letter if letter.isprintable() else " " for letter in unicodedata.normalize("NFC", name))
    return "_".join(spaced.split()) or "_"


def _distinct(wanted: dict[Parts, str]) -> dict[Parts, str]:
    """Names that would be equal are numbered."""
    names, taken, counts = {}, set(wanted.values()), Counter[str]()
    for parts, name in wanted.items():
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in taken:
            counts[name] += 1
        names[parts] = name if counts[name] == 1 else f"{name}_{counts[name]}"
        taken.add(names[parts])
    return names


def _speaker_folder(file: Parts) -> Parts:
    return file[:2] if folder_gender(file[0]) else file[:1]


def _audio_files(root: str) -> list[Parts]:
    audio, others, loose = [], [], []
    for file in visible_files(root):
        if not file[-1].lower().endswith(AUDIO_SUFFIXES):
            others += [] if file == ("spk2gender",) else [file]
        elif _speaker_folder(file) == file:
            loose.append(os.path.join(*file))
        elif re.search(r"[\n\r\ud800-\udfff]", path := os.path.join(root, *file)):
            raise InputError(f"rename {path!r}: a wav.scp cannot hold a line break, or a name that is not UTF-8")
        else:
            audio.append(file)
    if not audio:
        found = f"its audio, such as {loose[0]}, is in no speaker's folder" if loose else "it holds no audio files"
        raise InputError(f"{root}: {found}; expected SPEAKER/FILE or SPEAKER/SESSION/FILE, or a data directory")
    if others:
        suffixes = Counter(os.path.splitext(file[-1])[1].lower() or "with none" for file in others)
        log("Not audio, by their suffixes: " + ", ".join(f"{count} {name}" for name, count in suffixes.most_common(8)))
    folders = {_speaker_folder(file) for file in others if _speaker_folder(file) != file}
    if unheard := sorted(os.path.join(*folder) for folder in folders.difference(map(_speaker_folder, audio))):
        warn(f"the folder {unheard[0]}{and_more(unheard)} is left out, because no file in it has an audio suffix")
    if loose:
        warn(f"{loose[0]}{and_more(loose)} is left out, because it is in no speaker's folder")
    return audio


def _listed_genders(path: str) -> dict[str, str]:
    """A spk2gender whose speakers are folders, so that their names may hold spaces."""
    genders: dict[str, str] = {}
    for number, line in numbered_lines(path):
        with located(f"{path}:{number}"):
            if not (match := re.fullmatch(r"(.+?)[\s,;]+(\w+)", line)):
                raise InputError(f"expected a speaker and a gender, got '{line[:80]}'")
            if genders.setdefault(_word(match[1]), gender := parse_gender(match[2])) != gender:
                raise InputError(f"{match[1]} is both male and female")
    return genders


def _genders(root: str, speakers: dict[Parts, str]) -> dict[str, str]:
    path = os.path.join(root, "spk2gender")
    listed = _listed_genders(path) if os.path.exists(path) else {}
    genders = {}
    for folder, speaker in speakers.items():
        by_folder, by_list = folder_gender(folder[0]), listed.get(_word(folder[-1]), "")
        if by_folder and by_list and by_folder != by_list:
            raise InputError(f"{path} gives {folder[-1]} the gender {by_list}, but it is in {folder[0]}/")
        genders[speaker] = by_folder or by_list
    unknown = [speaker for speaker, gender in genders.items() if not gender]
    if unknown and (listed or any(genders.values())):
        raise InputError(
            f"speaker {unknown[0]}{and_more(unknown)} has no gender, though others have; list it in {path}"
        )
    return {} if unknown else genders


def _names(files: list[Parts]) -> tuple[dict[Parts, str], dict[Parts, str]]:
    """The speakers by their folders, and the utterances by their files."""

    def with_speakers(wanted: dict[Parts, str]) -> tuple[dict[Parts, str], dict[Parts, str]]:
        speakers, utterances = _distinct(wanted), {}
        for file in files:
            folder = _speaker_folder(file)
            inside = *file[len(folder) : -1], os.path.splitext(file[-1])[0]
            utterances[file] = "-".join([speakers[folder], *map(_word, inside)])
        return speakers, _distinct(utterances)

    plain = {folder: _word(folder[-1]) for folder in map(_speaker_folder, files)}
    speakers, utterances = with_speakers(plain)
    if sorts_by_speaker({utterances[file]: speakers[_speaker_folder(file)] for file in files}):
        return speakers, utterances
    # The utterances of `ann-marie` fall among those of `ann`, which Kaldi refuses.
    return with_speakers({folder: _SORTS_BEFORE_HYPHEN.sub("_", name) for folder, name in plain.items()})


def _sessions(files: list[Parts], speakers: dict[Parts, str]) -> dict[Parts, str]:
    """Each file's session, if most speakers have folders for those. A speaker's files outside them make one more."""
    folders = {file: file[: min(len(_speaker_folder(file)) + 1, len(file) - 1)] for file in files}
    with_sessions = {_speaker_folder(file) for file, folder in folders.items() if folder not in speakers}
    if len(with_sessions) * 2 < len(speakers):
        if with_sessions:
            warn(f"only {len(with_sessions)} of {len(speakers)} speakers have folders, so those are not sessions")
        return {}
    names = _distinct({
        folder: speakers.get(folder) or f"{speakers[folder[:-1]]}-{_word(folder[-1])}" for folder in folders.values()
    })  # fmt: skip
    return {file: names[folder] for file, folder in folders.items()}


def read_audio_folder(root: str) -> DataDir:
    """The speakers may be in folders called male(s) and female(s), or have their genders in `root`/spk2gender."""
    root = os.path.abspath(root)
    files = _audio_files(root)
    speakers, utterances = _names(files)
    tables = {
        "wav.scp": {key: os.path.join(root, *file) for file, key in utterances.items()},
        "utt2spk": {key: speakers[_speaker_folder(file)] for file, key in utterances.items()},
        "utt2session": {utterances[file]: session for file, session in _sessions(files, speakers).items()},
        "spk2gender": _genders(root, speakers),
    }
    return DataDir({name: rows for name, rows in tables.items() if rows})
