import shutil

import pytest

from support import PATH, ROOT, attempt, fails, load, run, save, write

TOOLS = sorted(path.name for path in (ROOT / "bin").iterdir() if path.is_file())


@pytest.mark.parametrize("tool", TOOLS)
def test_help_has_a_usage_line_and_an_example(tool):
    text = run(tool, "--help").stdout
    assert f"Usage: {tool} " in text
    assert f"e.g.: {tool} " in text
    assert "See also: " in text


def test_help_into_a_closed_pipe_is_quiet():
    assert attempt("bash", "-c", "evaluate --help | true").stderr == ""


def test_seconds_follow_the_front_ends_frame_shift():
    vad, config = (
        save("vad", {"a": [1.0] * 50 + [0.0] * 9}),
        write("mfcc.conf", "--num-ceps=5", "--frame_shift = 20 # ms"),
    )
    assert run("measure-speech", f"--front-end={config}", vad, "-").stdout == "a 1.00\n"
    assert run("measure-speech", vad, "-").stdout == "a 0.50\n"


def test_no_tool_shadows_a_kaldi_binary(kaldi):
    folder = (ROOT / shutil.which("compute-mfcc-feats", path=PATH)).parent
    assert [tool for tool in TOOLS if (folder / tool).exists()] == []


def test_the_command_line_wins_over_a_config_file(wav_scp):
    config = write("conf", "--num-ceps=5", "", "--snip_edges  # bare", "--frame-shift=20")
    run("compute-mfcc", "--num-ceps=7", "--snip-edges=false", f"--config={config}", wav_scp, "ark:out")
    assert load("ark:out")["b"].shape == (125, 7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--num-cep=3", "--num-cep: no such option"),
        ("--num-ceps=x", "expected a whole number, got 'x'"),
        ("--num-ceps=40", "more than --num-mel-bins"),
        ("--frame-shift=nan", "expected a value from"),
        ("--snip-edges=maybe", "true or false"),
        ("--window-type=round", "expected one of povey"),
        ("--config=missing", "cannot read 'missing'"),
        ("extra", "expected 2 arguments, got 3"),
    ],
)
def test_bad_options(wav_scp, option, message):
    fails("compute-mfcc", option, wav_scp, "ark:out", saying=message)
