"""Systems stored by release 0.1.0, which have a file `system` and no manifest. Theirs is made in memory.

That release's scripts are written out here as the commands that they ran. Nothing here may follow the recipes.
"""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from voxfuse.errors import InputError
from voxfuse.frontend.band import WIDE_RATE
from voxfuse.io.crc import ALL_BITS, crc_high_bit_first
from voxfuse.io.text import read_genders, text_blocks
from voxfuse.system.manifest import Manifest, Word
from voxfuse.system.tracing import Trace

FILE = "system"
RELEASE = "0.1.0"
_SETS = "eval_enroll", "eval_test"
_CUSTOM_FRONT_ENDS = {
    "envelope": "compute-mfcc",
    "detail": "compute-mfcc",
    "low": "compute-mfcc",
    "pitch": "compute-mfcc",
    "poles": "compute-lpcc",
}
_TRAINED = ["conf", "model"] + [
    f"data/{role}/{table}"
    for role in ("background", "svm_background", "channels", "cohort", "svm_cohort")
    for table in ("utt2spk", "spk2gender", "utt2channel")
]


class _Recipe:
    """Commands by the file that they make. In a line, a word with a slash is a path under the experiment."""

    def __init__(self, exp: str, calibrated: bool) -> None:
        self._exp, self._calibrated = exp, calibrated
        self.commands: dict[str, list[list[str]]] = {}
        for data in _SETS:
            audio = f"scp:speech/{data}/audio.scp"
            # It was trained with faint hum left in, and without rounding, so those stay as they were.
            options = "--min-level=-20 --link-unchanged --round-segments=false"
            self._step(f"remove-tones {options} scp:data/{data}/wav.scp {audio}")
            self._step(f"find-speech {audio} scp:speech/{data}/speech.scp")

    def _has(self, path: str) -> bool:
        return os.path.exists(os.path.join(self._exp, path))

    def _role(self, name: str) -> str:
        return name if self._has(f"data/{name}") else "background"

    def _step(self, *lines: str) -> None:
        words = [[Word.of(text) for text in line.split()] for line in lines]
        commands = [
            [word.naming(os.path.join(self._exp, word.name) if "/" in word.name else word.name) for word in line]
            for line in words
        ]
        self.commands[Word.of(commands[-1][-1]).name] = commands

    def _front_end(self, tool: str, name: str, more: str = "") -> None:
        for data in _SETS:
            feats, speech = f"scp:feats/{name}/{data}", f"scp:speech/{data}"
            self._step(f"{tool} --config=conf/{name}.conf {more} {speech}/audio.scp {feats}/raw.scp")
            # It was trained on the frames that energy alone chose. Where those are speech, they are kept.
            self._step(
                f"detect-speech --config=conf/{name}_vad.conf --front-end=conf/{name}.conf "
                f"--speech={speech}/speech.scp --tolerance=1 {feats}/raw.scp {feats}/vad.scp"
            )
            self._step(
                f"process-feats --config=conf/{name}_process.conf --vad={feats}/vad.scp "
                f"{feats}/raw.scp {feats}/feats.scp"
            )

    def _measure_speech(self, name: str) -> None:
        for data, models in zip(_SETS, ["--spk2utt=data/eval_enroll/spk2utt", ""], strict=True):
            self._step(
                f"measure-speech --front-end=conf/{name}.conf {models} scp:feats/{name}/{data}/vad.scp seconds/{data}"
            )

    def _normalised(self, name: str, tests: str, scoring: str, norm: str) -> None:
        raw, cohort = f"scores/eval/raw/{name}.txt.raw", f"ark:scores/eval/raw/{name}.txt.cohort.ark"
        self._step(
            f"score {scoring} --cohort=ark:model/{name}/cohort.ark --cohort-scores={cohort} "
            f"ark:models/eval_enroll/{name}.ark {tests} data/eval_test/trials {raw}",
            f"tnorm {norm} {raw} {cohort} scores/eval/raw/{name}.txt",
        )

    def _t_normed(self, name: str, tests: str, scoring: str, cohort: str) -> None:
        genders = ""
        if self._has(f"data/{cohort}/spk2gender"):
            genders = "--spk2gender=data/eval_enroll/spk2gender"
            scoring += f" {genders} --cohort-spk2gender=data/{cohort}/spk2gender"
        self._normalised(name, tests, scoring, genders)

    def _final(self, name: str) -> str:
        model = f"--model=fusion/{name}.mdl" if self._calibrated else ""
        self._step(f"fuse {model} scores/eval/raw/{name}.txt scores/eval/{name}.txt")
        return f"scores/eval/{name}.txt"

    def gmm_svm(self) -> str:
        self._front_end("compute-mfcc", "mfcc")
        self._front_end("compute-lpcc", "lpcc")
        self._measure_speech("mfcc")
        frames = "mapped" if self._has(f"data/{self._role('channels')}/utt2channel") else "feats"
        for data in _SETS:
            mfcc, lpcc = f"scp:feats/mfcc/{data}", f"scp:feats/lpcc/{data}"
            self._step(f"map-features model/gmm/root.mdl ark:model/gmm/channels.ark {mfcc}/feats.scp {mfcc}/mapped.scp")
            self._step(f"glds-expand --config=conf/glds.conf {lpcc}/feats.scp {lpcc}/glds.scp")
        self._step(
            "map-adapt --config=conf/map.conf --spk2utt=data/eval_enroll/spk2utt model/gmm/ubm.mdl "
            f"scp:feats/mfcc/eval_enroll/{frames}.scp ark:models/eval_enroll/gmm.ark"
        )
        self._step(
            "svm-train --config=conf/svm.conf --spk2utt=data/eval_enroll/spk2utt --scale=model/svm/squares.vec "
            f"--background-utt2spk=data/{self._role('svm_background')}/utt2spk ark:model/svm/background.ark "
            "scp:feats/lpcc/eval_enroll/glds.scp ark:models/eval_enroll/svm.ark"
        )
        self._t_normed("gmm", f"scp:feats/mfcc/eval_test/{frames}.scp", "--ubm=model/gmm/ubm.mdl", "cohort")
        self._t_normed("svm", "scp:feats/lpcc/eval_test/glds.scp", "--method=linear", "svm_cohort")
        raw = "scores/eval/raw"
        self._step(f"fuse --config=conf/linear_fusion.conf {raw}/gmm.txt {raw}/svm.txt {raw}/fusion.txt")
        return self._final("fusion")

    def adaptation(self) -> str:
        self._front_end("compute-plp", "plp")
        self._measure_speech("plp")
        genders = ["any"]
        if self._has("data/eval_enroll/spk2gender"):
            genders = sorted(set(read_genders(f"{self._exp}/data/eval_enroll/spk2gender").values()))
        known, questioned = (f"scp:feats/plp/{data}/feats.scp" for data in _SETS)
        for gender in genders:
            lists, trained = f"by_gender/eval_enroll/{gender}", f"model/eval/{gender}"
            models = f"ark:models/eval_enroll/{gender}"
            self._step(
                f"map-adapt --config=conf/map_base.conf --spk2utt={lists}/spk2utt {trained}/ubm.mdl {known} "
                f"{models}/map-base.ark"
            )
            self._step(
                f"agmm-train --config=conf/agmm.conf --impostors=ark:{trained}/impostors.ark "
                f"--impostor-utt2spk={trained}/impostor_utt2spk --only={lists}/spk2utt --utt2spk={lists}/utt2spk "
                f"{trained}/ubm.mdl {models}/map-base.ark {known} {models}/agmm.ark"
            )
            self._step(
                f"score --method=agmm --ubm={trained}/ubm.mdl {models}/agmm.ark {questioned} "
                f"by_gender/eval_test/{gender}/trials scores/eval/raw/{gender}/agmm.txt"
            )
        parts = " ".join(f"scores/eval/raw/{gender}/agmm.txt" for gender in genders)
        self._step(f"concatenate.sh {parts} scores/eval/raw/agmm.txt")
        return self._final("agmm")

    def _compensated(self, name: str) -> None:
        known, questioned = (f"scp:feats/{name}/{data}" for data in _SETS)
        models = f"ark:models/eval_enroll/{name}"
        for feats in known, questioned:
            self._step(
                f"make-supervectors --config=conf/supervector.conf model/{name}/ubm.mdl "
                f"{feats}/feats.scp {feats}/vectors.scp"
            )
        project = f"project-vectors --mean=model/{name}/mean.vec --nap=model/{name}/nap.mat --length-norm"
        self._step(f"{project} --spk2utt=data/eval_enroll/spk2utt {known}/vectors.scp {models}.ark")
        self._step(f"{project} {questioned}/vectors.scp {questioned}/projected.scp")
        self._step(f"score-impostors --method=cosine {models}.ark ark:model/{name}/cohort.ark {models}_impostors.ark")
        s_norm = f"--config=conf/snorm.conf --method=s --impostor-scores={models}_impostors.ark"
        self._normalised(name, f"{questioned}/projected.scp", "--method=cosine", s_norm)

    def custom(self) -> str:
        for name, tool in _CUSTOM_FRONT_ENDS.items():
            self._front_end(tool, name, "--config=model/rate.conf")
            self._compensated(name)
        self._measure_speech("envelope")
        parts = " ".join(f"scores/eval/raw/{name}.txt" for name in _CUSTOM_FRONT_ENDS)
        if not self._calibrated:
            self._step(f"fuse --config=conf/fixed_fusion.conf {parts} scores/eval/raw/fusion.txt")
            return self._final("fusion")
        seconds = "--model-seconds=seconds/eval_enroll --test-seconds=seconds/eval_test"
        self._step(f"fuse --model=fusion/fusion.mdl {seconds} {parts} scores/eval/fusion.txt")
        return "scores/eval/fusion.txt"


