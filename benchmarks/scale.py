#!/usr/bin/env python3
"""Time the heavy stages at the papers' sizes and at ten times NIST 2003's, and two jobs against one.

Recordings repeat under new keys, so the large inputs need no disk. The work folder may be speed.py's.

Usage: benchmarks/scale.py [options] <data-dir> <work-dir>
 e.g.: benchmarks/scale.py exp/nist03/data/background exp/speed
"""

from pathlib import Path

from voxfuse.cli import run

import workloads
from peers import once, print_header, print_row, shell
from workloads import CONF


def _repeat(source: str, count: int, prefix: str) -> str:
    return (
        f"awk '{{ at[NR] = $2 }} END {{ for (n = 0; n < {count}; n++) print \"{prefix}\" n, at[n % NR + 1] }}' {source}"
    )


def _nist03(folder: Path, times: int) -> None:
    models, tests = 356 * times, 2560 * times
    once(folder, f"""
        process-feats --rasta --vad=ark:../30s/vad.ark ark:../30s/raw.ark ark,scp:speech.ark,speech.scp
        {_repeat("speech.scp", 4 * models, "e")} > enrol.scp; {_repeat("speech.scp", tests, "t")} > tests.scp
        {_repeat("../30s/wav.scp", tests, "t")} > audio.scp; {_repeat("../2048/models.scp", 200, "c")} > cohort.scp
        awk 'BEGIN {{ for (m = 0; m < {models}; m++) print "m" m, "e" 4 * m, "e" 4 * m + 1, "e" 4 * m + 2, "e" 4 * m + 3 }}' > four
        awk 'BEGIN {{ for (m = 0; m < {models}; m++) print "m" m, m % 2 ? "f" : "m"; for (c = 0; c < 200; c++) print "c" c, c % 2 ? "f" : "m" }}' > genders
        awk 'BEGIN {{ for (t = 0; t < {tests}; t++) for (c = 0; c < 11; c++) print "m" (t * 31 + 2 * c * 13) % {models}, "t" t }}' > claims
        rm -f scale*""", f"scale{times}")  # fmt: skip
    stages = {
        "compute-mfcc": f"compute-mfcc --config={CONF}/mfcc.conf scp:audio.scp ark:/dev/null",
        "map-adapt": "map-adapt --spk2utt=four ../2048/ubm scp:enrol.scp ark:many.ark",
        "score": """score --ubm=../2048/ubm --spk2gender=genders --cohort=scp:cohort.scp --cohort-scores=ark:cohort-scores \\
                    ark:many.ark scp:tests.scp claims raw.txt""",
        "tnorm": "tnorm --spk2gender=genders raw.txt ark:cohort-scores normed.txt",
    }
    for name, script in stages.items():
        if times == 1:
            shell(script, folder)  # A first run may compile kernels.
        cost = shell(script, folder)
        print_row(name, f"{models} models, {tests} tests", f"{cost.cpu:.1f}", "", f"{cost.megabytes:.0f}")
    (folder / "many.ark").unlink()


def _agmm(folder: Path) -> None:
    """191 speakers of 120 s each. Windows of the audio overlap, and each has its own features."""
    once(folder, f"""
        awk 'BEGIN {{ for (s = 0; s < 191; s++) printf "s%03d u%04d %d %d\\n", s, s / 32, s % 32 * 52, s % 32 * 52 + 120 }}' > segments
        awk '{{ print $1, $1 }}' segments | tee utt2spk > spk2utt
        compute-plp --config={CONF}/plp.conf --segments=segments scp:../30min/wav.scp ark:- |
          process-feats --config={CONF}/plp_process.conf ark:- ark:feats.ark
        train-ubm --num-gauss=1024 --num-iters=1 ark:feats.ark ubm
        map-adapt --config={CONF}/map_base.conf ubm ark:feats.ark ark:map.ark""")  # fmt: skip
    # A first run may compile kernels.
    shell("head -n 1 spk2utt > first; agmm-train --only=first ubm ark:map.ark ark:feats.ark ark:/dev/null", folder)
    for jobs in 1, 2:
        command = (
            f"per_model.sh --nj {jobs} . agmm-train --only=./spk2utt ubm ark:map.ark ark:feats.ark ark:out/agmm.ark"
        )
        cost = shell(f"rm -rf out; {command}", folder)
        print_row(
            f"agmm-train, --nj {jobs}",
            "191 x 120 s, 1024 components",
            f"{cost.cpu:.1f}",
            f"{cost.wall:.1f}",
            f"{cost.megabytes:.0f}",
        )


def main(data: str, work_dir: str) -> None:
    work = Path(work_dir).absolute()
    for shape in "30s", "30min":
        workloads.recordings(data, work, shape, hours=3)
    workloads.models(work, "2048", "feats.ark", 2048)
    print_header("Stage", "Size", "CPU, s", "Wall, s", "MB")
    _agmm(work / "agmm")
    for times in 1, 10:
        _nist03(work / "nist03", times)


run(main)
