"""`manifest.json`: what a trained system does to new audio, and with which files. docs/formats.md describes it.

Every file has a name that is relative to the system's folder. A name is a trained file, one of the inputs below,
or the output of an earlier step. Only trained files exist on disk.
"""

import dataclasses
import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from voxfuse.errors import InputError, located
from voxfuse.io.streams import open_input

FILE = "manifest.json"
FORMAT = 1
COPIED = "copied/"  # The folder for files that lay outside the experiment, such as a script of the user's.

KNOWN_AUDIO = "data/enroll/wav.scp"
QUESTIONED_AUDIO = "data/test/wav.scp"
TRIALS = "data/test/trials"
MODEL_LISTS = tuple(f"data/enroll/{name}" for name in ("spk2utt", "utt2spk", "model2spk", "spk2gender"))
INPUTS = (KNOWN_AUDIO, QUESTIONED_AUDIO, TRIALS, *MODEL_LISTS)
MODEL_SECONDS, TEST_SECONDS = "seconds/enroll", "seconds/test"

Value = bool | int | float | str
_LOWEST_RATE = 8000
_Kind = TypeVar("_Kind")
_WORD = re.compile(r"(--[\w-]+=)?((?:ark|scp)[\w,]*:)?(.*)", re.DOTALL)
_NAME_PART = re.compile(r"\w([^/|:,\x00-\x1f]*[^/|:,\s\x00-\x1f])?")


class Word(NamedTuple):
    """A word of a command line, such as `--vad=scp:feats/vad.scp`."""

    option: str
    specifier: str
    name: str

    @classmethod
    def of(cls, text: str) -> "Word":
        match = _WORD.fullmatch(text)
        assert match  # Every part is optional.
        return cls(*match.groups(""))

    def naming(self, name: str) -> str:
        return self.option + self.specifier + name


def check_name(name: str) -> None:
    """A name can neither leave its folder, nor mean a command or a stream."""
    if not all(_NAME_PART.fullmatch(part) for part in name.split("/")):
        raise InputError(f"{name!r} is not the plain name of a file inside the folder")


@dataclass(frozen=True)
class Step:
    """One command. Its last argument is its output."""

    tool: str
    arguments: list[str]
    options: dict[str, Value] = field(default_factory=dict)  # Every one of a shipped tool's, defaults too.
    gender: str = ""  # If given, the step serves only the models of this gender.
    own: bool = False  # A program of the user's. Its options are among its arguments.

    def __post_init__(self) -> None:
        if self.options.get("method") == "plda":  # A step from before this option keeps its scores.
            self.options.setdefault("count-recordings", False)

    @property
    def output(self) -> str:
        return Word.of(self.arguments[-1]).name

    @property
    def outputs(self) -> list[str]:
        cohort_scores = self.options.get("cohort-scores")
        return [self.output, Word.of(str(cohort_scores)).name] if cohort_scores else [self.output]

    @property
    def names(self) -> list[str]:
        """Every word that may name an input."""
        texts = [value for value in self.options.values() if isinstance(value, str)]
        names = [Word.of(word).name for word in [self.tool, *texts, *self.arguments]]
        return [name for name in names if name not in self.outputs]

    def command(self) -> list[str]:
        options = [
            f"--{key}={str(value).lower() if type(value) is bool else value}" for key, value in self.options.items()
        ]
        return [self.tool, *options, *self.arguments]


@dataclass(frozen=True)
class Manifest:
    steps: list[Step] = field(default_factory=list)  # The last one gives the score.
    files: dict[str, str] = field(default_factory=dict)  # Each trained file's SHA-256.
    genders: list[str] = field(default_factory=list)  # Those that it can enrol; none if it does without.
    wide_band: bool = False
    calibrated: bool = False  # Whether a development set trained its last step.
    probe_scores: dict[str, float] = field(default_factory=dict)  # By gender.
    settings: dict[str, dict[str, str]] = field(default_factory=dict)  # The option files behind its training.
    unusable: str = ""  # Why it cannot take new audio, if it cannot.
    written_by: str = ""

    @property
    def sample_rate(self) -> int:
        """The highest that a front end works at."""
        return round(max(float(step.options.get("sample-frequency") or _LOWEST_RATE) for step in self.steps))

    def check(self) -> None:
        made = set(INPUTS)
        for name in self.files:
            check_name(name)
        for step in self.steps:
            if not step.arguments:
                raise InputError(f"a step of {step.tool} has no output")
            for name in step.outputs:
                check_name(name)
                if name in made or name in self.files:
                    raise InputError(f"{name} is the name of two things")
                made.add(name)
        if not self.unusable and not {MODEL_SECONDS, TEST_SECONDS} < made:
            raise InputError("no step measures the seconds of speech")


def _from_json(kind: Any, value: Any) -> Any:
    """`value` as the annotation `kind` describes it. The file may have been edited, or come from anywhere."""
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        kinds = {each.name: each.type for each in dataclasses.fields(kind)}
        return kind(**{key: _from_json(kinds[key], item) for key, item in value.items()})
    if get_origin(kind) is list and isinstance(value, list):
        return [_from_json(get_args(kind)[0], item) for item in value]
    if get_origin(kind) is dict and isinstance(value, dict):
        return {key: _from_json(get_args(kind)[1], item) for key, item in value.items()}
    if isinstance(value, int | float if kind is float else kind):
        return value
    raise TypeError


def read_versioned(path: str, kind: type[_Kind]) -> _Kind:
    """A JSON file of ours, as the dataclass `kind`."""
    with open_input(path) as file:
        try:
            content = json.load(file)
            if (version := content.pop("format")) != FORMAT:
                raise InputError(f"{path} has format {version}, and this release reads {FORMAT}; upgrade voxfuse")
            return _from_json(kind, content)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise InputError(f"{path} is damaged, or is not voxfuse's") from None


def as_versioned(content: Any) -> str:
    return json.dumps({"format": FORMAT, **dataclasses.asdict(content)}, indent=1)


def read_manifest(path: str) -> Manifest:
    manifest = read_versioned(path, Manifest)
    with located(path):
        manifest.check()
    return manifest
