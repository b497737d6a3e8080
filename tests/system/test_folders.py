import os
from pathlib import Path

from voxfuse.io.datadir import DataDir
from voxfuse.system.folders import JobSettings, claimed


def test_a_job_that_outlives_its_run_cannot_write_into_the_next_ones_results():
    def run(script, *arguments):
        part = DataDir({"wav.scp": {"a": "a.wav"}, "utt2spk": {"a": "ann"}})
        with claimed("list", "enrolment"):
            return JobSettings().run("list", [part], ["sh", "-c", script, "OUT", *arguments])

    [abandoned] = run('mkdir "$0"')
    [out] = run('mkdir -p "$0" "$1" && touch "$0/ours" "$1/stale"', abandoned)
    assert Path(abandoned, "stale").exists()
    assert os.listdir(out) == ["ours"]
