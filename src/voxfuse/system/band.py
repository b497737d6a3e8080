"""Telephone speech put to a wide-band system. What it lacks would count as a likeness between any two speakers."""

import numpy as np

from voxfuse.frontend.band import WIDE_RATE, is_narrow
from voxfuse.frontend.resample import resample
from voxfuse.frontend.speech import DECISION_MS
from voxfuse.io.recordings import Recording
from voxfuse.system.batch import Audio, Batch
from voxfuse.system.listening import speech_finder
from voxfuse.system.manifest import Step

TOO_NARROW = (
    "has only the telephone band, and this system was trained on wide-band speech; "
    "use one that was trained with --sample-frequency 8000"
)


class BandCheck:
    """For the steps that a recording goes through. It finds nothing if the system is not a wide-band one."""

    def __init__(self, wide_band: bool, steps: list[Step]) -> None:
        self._wide_band = wide_band
        finder = speech_finder(steps)
        self.needs = [finder.output] if wide_band and finder else []

    def at_usable_rates(self, audio: Audio) -> Audio:
        """A file at 8 kHz is treated as the same speech stored at 16 kHz would be."""
        usable = Audio(audio)
        for key, recording in audio.items():
            if self._wide_band and recording.rate < WIDE_RATE:
                samples = resample(recording.samples, recording.rate, WIDE_RATE)
                usable[key] = recording._replace(samples=samples, rate=WIDE_RATE)
        return usable

    def _is_narrow(self, recording: Recording, batch: Batch) -> bool:
        samples = recording.samples
        if self.needs:  # Only the speech counts, or wide-band hold music would hide a narrow voice.
            decisions = batch.table(self.needs[0])[recording.key].astype(bool)
            if not decisions.any():
                return False
            edges = np.arange(len(decisions) + 1) * (recording.rate * DECISION_MS) // 1000
            spoken = np.repeat(decisions, np.diff(edges))[: len(samples)]
            samples = samples[: len(spoken)][spoken]
        return is_narrow(samples, recording.rate)

    def narrow(self, audio: Audio, batch: Batch) -> list[Recording]:
        """`audio` is as it came, and `batch` has been through the steps, keeping what is in `needs`."""
        return [recording for recording in audio.values() if self._wide_band and self._is_narrow(recording, batch)]
