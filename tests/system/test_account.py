import os
import shutil
from dataclasses import asdict

import numpy as np
import pytest

from support import ROOT, write
from voxfuse.io.models import write_fusion
from voxfuse.report.prose import swapped_in
from voxfuse.report.run_sections import data_section, settings_section, weights_section
from voxfuse.scores.fusion import Fusion
from voxfuse.system.account import account_of
from voxfuse.system.history import History
from voxfuse.system.manifest import Step
from voxfuse.workflow.records import record_file, write_json


def record(output, *commands, **fields):
    words = [
        command.replace("EXP", "{0}").replace("HERE", "{1}").replace("ROOT", "{2}").split() for command in commands
    ]
    places = os.path.abspath("exp"), os.getcwd(), ROOT
    write_json(record_file(f"exp/{output}"), {"commands": [[w.format(*places) for w in c] for c in words], **fields})


@pytest.fixture
def exp():
    write("exp/data/background/utt2spk", "a ann", "b ann", "c bob")
    write("exp/data/background/utt2dur", "a 1800", "b 1800", "c 3600")
    write("exp/data/cohort/utt2spk", "a ann")
    write("exp/data/eval_enroll/utt2spk", "d bob", "e cy")
    write("exp/data/eval_test/utt2spk", "f f", "g g")
    shutil.copytree(ROOT / "conf", "exp/conf")
    write("exp/conf/map.conf", "--relevance=2  # Mine.")
    write("utils/prepare_data.py", "# An edited copy.")
    write("exp/scores/eval/raw/dropped_in.txt")
    record("conf", "cp -RL ROOT/conf/. EXP/conf")
    record("source", "ROOT/local/prepare_librispeech.py HERE/corpus EXP/source")
    record("data", "HERE/utils/prepare_data.py EXP/source EXP/data")
    record("ubm.mdl", "train-ubm --config=EXP/conf/svm.conf scp:EXP/x.scp EXP/ubm.mdl", replaced=True)
    record("feats/raw.scp", replaced=True)  # From before the front end was streamed.
    record(
        "feats/feats.scp",
        "compute-mfcc --config=EXP/conf/mfcc.conf scp:EXP/data/background/wav.scp scp:EXP/feats/raw.scp",
        "ROOT/local/calls.py --gain=2 scp:EXP/feats/raw.scp scp:EXP/feats/feats.scp",
    )
    record(
        "scores/eval/raw/gmm.txt",
        "map-adapt --config=EXP/conf/map.conf EXP/ubm.mdl scp:EXP/feats/feats.scp EXP/data/eval_enroll/spk2utt ark:EXP/m",
        "python3 HERE/scorer.py ark:EXP/m scp:HERE/xvectors.scp EXP/data/eval_test/trials EXP/scores/eval/raw/gmm.txt",
    )
    record("unused.txt", "HERE/unused.py --config=EXP/conf/plp.conf EXP/data/cohort EXP/unused.txt")
    record("fusion/f.mdl", "cp HERE/earlier/f.mdl EXP/fusion/f.mdl")
    write_fusion("exp/fusion/f.mdl", Fusion(np.arange(1.0, 8), np.ones((2, 2))))
    inputs = "EXP/scores/eval/raw/gmm.txt EXP/scores/eval/raw/dropped_in.txt"
    record("scores/eval/f.txt", f"fuse --model=EXP/fusion/f.mdl {inputs} EXP/scores/eval/f.txt")
    record("scores/eval/g.txt", f"fuse --weights=0.75,0.25 {inputs} EXP/scores/eval/g.txt")


def account(folder="exp"):
    return account_of(History(folder, [f"{folder}/scores/eval/{name}.txt" for name in "fg"]), ROOT)


def test_it_names_what_was_used_and_nothing_else(exp):
    run, here = account(), os.getcwd()
    own = [f"{here}/utils/prepare_data.py", f"{ROOT}/local/calls.py", f"python3 {here}/scorer.py"]
    assert [stage.program for stage in run.own_stages] == own
    shipped = {stage.program for stage in run.stages if not stage.is_own}
    assert shipped == {"prepare_librispeech.py", "compute-mfcc", "map-adapt", "fuse"}
    assert run.own_files == ["scores/eval/raw/dropped_in.txt", "ubm.mdl"]
    assert set(run.borrowed) == {f"{here}/{name}" for name in ("earlier/f.mdl", "scorer.py", "xvectors.scp")}
    assert run.outside[f"{here}/corpus"] == ["source"]
    assert [(file.name, file.is_changed) for file in run.option_files] == [
        ("conf/map.conf", True),
        ("conf/mfcc.conf", False),
    ]
    assert run.option_files[0].settings == ["--relevance=2"]
    assert swapped_in(run)[0] == "Files swapped in: scores/eval/raw/dropped_in.txt, ubm.mdl."
    assert all(word in "".join(settings_section(run)) for word in (*own, "--gain=2", "xvectors.scp", "ubm.mdl"))


def test_roles_are_counted_as_far_as_their_lists_go(exp):
    run = account()
    assert run.roles == [("background", 2, 3, 7200), ("eval_enroll", 2, 2, None), ("eval_test", None, 2, None)]
    assert run.also_in_training == 1
    assert ">2.00<" in data_section(run)[0]


def test_weights_have_their_inputs_names(exp):
    trained, fixed = (run := account()).weights
    assert (trained.inputs, trained.offset) == ([("gmm", 1), ("dropped_in", 2)], 7)
    assert trained.durations[1] == ("log seconds of test speech", 4)
    assert fixed == ("g", [("gmm", 0.75), ("dropped_in", 0.25)], [], None)
    assert "“g”, by fixed weights" in "".join(weights_section(run))


def test_a_moved_experiment_has_the_same_account(exp):
    before = account()
    os.rename("exp", "moved")
    assert account("moved") == before


def test_ratios_from_a_trained_system_have_that_systems_history(exp):
    write_json("exp/manifest.json", {"steps": [asdict(Step("fuse", ["raw/gmm.txt", "f.txt"]))]})
    record("referenced/ratios.txt", "ROOT/utils/score_with_reference.py EXP/manifest.json EXP/referenced/ratios.txt")
    run = account_of(History("exp", ["exp/referenced/ratios.txt"]), ROOT)
    assert (run.own_stages, run.own_files) == (account().own_stages, account().own_files)
    assert [weights.output for weights in run.weights] == ["f"]
