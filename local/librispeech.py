"""LibriSpeech's folders, and their way through the open-speech protocol into data directories."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np

import calls
import open_speech
from voxfuse.errors import InputError, located, require_keys
from voxfuse.frontend.resample import resample
from voxfuse.io.audio import read_audio, read_header
from voxfuse.io.text import numbered_lines, parse_gender
from voxfuse.workflow.disk import require_room

DEFAULT_BACKGROUND = "train-clean-5", "train-clean-100"  # All of the first; one utterance a speaker of the second.
_AUDIO_SUFFIXES = (".flac", ".opus", ".wav", ".ogg")
_COHORT_PER_GENDER = 100
_Chapters = dict[str, list[Path]]


@dataclass(frozen=True)
class Parts:
    train_parts: Annotated[str, "Whole parts for the background, instead of the protocol's"] = ""
    dev_parts: Annotated[str, "Parts for development, separated by commas; empty for none"] = "dev-other"
    eval_parts: Annotated[str, "Parts for evaluation"] = "dev-clean"


@dataclass(frozen=True)
class Protocol(Parts):
    protocol: Annotated[Literal["nist03", "nist02", "nfi_tno"], "Whose conditions to cut the speech to"] = "nist03"
    nj: calls.Processes = 1


def corpus_root(folder: str) -> Path:
    """Unpacking by hand leaves the parts one level down."""
    return Path(folder, "LibriSpeech") if Path(folder, "LibriSpeech").is_dir() else Path(folder)


class _Job(NamedTuple):
    speaker: str
    gender: str
    chapters: _Chapters
    role: str  # background, cohort (which is background too), dev or eval
    protocol: str
    folder: str
    line: calls.Line


def _genders(root: Path) -> dict[str, str]:
    genders = {}
    for number, line in numbered_lines(str(root / "SPEAKERS.TXT")):
        if not line.startswith(";"):
            speaker, gender, *_ = [*line.split("|"), ""]
            with located(f"{root / 'SPEAKERS.TXT'}:{number}"):
                genders[speaker.strip()] = parse_gender(gender.strip())
    return genders


def _scan(root: Path, parts: str) -> dict[str, _Chapters]:
    speakers: dict[str, _Chapters] = {}
    for part in parts.replace(",", " ").split():
        files = [file for file in sorted((root / part).glob("*/*/[!.]*")) if file.suffix.lower() in _AUDIO_SUFFIXES]
        if not files:
            raise InputError(f"{root / part} holds no audio; --download true fetches it")
        for file in {file.stem: file for file in files}.values():
            speaker = file.parent.parent.name
            chapter = speakers.setdefault(speaker, {}).setdefault(f"{speaker}-{file.parent.name}", [])
            if file.stem not in [other.stem for other in chapter]:  # train-clean-5 is inside train-clean-100.
                chapter.append(file)
    return speakers


def background_speakers(root: Path, parts: str) -> dict[str, _Chapters]:
    speakers = _scan(root, parts or DEFAULT_BACKGROUND[0])
    if not parts and (root / DEFAULT_BACKGROUND[1]).is_dir():
        for speaker, chapters in _scan(root, DEFAULT_BACKGROUND[1]).items():
            chapter, files = next(iter(chapters.items()))
            speakers.setdefault(speaker, {chapter: files[:1]})
    return speakers


def _seconds(chapters: _Chapters) -> float:
    return sum(read_header(str(file))[0] for files in chapters.values() for file in files)


def _cohort(background: dict[str, _Chapters], genders: dict[str, str]) -> set[str]:
    ranked = sorted(sorted(background), key=lambda speaker: _seconds(background[speaker]), reverse=True)
    return {s for gender in "mf" for s in [s for s in ranked if genders[s] == gender][:_COHORT_PER_GENDER]}


def decode(file: Path) -> np.ndarray:
    with located(str(file)):
        audio, rate = read_audio(str(file))
    return resample(audio[:, 0].astype(np.float32), rate, calls.RATE)


def _record_speaker(job: _Job) -> list[calls.Recorded]:
    chapters = {name: np.concatenate([decode(file) for file in sorted(files)]) for name, files in job.chapters.items()}
    speaker = open_speech.Speaker(job.speaker, job.gender, chapters)
    if job.role in ("background", "cohort"):
        made = open_speech.background_calls(speaker, in_cohort=job.role == "cohort")
    elif job.protocol == "nfi_tno":
        made = open_speech.forensic_calls(speaker, job.role)
    else:
        made = open_speech.nist_calls(speaker, job.role, reuse_enrolment_audio=job.protocol == "nist03")
    return [calls.record(call, job.folder, job.line) for call in made]


def prepare(corpus: str, audio: str, data: str, options: Protocol, line: calls.Line = calls.telephone) -> str:
    root = corpus_root(corpus)
    genders = _genders(root)
    roles = {
        "background": background_speakers(root, options.train_parts),
        "dev": _scan(root, options.dev_parts),
        "eval": _scan(root, options.eval_parts),
    }
    for speakers in roles.values():
        require_keys("speaker", speakers, genders, str(root / "SPEAKERS.TXT"))
    cohort = _cohort(roles["background"], genders)
    jobs = [
        _Job(name, genders[name], chapters, "cohort" if role == "background" and name in cohort else role,
             options.protocol, audio, line)
        for role, speakers in roles.items()
        for name, chapters in speakers.items()
        if options.protocol != "nfi_tno" or role == "background" or genders[name] == "m"
    ]  # fmt: skip
    # All of the audio is written at least once, in 16 bits.
    require_room(audio, 2 * calls.RATE * sum(_seconds(job.chapters) for job in jobs), "cutting LibriSpeech into calls")
    jobs.sort(key=lambda job: -sum(map(len, job.chapters.values())))
    recorded = calls.record_all(_record_speaker, jobs, options.nj)
    description = (
        f"Open speech, not a licensed corpus: LibriSpeech (Panayotov et al., CC BY 4.0) through "
        f"simulated telephone channels. Development: {options.dev_parts or 'none'}. Evaluation: {options.eval_parts}."
    )
    return calls.write_data(recorded, data, description)
