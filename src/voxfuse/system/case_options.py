"""The options that verify.py and identify.py share."""

import os
from dataclasses import dataclass
from typing import Annotated

from voxfuse.io.segments import Side
from voxfuse.system.audio import BOTH, QuestionedSide
from voxfuse.system.loading import RunOwnStages
from voxfuse.system.references import Reference
from voxfuse.system.trained import System
from voxfuse.system.voices import Split


@dataclass(frozen=True)
class CaseOptions:
    reference: Annotated[str, "Recordings of other people in the case's conditions"] = ""
    split: Split = True
    channel: QuestionedSide = -1
    reference_channel: Side = -1
    run_own_stages: RunOwnStages = False

    def read_reference(self, system: System) -> Reference | None:
        return system.read_reference(self.reference, channel=self.reference_channel) if self.reference else None

    def for_jobs(self) -> list[str]:
        """As words of a job's command. A single side is in each job's segments already."""
        channel = BOTH if self.channel == BOTH else -1
        words = [f"--split={self.split}", f"--channel={channel}", f"--run-own-stages={self.run_own_stages}"]
        if self.reference:
            words += [f"--reference={os.path.abspath(self.reference)}", f"--reference-channel={self.reference_channel}"]
        return words
