#!/usr/bin/env python3
"""Kaldi's i-vector/PLDA system, from Kaldi's own binaries, on the data directories of a finished run.

It follows Kaldi's egs/sre10/v1 and sre16/v1, but aligns with a diagonal UBM: conda-forge's build lacks the
full-covariance tools. Each setting is tuned in turn for EER on the development set,
and the winner then scores every evaluation set given. Our own i-vector tools then run on the same features at the same
sizes, with the same search over back ends. Finished work in the folder is reused.

Usage: benchmarks/kaldi_ivector.py [options] <data-dir>... <work-dir>
 e.g.: benchmarks/kaldi_ivector.py exp/custom/data exp/unseen-data exp/kaldi
"""

import itertools
import shutil
from pathlib import Path
from typing import Annotated, NamedTuple

from voxfuse.cli import run

from peers import once, quoted, require_kaldi
from voxfuse.io.text import read_keys
from voxfuse.io.trials import read_trials, scores_for
from voxfuse.scores.metrics import Costs, evaluate


class Settings(NamedTuple):
    band: tuple[int, int] = (20, 3700)
    deltas: int = 2
    vad_scale: float = 0.5
    gauss: int = 256
    rank: int = 100


class BackEnd(NamedTuple):
    lda: float = 0  # The share of dimensions that LDA keeps; 0 for no LDA.
    smoothing: float = 0


CHOICES = [
    {"band": (200, 3500)}, {"vad_scale": 0.65}, {"deltas": 1}, {"gauss": 128}, {"gauss": 64}, {"rank": 200},
    {"band": (20, 3900)}, {"vad_scale": 0.4}, {"rank": 300}, {"gauss": 256}, {"gauss": 512}, {"rank": 400},
]  # fmt: skip
BACK_ENDS = [BackEnd(*values) for values in itertools.product((0, 0.5, 0.75), (0, 0.1, 0.4, 0.8))]


def _name(values: tuple[object, ...]) -> str:
    return "-".join(str(value).strip("()").replace(", ", "to") for value in values)


class Baseline:
    def __init__(self, data: list[Path], work: Path, settings: Settings) -> None:
        self.data, self.settings = data, settings
        self.features = work / f"features-{_name(settings[:3])}"
        self.folder = work / f"system-{_name(settings)}"

    def frames(self, source: int, name: str) -> str:
        (low, high), deltas, scale = self.settings[:3]
        folder = once(self.features / f"{source}-{name}", f"""
            compute-mfcc-feats --sample-frequency=8000 --frame-length=25 --low-freq={low} --high-freq={high} \\
              --num-ceps=20 --dither=0 scp:{quoted(self.data[source] / name / "wav.scp")} ark:raw.ark
            compute-vad --vad-energy-threshold=5.5 --vad-energy-mean-scale={scale} ark:raw.ark ark:vad.ark
            add-deltas --delta-order={deltas} --delta-window=3 ark:raw.ark ark:- |
              apply-cmvn-sliding --norm-vars=false --center=true --cmn-window=300 ark:- ark:- |
              select-voiced-frames ark:- ark,s,cs:vad.ark ark:feats.ark
            rm raw.ark""")  # fmt: skip
        return f"ark:{quoted(folder / 'feats.ark')}"

    def posteriors(self, frames: str, ubm: str) -> str:
        return f"gmm-global-get-post --n=20 --min-post=0.025 {ubm}/diag {frames} ark:post.ark"

    def extractor(self) -> str:
        frames, (gauss, rank) = self.frames(0, "background"), self.settings[3:]
        return quoted(once(self.folder / "extractor", f"""
            subsample-feats --n=5 {frames} ark:fifth.ark
            gmm-global-init-from-feats --num-threads=1 --num-frames=200000 --num-gauss={gauss} \\
              --num-gauss-init={gauss // 2} --num-iters=20 --min-gaussian-weight=1e-4 ark:fifth.ark diag
            for i in 1 2 3 4; do
              gmm-global-acc-stats diag ark:fifth.ark acc
              gmm-global-est --remove-low-count-gaussians=false --min-gaussian-weight=1e-4 diag acc diag
            done
            gmm-global-to-fgmm diag full
            {self.posteriors(frames, ".")}
            ivector-extractor-init --ivector-dim={rank} --use-weights=false full extractor
            for i in 1 2 3 4 5; do
              ivector-extractor-acc-stats --num-threads=1 extractor {frames} ark,s,cs:post.ark acc
              ivector-extractor-est --num-threads=1 extractor acc extractor
            done
            rm acc post.ark fifth.ark"""))  # fmt: skip

    def ivectors(self, source: int, name: str) -> str:
        frames, trained = self.frames(source, name), self.extractor()
        folder = once(self.folder / f"{source}-{name}", f"""
            {self.posteriors(frames, trained)}
            ivector-extract --num-threads=1 {trained}/extractor {frames} ark,s,cs:post.ark ark:- |
              ivector-normalize-length ark:- ark:ivectors.ark
            rm post.ark""")  # fmt: skip
        return f"ark:{quoted(folder / 'ivectors.ark')}"

    def back_end_script(
        self, background: str, enrolled: str, tested: str, enrol: Path, test: Path, back_end: BackEnd
    ) -> str:
        lists = quoted(self.data[0] / "background")
        lda = f"""ivector-compute-lda --dim={int(back_end.lda * self.settings.rank)} --total-covariance-factor=0.1 \\
            ark:centred.ark ark:{lists}/utt2spk lda.mat"""
        return f"""
            ivector-mean {background} mean.vec
            ivector-subtract-global-mean mean.vec {background} ark:centred.ark
            {lda if back_end.lda else ""}
            project() {{
              ivector-subtract-global-mean mean.vec "$1" ark:- |
                {"transform-vec lda.mat ark:- ark:- |" if back_end.lda else ""} ivector-normalize-length ark:- "$2"
            }}
            project {background} ark:- | ivector-compute-plda ark:{lists}/spk2utt ark:- - |
              ivector-copy-plda --smoothing={back_end.smoothing} - plda
            ivector-mean ark:{quoted(enrol)}/spk2utt {enrolled} ark:- ark,t:counts |
              project ark:- ark:models.ark
            project {tested} ark:tests.ark
            cut -d' ' -f1,2 {quoted(test)}/trials |
              ivector-plda-scoring --num-utts=ark:counts plda ark:models.ark ark:tests.ark - scores.txt"""

    def score(self, source: int, split: str, back_end: BackEnd) -> tuple[dict[str, float], Path]:
        enrol, test = self.data[source] / f"{split}_enroll", self.data[source] / f"{split}_test"
        tables = self.ivectors(0, "background"), self.ivectors(source, enrol.name), self.ivectors(source, test.name)
        script = self.back_end_script(*tables, enrol, test, back_end)
        scores = once(self.folder / f"scores-{source}-{split}-{_name(back_end)}", script) / "scores.txt"
        trials = read_trials(str(test / "trials"))
        return evaluate(scores_for(trials, str(scores)), trials.labels(), Costs()), scores


