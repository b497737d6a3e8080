"""What is timed. Each script runs in a folder of `workloads.recordings`, and writes `ours` or `peer`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import agreement
from workloads import CLAIMS, CONF

EVERY_LENGTH = ("30s", "3s", "30min", "one")
LARGE_AND_SMALL = ("30s", "one")


class Case(NamedTuple):
    name: str
    ours: str
    peer: str
    target: float = 0  # 0 where the peer is only a yardstick.
    check: tuple[Callable[[Path], float], float] | None = None
    shapes: tuple[str, ...] = LARGE_AND_SMALL
    setup: str = ""  # Not timed.


def _front_end(name: str, peer: str, options: str, peer_options: str, check: Callable[[Path], float]) -> Case:
    theirs = f"compute-{peer}-feats --dither=0 {peer_options or options} scp:wav.scp ark:peer"
    return Case(name, f"compute-{name} {options} scp:wav.scp ark:ours", theirs, 3, (check, 1e-3), EVERY_LENGTH)


def _em(name: str, model: str, feats: str, target: float, shapes: tuple[str, ...]) -> Case:
    arguments = f"../{model}/ubm ark:{feats}"
    return Case(
        name,
        f"acc-ubm-stats {arguments} ours",
        f"gmm-global-acc-stats {arguments} peer",
        target,
        (agreement.statistics, 1e-4),
        shapes,
    )


def kaldi_scoring(folder: str, feats: str, models: int) -> str:
    return f"""mkdir -p likes; gmm-gselect --n=5 {folder}/ubm ark:{feats} ark:top
        for model in {folder}/ubm $(ls {folder}/m*.gmm | awk 'NR <= {models}'); do
          gmm-global-get-frame-likes --average=true --gselect=ark,s,cs:top $model ark:{feats} ark,t:likes/$(basename $model .gmm)
        done"""


def _scoring(name: str, model: str, feats: str, target: float, shapes: tuple[str, ...], claims: int = CLAIMS) -> Case:
    cohort = f"--cohort=scp:../{model}/cohort.scp --cohort-scores=ark:cohort-scores" if claims == CLAIMS else ""
    ours = f"score --ubm=../{model}/ubm {cohort} ark:../{model}/models.ark ark:{feats} trials{'' if cohort else claims} ours"
    return Case(
        name,
        ours,
        kaldi_scoring(f"../{model}", feats, claims + 100 * bool(cohort)),
        target,
        (partial(agreement.gmm_scores, f"../{model}", feats), 1e-3),
        shapes,
    )


def _yardstick(
    command: str, setup: str = "", source: str = "feats.ark", shapes: tuple[str, ...] = LARGE_AND_SMALL
) -> Case:
    """A tool with no peer, beside the time that Kaldi takes to copy its input."""
    copy = "copy-vector" if source in ("vad.ark", "ivectors.ark", "supervectors.ark") else "copy-feats"
    return Case(
        command.split(" ark:")[0].split(" ../")[0], command, f"{copy} ark:{source} ark:peer", shapes=shapes, setup=setup
    )


_POSTERIORS = "gmm-global-get-post --n=20 --min-post=0.025 ../512/ubm ark:feats.ark ark:post"
_IVECTORS = "extract-ivectors ../512/ubm ../30s/T ark:feats.ark ark:ivectors.ark"
_ENROLLED = "head -n 60 feats.scp > some.scp; map-adapt ../512/ubm scp:some.scp ark:map.ark"
_SCORES = "../scores-$(basename $PWD)"
_PIPE = """add-deltas ark:{0} ark:- | apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:- |
    select-voiced-frames ark:- ark,s,cs:vad.ark ark:peer"""
_PROCESS = "process-feats --energy=keep --delta-order=2 --norm=sliding-cms --vad=ark:vad.ark ark:{0} ark:ours"
KALDI_UBM = """gmm-global-init-from-feats --num-threads=1 --num-gauss=512 --num-gauss-init=256 --num-iters=20 ark:feats.ark peer
    gmm-gselect --n=30 peer ark:feats.ark ark:top
    for i in 1 2 3 4; do
      gmm-global-acc-stats --gselect=ark,s,cs:top peer ark:feats.ark acc; gmm-global-est peer acc peer
    done"""
_BOTH_SIZES = ("3s", "30s")  # For training on vectors: 3,600 and 360 recordings.

CASES = [
    _front_end("mfcc", "mfcc", f"--config={CONF}/mfcc.conf", "", agreement.tables),
    _front_end("plp", "plp", f"--config={CONF}/plp.conf", "", agreement.tables),
    _front_end("lpcc", "plp", "", "--sample-frequency=8000 --frame-length=30", agreement.energies),
    Case("mfcc from 8 to 4 kHz", "compute-mfcc --sample-frequency=4000 scp:wav.scp ark:ours",
         "compute-mfcc-feats --dither=0 --sample-frequency=4000 --allow-downsample scp:wav.scp ark:peer", 3, shapes=("30s",)),
    Case("process-feats", _PROCESS.format("raw.ark"), _PIPE.format("raw.ark"), 3, (agreement.tables, 1e-4), EVERY_LENGTH),
    Case("process-feats, compressed", _PROCESS.format("small.ark"), _PIPE.format("small.ark"), 3, (agreement.tables, 1e-4),
         ("30s",), "copy-feats --compress=true ark:raw.ark ark:small.ark"),
    _em("EM pass", "2048", "feats.ark", 10, EVERY_LENGTH),
    Case("EM pass, peer's top 30 free", "acc-ubm-stats ../2048/ubm ark:feats.ark ours",
         "gmm-global-acc-stats --gselect=ark,s,cs:top30 ../2048/ubm ark:feats.ark peer", 3, (agreement.statistics, 0.05),
         EVERY_LENGTH[:3], "gmm-gselect --n=30 ../2048/ubm ark:feats.ark ark:top30"),
    Case("enrolment", "map-adapt ../2048/ubm ark:feats.ark ark:ours",
         """while read -r entry; do
              echo "$entry" | gmm-global-acc-stats --update-flags=m ../2048/ubm scp:- acc
              gmm-global-est --update-flags=m --min-gaussian-occupancy=0.5 --remove-low-count-gaussians=false ../2048/ubm acc peer 2> est.log
            done < feats.scp""", 10, (agreement.enrolment, 1e-3), EVERY_LENGTH),
    _scoring("scoring", "2048", "feats.ark", 30, EVERY_LENGTH),
    Case("glds-expand, tuned peer", "glds-expand ark:lpcc.ark ark:ours", "python_peers.py tuned-glds lpcc.ark peer", 0, (agreement.tables, 1e-4), EVERY_LENGTH),
    Case("glds-expand", "glds-expand ark:lpcc.ark ark:ours", "python_peers.py glds lpcc.ark peer", 20, (agreement.tables, 1e-4), EVERY_LENGTH),
    Case("svm-train, 500 against 2,000", "svm-train scp:negatives.scp scp:positives.scp ark:ours",
         "python_peers.py svm negatives.scp positives.scp peer", 3, (agreement.tables, 0.01), ("3s",),
         """glds-expand ark:lpcc.ark ark,scp:glds.ark,glds.scp
            head -n 2000 glds.scp > negatives.scp; tail -n 500 glds.scp > positives.scp"""),
    Case("i-vector training", "train-ivector --rank=200 --num-iters=2 ../512/ubm ark:feats.ark T",
         f"""gmm-global-to-fgmm ../512/ubm - | ivector-extractor-init --ivector-dim=200 --use-weights=false - extractor
             {_POSTERIORS}
             for i in 1 2; do
               ivector-extractor-acc-stats --num-threads=1 --update-variances=false extractor ark:feats.ark ark,s,cs:post acc
               ivector-extractor-est --num-threads=1 extractor acc extractor
             done""", 5, shapes=("30s", "3s")),
    Case("i-vector extraction", "extract-ivectors ../512/ubm ../30s/T ark:feats.ark ark:ours",
         f"{_POSTERIORS}; ivector-extract --num-threads=1 same ark:feats.ark ark,s,cs:post ark:peer",
         5, (agreement.ivectors, 0.3), EVERY_LENGTH,
         "to_kaldi_extractor.py ../512/ubm ../30s/T | ivector-extractor-copy - same"),
    Case("evaluate", f"evaluate --json {_SCORES}/a.txt {_SCORES}/all.trials > ours",
         f"""awk 'NR == FNR {{ label[$1 " " $2] = $3; next }} {{ print $3, label[$1 " " $2] }}' {_SCORES}/all.trials {_SCORES}/a.txt |
             compute-eer - > peer""", 2, (agreement.eer, 0.01)),
    *(Case(tool.split()[0], f"cd {_SCORES}; {tool}", f"awk '{{ sum += $3 }}' {_SCORES}/a.txt")
      for tool in ("tnorm a.txt ark:cohort.ark out", "fuse a.txt b.txt out", "train-fusion all.trials a.txt b.txt out")),
    _em("EM pass, 64 components", "64", "feats.ark", 2, ("30s",)),
    _em("EM pass, 512 x 20", "512x20", "feats20.ark", 2, ("30s",)),
    _em("EM pass, 512 x 60", "512x60", "feats60.ark", 2, ("30s",)),
    _scoring("scoring, 1 model", "2048", "feats.ark", 2, ("30s",), claims=1),
    _scoring("scoring, 64 components, 1 model", "64", "feats.ark", 2, ("30s",), claims=1),
    _scoring("scoring, 512 x 20, 1 model", "512x20", "feats20.ark", 2, ("30s",), claims=1),
    _scoring("scoring, 512 x 60, 1 model", "512x60", "feats60.ark", 2, ("30s",), claims=1),
    _scoring("scoring, 64 components, 1,000 models", "64", "feats.ark", 2, ("30s",), claims=1000),
    Case("train-ubm, 512", "train-ubm --num-gauss=512 ark:feats.ark ours",
         KALDI_UBM, 10, shapes=("30s",)),
    Case("est-ubm", "est-ubm ../2048/ubm a.acc a.acc ours", "gmm-global-sum-accs - a.acc a.acc | gmm-global-est ../2048/ubm - peer",
         setup="acc-ubm-stats ../2048/ubm ark:feats.ark a.acc"),
    Case("detect-speech", "detect-speech ark:raw.ark ark:ours", "compute-vad ark:raw.ark ark:peer"),
    _yardstick("copy-table ark:feats.ark ark:ours"),
    _yardstick("process-feats --norm=warp ark:raw.ark ark:ours", source="raw.ark"),
    _yardstick("measure-speech ark:vad.ark ours", source="vad.ark"),
    _yardstick("map-features ../512/ubm ark:channels.ark ark:feats.ark ark:ours",
               "head -n 10 feats.scp | map-adapt --adapt-variances ../512/ubm scp:- ark:channels.ark"),
    _yardstick("make-supervectors ../512/ubm ark:feats.ark ark:supervectors.ark"),
    _yardstick("score-impostors ark:../512/models.ark ark:feats.ark ark:ours --ubm=../512/ubm"),
    _yardstick("mmi-adapt ../512/ubm ark:map.ark scp:some.scp ark:ours", _ENROLLED, shapes=_BOTH_SIZES),
    _yardstick("agmm-train ../512/ubm ark:map.ark scp:some.scp ark:ours", _ENROLLED, shapes=_BOTH_SIZES),
    _yardstick("train-nap ark:supervectors.ark utt2spk ours", "make-supervectors ../512/ubm ark:feats.ark ark:supervectors.ark",
               "supervectors.ark", _BOTH_SIZES),
    Case("train-lda", "train-lda --dim=50 ark:ivectors.ark utt2spk lda", "ivector-compute-lda --dim=50 ark:ivectors.ark ark:utt2spk peer",
         shapes=_BOTH_SIZES, setup=_IVECTORS),
    Case("project-vectors", "project-vectors --transform=lda --length-norm ark:ivectors.ark ark:ours",
         "transform-vec lda ark:ivectors.ark ark:- | ivector-normalize-length ark:- ark:peer", 0, (agreement.tables, 1e-4), _BOTH_SIZES),
    Case("average-vectors", "average-vectors ark:ivectors.ark ours", "ivector-mean ark:ivectors.ark peer", shapes=_BOTH_SIZES),
    Case("train-plda", "train-plda ark:ivectors.ark utt2spk ours", "ivector-compute-plda ark:spk2utt ark:ivectors.ark peer",
         shapes=_BOTH_SIZES, setup="awk '{ own[$2] = own[$2] \" \" $1 } END { for (s in own) print s own[s] }' utt2spk > spk2utt"),
    Case("sum-vectors", "sum-vectors squares squares ours", "vector-sum squares squares peer",
         setup="glds-expand --squares=squares ark:lpcc.ark ark:/dev/null"),
    Case("augment-audio", "augment-audio scp:wav.scp ark:ours", "wav-copy scp:wav.scp ark:peer"),
    Case("make-report", "cd ../scores-one; make-report all.trials a.txt b.txt report", "cat ../scores-one/*.txt > peer", shapes=("one",)),
    Case("new-recipe", "rm -rf recipe; new-recipe demo recipe", "python3 -c ''", shapes=("one",)),
    Case("--help", "score --help", "python3 -c 'import numpy'", shapes=("one",)),
]  # fmt: skip
