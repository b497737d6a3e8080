"""What is timed. Each script runs in a folder of `workloads.recordings`, and writes `ours` or `peer`.

No case reads what another one wrote, so any of them can run alone.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import agreement
from workloads import CLAIMS, CONF

EVERY_LENGTH = ("30s", "3s", "30min", "one")
LARGE_AND_SMALL = ("30s", "one")
_AFTER_ROUNDING = agreement.tables, 0.03  # Each side rounds to 8 bits in its own way, which moves it by about 0.012.


class Case(NamedTuple):
    name: str
    ours: str
    peer: str
    target: float = 0  # 0 where the peer is only a yardstick.
    check: tuple[Callable[[Path], float], float] | None = None
    shapes: tuple[str, ...] = LARGE_AND_SMALL
    setup: tuple[str, ...] = ()  # Not timed. Each script runs once in a folder, whichever cases name it.
    new: bool = False  # It has a target, but release 0.1.0 cannot run it.


def _front_end(name: str, peer: str, options: str, peer_options: str, check: Callable[[Path], float]) -> Case:
    theirs = f"compute-{peer}-feats --dither=0 {peer_options or options} scp:wav.scp ark:peer"
    return Case(name, f"compute-{name} {options} scp:wav.scp ark:ours", theirs, 3, (check, 1e-3), EVERY_LENGTH)


def _compressed(kind: str, method: int) -> Case:
    return Case(
        f"copy-table --compress={kind}",
        f"copy-table --compress={kind} ark:feats.ark ark:ours",
        f"copy-feats --compress=true --compression-method={method} ark:feats.ark ark:peer",
        check=_AFTER_ROUNDING,
    )


def _coded(suffix: str, decoder: str, check: tuple[Callable[[Path], float], float] | None = None) -> Case:
    """MFCC of every tenth recording, since codecs are slow. Kaldi reads them through a pipe from `decoder`."""
    return Case(
        f"mfcc from {suffix}, a tenth of the audio",
        f"compute-mfcc scp:{suffix}.scp ark:ours",
        f"compute-mfcc-feats --dither=0 --sample-frequency=8000 scp:{suffix}-pipes.scp ark:peer",
        check=check,
        setup=(
            f"""mkdir -p coded; awk 'NR % 10 == 1 {{ print $1, "coded/" $1 ".{suffix}" }}' wav.scp > {suffix}.scp
            while read -r key file; do
              ffmpeg -nostdin -v error -y -i wav/$key.wav $file; echo "$key {decoder} |"
            done < {suffix}.scp > {suffix}-pipes.scp""",
        ),
    )


def _listener(name: str, command: str, shapes: tuple[str, ...], *setup: str) -> Case:
    """A tool on audio with no peer, beside the time that Kaldi takes to copy the audio."""
    return Case(name, command, "wav-copy scp:wav.scp ark:peer", shapes=shapes, setup=setup)


def _on_scores(name: str, command: str, *setup: str) -> Case:
    """A tool on score files, beside the time that awk takes to add one up."""
    yardstick = f"awk '{{ sum += $3 }}' {_SCORES}/a.txt"
    return Case(name, f"cd {_SCORES}; {command}", yardstick, setup=setup)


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
    cohort = f"--cohort=scp:../{model}/cohort.scp --cohort-scores=ark:ours-cohort" if claims == CLAIMS else ""
    ours = f"score --ubm=../{model}/ubm {cohort} ark:../{model}/models.ark ark:{feats} trials{'' if cohort else claims} ours"
    return Case(
        name,
        ours,
        kaldi_scoring(f"../{model}", feats, claims + 100 * bool(cohort)),
        target,
        (partial(agreement.gmm_scores, f"../{model}", feats), 1e-3),
        shapes,
    )


def _yardstick(command: str, *setup: str, source: str = "feats.ark", shapes: tuple[str, ...] = LARGE_AND_SMALL) -> Case:
    """A tool with no peer, beside the time that Kaldi takes to copy its input."""
    copy = "copy-vector" if source in ("vad.ark", "ivectors.ark", "supervectors.ark") else "copy-feats"
    return Case(
        command.split(" ark:")[0].split(" ../")[0], command, f"{copy} ark:{source} ark:peer", shapes=shapes, setup=setup
    )


_POSTERIORS = "gmm-global-get-post --n=20 --min-post=0.025 ../512/ubm ark:feats.ark ark:post"
_SCORES = "../scores-$(basename $PWD)"
_EXTRACTOR = "[ -f ../512/T ] || train-ivector --rank=200 --num-iters=2 ../512/ubm ark:../30s/feats.ark ../512/T"
_IVECTORS = (_EXTRACTOR, "extract-ivectors ../512/ubm ../512/T ark:feats.ark ark:ivectors.ark")
_SPK2UTT = """awk '{ own[$2] = own[$2] " " $1 } END { for (s in own) print s own[s] }' utt2spk | sort > spk2utt"""
_SUPERVECTORS = "make-supervectors ../512/ubm ark:feats.ark ark:supervectors.ark"
_CHANNELS = "head -n 10 feats.scp | map-adapt --adapt-variances ../512/ubm scp:- ark:channels.ark"
_HUM = """mkdir -p hum; sox -r 8000 -n -b 16 hum/tone.wav synth $(soxi -D wav/u0000.wav) square 50 vol 0.02
    while read -r key file; do sox -R -m "$file" hum/tone.wav hum/$key.wav; echo $key hum/$key.wav; done < wav.scp > hum.scp"""
_VOICES = "mkdir -p voices; head -n 40 wav.scp > voices/wav.scp; head -n 40 utt2spk > voices/utt2spk"
_PLDA = """train-plda ark:ivectors.ark utt2spk plda; ivector-mean ark:spk2utt ark:ivectors.ark ark:means.ark ark,t:counts
    awk 'NR == FNR { if (NR <= 100) model[NR] = $1; next } { for (m = 1; m in model; m++) print model[m], $1 }' spk2utt utt2spk > pairs"""
_KEY_WITH_COLUMNS = f"""awk 'BEGIN {{ print "modelid segmentid targettype gender line" }}
    {{ print $0, (substr($1, 6) % 2 ? "f" : "m"), "line" substr($2, 5) % 3 }}' {_SCORES}/all.trials > {_SCORES}/columns.key"""