_SYSTEMS = {"gmm_svm": _Recipe.gmm_svm, "adaptation": _Recipe.adaptation, "custom": _Recipe.custom}


def cksum(blocks: Iterable[bytes]) -> str:
    """As POSIX's cksum prints it. Its CRC is over the data and then its length."""
    size = 0

    def with_length() -> Iterator[bytes]:
        nonlocal size
        for block in blocks:
            size += len(block)
            yield block
        yield size.to_bytes((size.bit_length() + 7) // 8, "little")

    crc = crc_high_bit_first(with_length()) ^ ALL_BITS
    return f"{crc} {size}"


def _files_under(exp: str, tops: list[str]) -> list[str]:
    files = [top for top in tops if os.path.isfile(os.path.join(exp, top))]
    for top in tops:
        for folder, subfolders, names in os.walk(os.path.join(exp, top)):
            subfolders[:] = set(subfolders) - {"work", "log", ".records"}
            files += [os.path.join(folder.removeprefix(exp + os.sep), name) for name in names]
    files = [name for name in files if not os.path.islink(os.path.join(exp, name))]  # As `find -type f` has it.
    return sorted(files, key=os.fsencode)


def _fingerprint(exp: str, files: list[str]) -> str:
    lines = [f"{cksum([])} /dev/null\n"]
    for name in files:
        with Path(exp, name).open("rb") as file:
            lines.append(f"{cksum(iter(functools.partial(file.read, 1 << 18), b''))} {name}\n")
    return cksum(map(os.fsencode, lines))


def identity_hash(identity: str) -> str:
    """What stands for the hash of each trained file. That release took one checksum of them all."""
    return f"{RELEASE} {identity}"


class OldSystem:
    def __init__(self, exp: str) -> None:
        self._exp = exp
        lines = "".join(text_blocks(os.path.join(exp, FILE))).splitlines()
        described = re.fullmatch(r"(\w+) (true|false)", lines[0]) if len(lines) >= 3 else None
        if not described or described[1] not in _SYSTEMS:
            raise InputError(f"{exp}/{FILE} names none of the systems of release {RELEASE}")
        self._system, self._calibrated = described[1], described[2] == "true"
        self._identity, self._fusion_identity, *self._changes = lines[1:]
        self._trained, self._fusion = _files_under(exp, _TRAINED), _files_under(exp, ["fusion"])
        self.paths = [os.path.join(exp, name) for name in self._trained + self._fusion]

    def is_intact(self) -> bool:
        found = _fingerprint(self._exp, self._trained), _fingerprint(self._exp, self._fusion)
        return found == (self._identity, self._fusion_identity)

    def _unusable(self) -> str:
        for line in self._changes:
            if line.startswith(("feats/", "models/", "scores/")):
                return f"it was built on your own {line}, which cannot be made for new audio"
            if line.startswith("stage "):
                return (
                    f"release {RELEASE} trained it with your own {line.split(maxsplit=3)[-1]}, and did not record what "
                    "that does. Make your change in a recipe of this release, as CHANGELOG.md says, and run it again"
                )
        return ""

    def manifest(self) -> tuple[Manifest, dict[str, str]]:
        """With the paths of its files. An option file may name some outside the folder."""
        if unusable := self._unusable():
            return Manifest(unusable=unusable), {}
        recipe = _Recipe(self._exp, self._calibrated)
        final = _SYSTEMS[self._system](recipe)
        trace = Trace(self._exp, recipe.commands.get)
        manifest = trace.manifest(final)
        manifest = replace(
            manifest,
            files=dict.fromkeys(manifest.files, identity_hash(self._identity)),
            wide_band=manifest.sample_rate >= WIDE_RATE,
            written_by=RELEASE,
        )
        manifest.check()
        return manifest, trace.paths


def retire(exp: str) -> None:
    """Once a folder has a manifest, that release must not take it for one of its own."""
    with contextlib.suppress(InputError):  # There is no such file, or it is the user's.
        OldSystem(exp)
        os.unlink(os.path.join(exp, FILE))
