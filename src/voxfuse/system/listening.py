"""What casework notes about each recording besides its features: its conditions, and a print of its audio."""

import numpy as np

from voxfuse.frontend.conditions import audio_print, describe, energies_of
from voxfuse.frontend.speech import DECISION_MS
from voxfuse.io.tables import InMemory
from voxfuse.system.batch import Audio, Batch
from voxfuse.system.manifest import Step, Word

CONDITIONS, PRINTS = "heard/conditions", "heard/prints"


def speech_finder(steps: list[Step]) -> Step | None:
    """The step that finds speech. It is known by its output, since a program of the user's may stand in its place."""
    return next((step for step in steps if step.output.endswith("/speech.scp") and len(step.arguments) > 1), None)


class Listener:
    """It hears what the step that finds speech heard, and takes that step's decisions."""

    def __init__(self, steps: list[Step], wide_band: bool) -> None:
        self._wide_band = wide_band
        finder = speech_finder(steps)
        self.needs = [Word.of(word).name for word in finder.arguments[-2:]] if finder else []

    def listen(self, audio: Audio, batch: Batch) -> dict[str, InMemory]:
        """`batch` has been through the steps, keeping what is in `needs`."""
        conditions, prints = InMemory(CONDITIONS), InMemory(PRINTS)
        for key, (_, samples, rate, _) in (batch.get(self.needs[0], Audio) if self.needs else audio).items():
            speech = (
                batch.table(self.needs[1])[key] if self.needs else np.ones(len(samples) * 1000 // (rate * DECISION_MS))
            )
            heard = energies_of(samples, rate, speech, self._wide_band)
            conditions[key], prints[key] = describe(*heard), audio_print(*heard)
        return {CONDITIONS: conditions, PRINTS: prints}