class Ours(Baseline):
    """The same features and sizes, through our tools."""

    def __init__(self, data: list[Path], work: Path, settings: Settings) -> None:
        super().__init__(data, work, settings)
        self.folder = work / f"ours-{_name(settings)}"

    def extractor(self) -> str:
        frames = self.frames(0, "background")
        return quoted(once(self.folder / "extractor", f"""
            train-ubm --num-gauss={self.settings.gauss} {frames} ubm
            train-ivector --rank={self.settings.rank} ubm {frames} T"""))  # fmt: skip

    def ivectors(self, source: int, name: str) -> str:
        script = (
            f"extract-ivectors {self.extractor()}/ubm {self.extractor()}/T {self.frames(source, name)} ark:ivectors.ark"
        )
        return f"ark:{quoted(once(self.folder / f'{source}-{name}', script) / 'ivectors.ark')}"

    def back_end_script(
        self, background: str, enrolled: str, tested: str, enrol: Path, test: Path, back_end: BackEnd
    ) -> str:
        utt2spk, shrinkage = quoted(self.data[0] / "background/utt2spk"), f"--shrinkage={back_end.smoothing}"
        lda = f"train-lda --dim={int(back_end.lda * self.settings.rank)} {shrinkage} ark:centred.ark {utt2spk} lda.mat"
        return f"""
            average-vectors {background} mean.vec
            project-vectors --mean=mean.vec {background} ark:centred.ark
            {lda if back_end.lda else ""}
            project="project-vectors --mean=mean.vec --length-norm {"--transform=lda.mat" if back_end.lda else ""}"
            $project {background} ark:- | train-plda {shrinkage} ark:- {utt2spk} plda
            $project --spk2utt={quoted(enrol)}/spk2utt {enrolled} ark:models.ark
            $project {tested} ark:- | score --method=plda --plda=plda ark:models.ark ark:- {quoted(test)}/trials scores.txt"""


def main(
    data: list[str], work: str, *, tune: Annotated[bool, "Search the settings; if false, use the ones found"] = True
) -> None:
    require_kaldi()
    sources, folder = [Path(path).absolute() for path in data], Path(work).absolute()

    def measure(settings: Settings, kind: type[Baseline] = Baseline) -> tuple[float, Settings, BackEnd]:
        system = kind(sources, folder, settings)
        speakers = len(read_keys(str(sources[0] / "background/spk2utt")))
        # Our LDA refuses more dimensions than the speakers can give.
        choices = [one for one in BACK_ENDS if kind is Baseline or one.lda * settings.rank < speakers]
        eer, back_end = min((system.score(0, "dev", back_end)[0]["eer"], back_end) for back_end in choices)
        print(f"{kind.__name__} dev {eer:.2%}  {settings} {back_end}", flush=True)
        return eer, settings, back_end

    best = measure(Settings() if tune else TUNED)
    for change in CHOICES if tune else []:
        best = min(best, measure(best[1]._replace(**change)))
    for name, kind, (_, settings, back_end) in ("kaldi", Baseline, best), ("ours", Ours, measure(best[1], Ours)):
        print(f"Chosen for {name}: {settings} {back_end}")
        for source, split in [(0, "dev"), *((source, "eval") for source in range(len(sources)))]:
            results, scores = kind(sources, folder, settings).score(source, split, back_end)
            shutil.copy(scores, copy := folder / f"{name}-{split}-{source}.txt")
            print(
                f"{data[source]} {split}: EER {results['eer']:.2%}, minDCF {results['min_dcf']:.4f}; scores in {copy}"
            )


TUNED = Settings(deltas=1, gauss=128, rank=400)

run(main)
