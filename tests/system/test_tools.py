import inspect
import runpy

import pytest

from support import ROOT
from voxfuse.io.arguments import default_options
from voxfuse.system.tools import TOOLS

# The system cuts the audio itself, and trains nothing.
ONLY_IN_BIN = {"channel", "segments", "skip-bad", "squares", "write-utt2dur", "verbose", "num-utts", "num-threads"}
ONLY_IN_A_SYSTEM = {"round-segments"}


def arguments(main):
    return [each.annotation for each in inspect.signature(main).parameters.values() if each.kind < each.KEYWORD_ONLY]


@pytest.mark.parametrize("tool", sorted(TOOLS.keys() - {"concatenate.sh"}))
def test_a_system_takes_each_tools_own_command_line(tool, monkeypatch):
    monkeypatch.setattr("voxfuse.cli.run", lambda main: None)
    main = runpy.run_path(str(ROOT / "bin" / tool))["main"]
    in_bin = {key: value for key, value in default_options(main).items() if key not in ONLY_IN_BIN}
    assert {key: value for key, value in default_options(TOOLS[tool]).items() if key not in ONLY_IN_A_SYSTEM} == in_bin
    assert arguments(TOOLS[tool]) == arguments(main)