_ENROLLED = "head -n 60 feats.scp > some.scp; map-adapt ../512/ubm scp:some.scp ark:map.ark"
_PIPE = """add-deltas ark:{0} ark:- | apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:- |
    select-voiced-frames ark:- ark,s,cs:vad.ark ark:peer"""
_PROCESS = "process-feats --energy=keep --delta-order=2 --norm=sliding-cms --vad=ark:vad.ark ark:{0} ark:ours"
KALDI_UBM = """gmm-global-init-from-feats --num-threads=1 --num-gauss=512 --num-gauss-init=256 --num-iters=20 ark:feats.ark peer
    gmm-gselect --n=30 peer ark:feats.ark ark:top
    for i in 1 2 3 4; do
      gmm-global-acc-stats --gselect=ark,s,cs:top peer ark:feats.ark acc; gmm-global-est peer acc peer
    done"""
_WIDE = "--sample-frequency=16000 --allow-upsample --num-mel-bins=80"
_EXTRAS = "--sample-frequency=8000 --subtract-mean --write-utt2dur=ark,t:utt2dur"
_BOTH_SIZES = ("3s", "30s")  # For training on vectors: 3,600 and 360 recordings.

CASES = [
    _front_end("mfcc", "mfcc", f"--config={CONF}/mfcc.conf", "", agreement.tables),
    _front_end("plp", "plp", f"--config={CONF}/plp.conf", "", agreement.tables),
    _front_end("lpcc", "plp", "", "--sample-frequency=8000 --frame-length=30", agreement.energies),
    _front_end("fbank", "fbank", "--sample-frequency=8000", "", agreement.tables)._replace(new=True),
    Case("mfcc from 8 to 4 kHz", "compute-mfcc --sample-frequency=4000 scp:wav.scp ark:ours",
         "compute-mfcc-feats --dither=0 --sample-frequency=4000 --allow-downsample scp:wav.scp ark:peer", 3, shapes=("30s",)),
    Case("fbank from 8 to 16 kHz, 80 filters", f"compute-fbank {_WIDE} scp:wav.scp ark:ours",
         f"compute-fbank-feats --dither=0 {_WIDE} scp:wav.scp ark:peer"),
    Case("mfcc, centred and compressed, with durations", f"compute-mfcc {_EXTRAS} --compress=features scp:wav.scp ark:ours",
         f"compute-mfcc-feats --dither=0 {_EXTRAS} scp:wav.scp ark:- | copy-feats --compress=true ark:- ark:peer",
         check=_AFTER_ROUNDING),
    _coded("flac", "sox $file -t wav -", (agreement.tables, 1e-3)),
    _coded("mp3", "sox $file -t wav -"),
    *(_coded(suffix, "ffmpeg -nostdin -v error -i $file -ar 8000 -f wav -") for suffix in ("opus", "m4a")),
    Case("process-feats", _PROCESS.format("raw.ark"), _PIPE.format("raw.ark"), 3, (agreement.tables, 1e-4), EVERY_LENGTH),
    Case("process-feats, compressed", _PROCESS.format("small.ark"), _PIPE.format("small.ark"), 3, (agreement.tables, 1e-4),
         ("30s",), ("copy-feats --compress=true ark:raw.ark ark:small.ark",)),
    _em("EM pass", "2048", "feats.ark", 10, EVERY_LENGTH),
    Case("EM pass, peer's top 30 free", "acc-ubm-stats ../2048/ubm ark:feats.ark ours",
         "gmm-global-acc-stats --gselect=ark,s,cs:top30 ../2048/ubm ark:feats.ark peer", 3, (agreement.statistics, 0.05),
         EVERY_LENGTH[:3], ("gmm-gselect --n=30 ../2048/ubm ark:feats.ark ark:top30",)),
    Case("enrolment", "map-adapt ../2048/ubm ark:feats.ark ark:ours",
         """while read -r entry; do
              echo "$entry" | gmm-global-acc-stats --update-flags=m ../2048/ubm scp:- acc
              gmm-global-est --update-flags=m --min-gaussian-occupancy=0.5 --remove-low-count-gaussians=false ../2048/ubm acc peer 2> est.log
            done < feats.scp""", 10, (agreement.enrolment, 1e-3), EVERY_LENGTH),
    _scoring("scoring", "2048", "feats.ark", 30, EVERY_LENGTH),
    Case("glds-expand", "glds-expand ark:lpcc.ark ark:ours", "python_peers.py glds lpcc.ark peer", 20, (agreement.tables, 1e-4), EVERY_LENGTH),
    Case("glds-expand, tuned peer", "glds-expand ark:lpcc.ark ark:ours", "python_peers.py tuned-glds lpcc.ark peer", 0, (agreement.tables, 1e-4), EVERY_LENGTH),
    Case("svm-train, 500 against 2,000", "svm-train scp:negatives.scp scp:positives.scp ark:ours",
         "python_peers.py svm negatives.scp positives.scp peer", 3, (agreement.tables, 0.01), ("3s",),
         ("glds-expand ark:lpcc.ark ark,scp:glds.ark,glds.scp",
          "head -n 2000 glds.scp > negatives.scp; tail -n 500 glds.scp > positives.scp")),
    Case("i-vector training", "train-ivector --rank=200 --num-iters=2 ../512/ubm ark:feats.ark ours",
         f"""gmm-global-to-fgmm ../512/ubm - | ivector-extractor-init --ivector-dim=200 --use-weights=false - extractor
             {_POSTERIORS}
             for i in 1 2; do
               ivector-extractor-acc-stats --num-threads=1 --update-variances=false extractor ark:feats.ark ark,s,cs:post acc
               ivector-extractor-est --num-threads=1 extractor acc extractor
             done""", 5, shapes=("30s", "3s")),
    Case("i-vector extraction", "extract-ivectors ../512/ubm ../512/T ark:feats.ark ark:ours",
         f"{_POSTERIORS}; ivector-extract --num-threads=1 ../512/same ark:feats.ark ark,s,cs:post ark:peer",
         5, (agreement.ivectors, 0.3), EVERY_LENGTH,
         (_EXTRACTOR, "[ -f ../512/same ] || to_kaldi_extractor.py ../512/ubm ../512/T | ivector-extractor-copy - ../512/same")),
    Case("evaluate", f"evaluate --json {_SCORES}/a.txt {_SCORES}/all.trials > ours",
         f"""awk 'NR == FNR {{ label[$1 " " $2] = $3; next }} {{ print $3, label[$1 " " $2] }}' {_SCORES}/all.trials {_SCORES}/a.txt |
             compute-eer - > peer""", 2, (agreement.eer, 1)),
    _on_scores("evaluate --by --false-alarms", "evaluate --by=gender,line --false-alarms=5%,0.01% a.txt columns.key > out", _KEY_WITH_COLUMNS),
    _on_scores("tnorm", "tnorm a.txt ark:cohort.ark out"),
    _on_scores("fuse", "fuse a.txt b.txt out"),
    _on_scores("train-fusion", "train-fusion all.trials a.txt b.txt out"),
    _on_scores("train-fusion --favour", "train-fusion --favour=b all.trials a.txt b.txt out"),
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
         setup=("acc-ubm-stats ../2048/ubm ark:feats.ark a.acc",)),
    Case("detect-speech", "detect-speech ark:raw.ark ark:ours", "compute-vad ark:raw.ark ark:peer"),
    Case("detect-speech --speech", "detect-speech --speech=ark:found.ark ark:raw.ark ark:ours", "compute-vad ark:raw.ark ark:peer",
         setup=("find-speech scp:wav.scp ark:found.ark",)),
    _listener("find-speech", "find-speech scp:wav.scp ark:ours", EVERY_LENGTH),
    _listener("remove-tones, clean audio", "remove-tones --link-unchanged scp:wav.scp ark,scp:ours,ours.scp", EVERY_LENGTH),
    _listener("remove-tones, all with hum", "remove-tones scp:hum.scp ark:ours", ("30s", "30min", "one"), _HUM),
    _listener("split-speakers", "split-speakers scp:wav.scp ours ours-segments", ("30s", "30min", "one")),
    _yardstick("copy-table ark:feats.ark ark:ours"),
    _compressed("features", 2),
    _compressed("two-byte", 3),
    _compressed("one-byte", 5),
    _yardstick("process-feats --compress=features ark:raw.ark ark:ours", source="raw.ark"),
    _yardstick("process-feats --root-cepstra=13 ark:fbank.ark ark:ours", "compute-fbank --use-energy scp:wav.scp ark:fbank.ark", source="fbank.ark"),
    _yardstick("process-feats --norm=warp ark:raw.ark ark:ours", source="raw.ark"),
    _yardstick("measure-speech ark:vad.ark ours", source="vad.ark"),
    *(_yardstick(f"map-features{option} ../512/ubm ark:channels.ark ark:feats.ark ark:ours", _CHANNELS)
      for option in ("", " --compress=features")),
    _yardstick("make-supervectors ../512/ubm ark:feats.ark ark:ours"),
    _yardstick("score-impostors ark:../512/models.ark ark:feats.ark ark:ours --ubm=../512/ubm"),
    _yardstick("mmi-adapt ../512/ubm ark:map.ark scp:some.scp ark:ours", _ENROLLED, shapes=_BOTH_SIZES),
    _yardstick("agmm-train ../512/ubm ark:map.ark scp:some.scp ark:ours", _ENROLLED, shapes=_BOTH_SIZES),
    _yardstick("train-nap ark:supervectors.ark utt2spk ours", _SUPERVECTORS, source="supervectors.ark", shapes=_BOTH_SIZES),
    _yardstick("train-nap --compress=two-byte ark:supervectors.ark utt2spk ours", _SUPERVECTORS, source="supervectors.ark", shapes=("30s",)),
    _yardstick("project-vectors --compress=one-byte ark:supervectors.ark ark:ours", _SUPERVECTORS, source="supervectors.ark", shapes=_BOTH_SIZES),
    Case("train-lda", "train-lda --dim=50 ark:ivectors.ark utt2spk ours", "ivector-compute-lda --dim=50 ark:ivectors.ark ark:utt2spk peer",
         shapes=_BOTH_SIZES, setup=_IVECTORS),
    Case("train-wccn, beside LDA", "train-wccn ark:ivectors.ark utt2spk ours", "ivector-compute-lda --dim=50 ark:ivectors.ark ark:utt2spk peer",
         shapes=_BOTH_SIZES, setup=_IVECTORS),
    Case("project-vectors", "project-vectors --transform=lda --length-norm ark:ivectors.ark ark:ours",
         "transform-vec lda ark:ivectors.ark ark:- | ivector-normalize-length ark:- ark:peer", 0, (agreement.tables, 1e-4), _BOTH_SIZES,
         (*_IVECTORS, "train-lda --dim=50 ark:ivectors.ark utt2spk lda")),
    Case("average-vectors", "average-vectors ark:ivectors.ark ours", "ivector-mean ark:ivectors.ark peer", shapes=_BOTH_SIZES, setup=_IVECTORS),
    Case("train-plda", "train-plda ark:ivectors.ark utt2spk ours", "ivector-compute-plda ark:spk2utt ark:ivectors.ark peer",
         shapes=_BOTH_SIZES, setup=(*_IVECTORS, _SPK2UTT)),
    Case("score --method=plda --num-utts", "score --method=plda --plda=plda --num-utts=ark:counts ark:means.ark ark:ivectors.ark pairs ours",
         "ivector-plda-scoring --num-utts=ark:counts plda ark:means.ark ark:ivectors.ark pairs peer", 0, (agreement.score_lists, 1e-4),
         _BOTH_SIZES, (*_IVECTORS, _SPK2UTT, _PLDA)),
    Case("sum-vectors", "sum-vectors squares squares ours", "vector-sum squares squares peer",
         setup=("glds-expand --squares=squares ark:lpcc.ark ark:/dev/null",)),
    _listener("augment-audio", "augment-audio scp:wav.scp ark:ours", LARGE_AND_SMALL),
    _listener("augment-audio --speed --voices --mu-law", "augment-audio --speed=0.9 --voices=voices --mu-law scp:wav.scp ark:ours",
              ("30s", "3s", "one"), _VOICES),
    Case("make-report", "cd ../scores-one; make-report --false-alarms=5%,1% all.trials a.txt b.txt report", "cat ../scores-one/*.txt > peer", shapes=("one",)),
    Case("new-recipe", "rm -rf recipe; new-recipe demo recipe", "python3 -c ''", shapes=("one",)),
    Case("--help", "score --help", "python3 -c 'import numpy'", shapes=("one",)),
]  # fmt: skip
