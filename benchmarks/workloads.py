"""The inputs that the timings run on: the same real audio, cut into recordings of different lengths."""

from pathlib import Path

import numpy as np

from peers import ROOT, once, quoted
from voxfuse.gmm.model import unpack_model
from voxfuse.io.audio import read_audio, write_wav
from voxfuse.io.models import read_gmm, write_gmm
from voxfuse.io.origin import Origin
from voxfuse.io.tables import Table
from voxfuse.io.text import read_map, write_lines

RATE = 8000
SECONDS = {"30s": 30, "3s": 3, "30min": 1800, "one": 30}  # "one" is a single recording.
CONF = quoted(ROOT / "conf")
MODELS, CLAIMS = 111, 11


def _cut_audio(data: str, folder: Path, seconds: int, count: int) -> list[str]:
    pending, keys = np.zeros(0, np.int16), []
    for location in read_map(f"{data}/wav.scp", fields=None).values():
        pending = np.append(pending, read_audio(location)[0][:, 0])
        while len(pending) >= seconds * RATE and len(keys) < count:
            keys.append(f"u{len(keys):04d}")
            write_wav(str(folder / f"{keys[-1]}.wav"), pending[: seconds * RATE], RATE)
            pending = pending[seconds * RATE :]
        if len(keys) == count:
            break
    return keys


def recordings(data: str, work: Path, shape: str, hours: float) -> Path:
    """A folder with wav.scp, raw.ark, vad.ark, feats.ark (38 dimensions), lpcc.ark (36) and trials."""
    folder = work / shape
    if not (folder / "done").exists():
        (folder / "wav").mkdir(parents=True, exist_ok=True)
        seconds = min(SECONDS[shape], round(hours * 3600))
        keys = _cut_audio(data, folder / "wav", seconds, 1 if shape == "one" else round(hours * 3600 / seconds))
        write_lines(str(folder / "wav.scp"), (f"{key} {folder}/wav/{key}.wav" for key in keys))
        write_lines(str(folder / "utt2spk"), (f"{key} s{n // 4:04d}" for n, key in enumerate(keys)))
        for name, claims in ("trials", CLAIMS), ("trials1", 1), ("trials1000", 1000):
            write_lines(str(folder / name), (f"m{model:04d} {key}" for model in range(claims) for key in keys))
    return once(folder, f"""
        compute-mfcc --config={CONF}/mfcc.conf scp:wav.scp ark:raw.ark
        detect-speech ark:raw.ark ark:vad.ark
        process-feats --rasta ark:raw.ark ark,scp:feats.ark,feats.scp
        compute-lpcc scp:wav.scp ark:- | process-feats --norm=cmvn --norm-first ark:- ark:lpcc.ark
        compute-mfcc --num-ceps=11 scp:wav.scp ark:- | process-feats --norm=cmvn ark:- ark:feats20.ark
        process-feats --norm=cmvn --energy=keep --delta-order=2 ark:raw.ark ark:feats60.ark""")  # fmt: skip


def models(work: Path, name: str, feats: str, size: int, count: int = MODELS) -> None:
    """work/NAME: a UBM, and speaker models both as our archives and as one Kaldi GMM each.

    If there are fewer recordings than models, they repeat.
    """
    folder = work / name
    once(folder, f"""
        train-ubm --num-gauss={size} --num-iters=2 ark:../30s/{feats} ubm
        copy-table ark:../{"30s" if count <= MODELS else "3s"}/{feats} ark,scp:enrol.ark,all.scp
        awk '{{ at[NR] = $2 }} END {{ for (n = 0; n < {count}; n++) printf "m%04d %s\\n", n, at[n % NR + 1] }}' all.scp > enrol.scp
        map-adapt ubm scp:enrol.scp ark,scp:$PWD/models.ark,models.scp
        tail -n +{CLAIMS + 1} models.scp > cohort.scp; rm enrol.ark""", "adapted")  # fmt: skip
    if not (folder / "done").exists():
        ubm = read_gmm(str(folder / "ubm"))[0]
        for key, means in Table(f"ark:{folder}/models.ark", "matrix"):
            write_gmm(str(folder / f"{key}.gmm"), unpack_model(ubm, means), Origin())
        (folder / "done").touch()


def score_files(folder: Path, models: int, tests: int) -> None:
    """all.trials, a.txt and b.txt (each in another order), and cohort.ark of 100 scores for each test."""
    once(folder, f"""
        awk 'BEGIN {{ for (m = 0; m < {models}; m++) for (t = 0; t < {tests}; t++)
          print "model" m, "test" t, (t % 50 == m % 50 ? "target" : "nontarget") }}' > all.trials
        scores() {{ awk '{{ printf "%s %s %.6f\\n", $1, $2, rand() + rand() + rand() + ($3 == "target") }}' all.trials; }}
        scores | sort -k2,2 -s > a.txt; scores | tac > b.txt
        awk 'BEGIN {{ for (t = 0; t < {tests}; t++) {{ printf "test%d [", t; for (c = 0; c < 100; c++) printf " %f", rand(); print " ]" }} }}' |
          copy-table --kind=vector ark:- ark:cohort.ark""", "scored")  # fmt: skip
