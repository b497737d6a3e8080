from pathlib import Path

import numpy as np
import pytest
import soundfile

from support import ROOT, fails, recipe, results, run, scores, write
from voxfuse.io.audio import read_audio
from voxfuse.io.validation import read_data_dir

LOCAL = ROOT / "local"


class MockCorpus:
    """Two-sided µ-law SPHERE files, in gender folders and mixed case. The other side is noise."""

    def __init__(self, source):
        self.source, self.count = source, 0

    def add(self, name):
        data, self.names = read_data_dir(str(self.source / name)), getattr(self, "names", {})
        for key, file in data.tables["wav.scp"].items():
            self.count += 1
            samples, side = read_audio(file)[0][:, 0], self.count % 2
            sides = [np.random.default_rng(0).integers(-3000, 3000, len(samples), np.int16)]
            sides.insert(side, samples)
            folder = Path("the corpus", name, {"m": "MALE", "f": "female"}[data.genders[data.utt2spk[key]]])
            folder.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / f"X{self.count}.SPH", np.column_stack(sides), 8000, "ULAW", format="NIST")
            self.names[key] = f"x{self.count}", "AB"[side]
        return data

    def evaluation(self, split, style):
        enrol, test = self.add(f"{split}_enroll"), self.add(f"{split}_test")
        spelled = {key: f"{name}.sph:{side}" for key, (name, side) in self.names.items()}
        write(f"{split}.trn", *(f"{model} {spelled[key]}" for key, model in enrol.utt2spk.items()))
        trials = test.trials.rows()
        if style == "by trial":
            write(f"{split}.ndx", *(f"{m} {' '.join(self.names[t])}" for m, t, _ in trials))
            write(f"{split}.key", *(f"{m},{spelled[t]},{'tgt' if same else 'imp'}" for m, t, same in trials))
            return ["--index-columns", "model,segment,side"]
        write(
            f"{split}.ndx", *(f"{spelled[key]} {' '.join(m for m, t, _ in trials if t == key)}" for key in test.utt2spk)
        )
        write(
            f"{split}.key",
            "# segment date speaker",
            *(f"{spelled[key]} 0101 {who}" for key, who in test.utt2spk.items()),
        )
        return ["--index-columns", "segment,model...", "--key-columns", "segment,-,speaker"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "style"), [("nist03", "by trial"), ("nist02", "by segment"), ("nfi_tno", "by segment")]
)
def test_a_mock_tree_runs_to_scores(small_data, name, style):
    corpus = MockCorpus(small_data)
    background = corpus.add("background")
    rows = (
        f"{' '.join(corpus.names[key])} {who} {background.tables['utt2channel'][key]}"
        for key, who in background.utt2spk.items()
    )
    write("calls", *rows)
    for role, last in ("background", "-"), ("channels", "channel"), ("cohort", "-"):
        run(LOCAL / "prepare_role.py", f"--columns=segment,side,speaker,{last}", "the corpus", "calls", f"roles/{role}")
    columns = corpus.evaluation("dev", style)
    run(
        LOCAL / "prepare_evaluation.py",
        "--set-name=dev",
        *columns,
        "--key=dev.key",
        "the corpus",
        "dev.trn",
        "dev.ndx",
        "roles",
    )
    corpus.evaluation("eval", style)
    lists = "--train-list", "eval.trn", "--index", "eval.ndx", "--key", "eval.key", *columns
    outcome = run(
        recipe(name), "--corpus", "the corpus", *lists, "--roles", "roles", "--exp", "exp", "--num-gauss", "16"
    )
    assert "this is not the whole of" in outcome.stderr
    assert "whose counts differ" in outcome.stdout
    assert len(scores("exp/scores/eval/gmm.txt")) == 160
    row = results("exp")["eval", "agmm" if name == "nist02" else "fusion"]
    assert row["num_target"] == "40"
    assert float(row["eer"]) < 0.35  # The wrong side would be chance.
    assert Path("exp/figure3/plots/det_dev.png").exists() == (name == "nist03")


@pytest.mark.slow
def test_faults_in_a_corpus_are_named(small_data):
    MockCorpus(small_data).evaluation("eval", "by trial")
    command = LOCAL / "prepare_evaluation.py", "the corpus", "eval.trn", "eval.ndx", "out"
    fails(*command, saying="eval.ndx:1: expected the columns model,segment")
    write("eval.key", *Path("eval.key").read_text().splitlines()[1:])
    fails(
        *command,
        "--index-columns=model,segment,side",
        "--key=eval.key",
        saying="eval.ndx:1: this trial is not in eval.key",
    )
    next(Path("the corpus").rglob("X1.SPH")).unlink()
    fails(*command, "--index-columns=model,segment,side", saying="eval.trn:1: the audio x1 is not under")


@pytest.mark.slow
def test_the_open_speech_protocols(rng):
    chapters = {
        "train-clean-5": {1: [100, 10]},
        "train-clean-100": {1: [9], 2: [24, 9]},
        "dev-clean": {3: [200, 70, 40], 4: [130], 5: [90]},
    }
    write(
        "libri/SPEAKERS.TXT",
        "; comment",
        *(f"{n} | {'F' if n == 5 else 'M'} | part | 1 | |a| name" for n in range(1, 6)),
    )
    for part, speakers in chapters.items():
        for speaker, lengths in speakers.items():
            for chapter, seconds in enumerate(lengths):
                Path(folder := f"libri/{part}/{speaker}/{chapter}").mkdir(parents=True)
                for n in range(2):
                    soundfile.write(f"{folder}/{speaker}-{chapter}-{n}.flac", rng.normal(0, 0.1, seconds * 8000), 16000)

    def prepare(protocol):
        run(
            LOCAL / "prepare_librispeech.py",
            f"--protocol={protocol}",
            "--dev-parts=",
            "libri",
            f"{protocol}/audio",
            protocol,
        )
        return [read_data_dir(f"{protocol}/{name}") for name in ("background", "eval_enroll", "eval_test")]

    background, enrol, test = prepare("nist03")
    assert background.seconds(background.spk2utt["2"]) == 12  # One utterance only.
    assert {model: enrol.seconds(keys) for model, keys in enrol.spk2utt.items()} == {
        "3-0": 120,
        "3-1": 70,
        "4-0": 120,
        "5-0": 90,
    }
    assert all(15 <= test.seconds([key]) <= 45 for key in test.utt2spk)
    assert all(
        not key.startswith((model, "5")) and same == (model[0] == key[0]) for model, key, same in test.trials.rows()
    )

    test = prepare("nist02")[2]  # No test audio is in any enrolment.
    assert {key[:3] for key in test.utt2spk} == {"3-0", "3-2"}
    assert test.seconds(key for key in test.utt2spk if key.startswith("3-0")) <= 80

    _, enrol, test = prepare("nfi_tno")
    assert {model[0] for model in enrol.spk2utt} == {"3"}
    assert "3-0-120s" not in enrol.spk2utt
    assert [enrol.seconds([key]) for key in enrol.spk2utt["3-1-120s"]] == [80, 40]
    assert {key[:3] for model, key, _ in test.trials.rows() if model == "3-1-030s"} == {"3-1", "4-0"}
    assert {(test.seconds([key]), name) for key, name in test.tables["utt2condition"].items()} == {
        (n, f"{n} s") for n in (7, 15, 30)
    }
