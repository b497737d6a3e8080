#!/usr/bin/env python3
"""Time a whole job, from audio to T-normed GMM-UBM scores: our steps against the same job in Kaldi's binaries.

Three hours of 30 s calls train a 512-component UBM, enrol 11 claimed and 100 cohort models, and are the tests.
Kaldi has no MAP update for these GMMs, so its side pays for an ML update of the means instead.

Usage: benchmarks/whole_recipe.py <data-dir> <work-dir>
 e.g.: benchmarks/whole_recipe.py exp/nist03/data/background exp/speed
"""

from pathlib import Path

from voxfuse.cli import run

import workloads
from cases import KALDI_UBM, kaldi_scoring
from peers import print_header, print_row, require_kaldi, shell
from workloads import CONF

_LISTS = """
    rm -rf ./*/; mkdir test claimed cohort; cp ../30s/{wav.scp,trials} test
    awk 'NR <= 111 { printf "%s m%04d\\n", $1, NR - 1 > (NR <= 11 ? "claimed" : "cohort") "/utt2spk" }' test/wav.scp
"""
_OURS = f"""
    per_recording.sh test compute-mfcc --config={CONF}/mfcc.conf scp:test/wav.scp scp:o/raw.scp
    per_recording.sh test detect-speech scp:o/raw.scp scp:o/vad.scp
    per_recording.sh test process-feats --energy=keep --norm=sliding-cms --vad=scp:o/vad.scp scp:o/raw.scp scp:o/feats.scp
    train_ubm.sh --num-gauss 512 test o/feats.scp o/ubm
    for set in claimed cohort; do per_model.sh $set map-adapt --spk2utt=$set/spk2utt o/ubm scp:o/feats.scp ark:o/$set.ark; done
    score.sh --ubm o/ubm --cohort o/cohort.ark claimed test o/claimed.ark o/feats.scp o/scores.txt
"""
_KALDI = f"""
    compute-mfcc-feats --dither=0 --config={CONF}/mfcc.conf scp:test/wav.scp ark:raw.ark
    compute-vad --vad-energy-threshold=5.5 ark:raw.ark ark:vad.ark
    add-deltas --delta-order=1 ark:raw.ark ark:- | apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:- |
      select-voiced-frames ark:- ark,s,cs:vad.ark ark,scp:feats.ark,feats.scp
    {KALDI_UBM}
    mkdir k; mv peer k/ubm
    cat claimed/utt2spk cohort/utt2spk | while read -r key model; do
      grep "^$key " feats.scp | gmm-global-acc-stats --update-flags=m k/ubm scp:- acc
      gmm-global-est --update-flags=m --remove-low-count-gaussians=false k/ubm acc k/$model.gmm 2> est.log
    done
    {kaldi_scoring("k", "feats.ark", 111)}
    cd likes; awk 'FNR == 1 {{ file++ }} file == 1 {{ ubm[$1] = $2; next }} {{ s = $2 - ubm[$1] }}
      file <= 101 {{ sum[$1] += s; squares[$1] += s * s; next }}
      {{ mean = sum[$1] / 100; print FILENAME, $1, (s - mean) / sqrt(squares[$1] / 100 - mean * mean) }}' ubm $(ls -r m*) > ../scores.txt
"""


def main(data: str, work_dir: str) -> None:
    require_kaldi()
    work = Path(work_dir).absolute()
    workloads.recordings(data, work, "30s", hours=3)
    print_header("Job", "CPU, s", "Wall, s", "MB")
    for name, script in (
        ("Ours, --nj 1", f"export VOXFUSE_NJ=1{_OURS}"),
        ("Ours, --nj 2", f"export VOXFUSE_NJ=2{_OURS}"),
        ("Kaldi", _KALDI),
    ):
        shell(_LISTS, work / "whole")
        cost = shell(script, work / "whole")
        print_row(name, f"{cost.cpu:.1f}", f"{cost.wall:.1f}", f"{cost.megabytes:.0f}")


run(main)
