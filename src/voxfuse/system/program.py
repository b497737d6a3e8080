"""Carrying out a manifest's steps in this process."""

import functools
import threading
from collections.abc import Callable, Collection
from enum import Enum, auto

from voxfuse.errors import InputError
from voxfuse.system.batch import Batch
from voxfuse.system.manifest import INPUTS, KNOWN_AUDIO, QUESTIONED_AUDIO, TRIALS, Manifest, Step
from voxfuse.system.resolving import bind, with_defaults
from voxfuse.system.tools import Run


class Phase(Enum):
    """When a step runs. That follows from which of the inputs its output depends on."""

    KNOWN_RECORDING = auto()
    MODEL = auto()
    QUESTIONED_RECORDING = auto()
    TRIAL = auto()

    @classmethod
    def of(cls, inputs: set[str]) -> "Phase":
        if inputs == {KNOWN_AUDIO}:
            return cls.KNOWN_RECORDING
        if inputs == {QUESTIONED_AUDIO}:
            return cls.QUESTIONED_RECORDING
        return cls.TRIAL if inputs & {QUESTIONED_AUDIO, TRIALS} else cls.MODEL


def _own_stage(step: Step, paths: dict[str, str], made: Collection[str]) -> Run:
    from voxfuse.system.own_stage import run_own_stage  # Few systems have one, and its imports take time.

    return functools.partial(run_own_stage, step, paths, made)


class Program:
    """A step opens its trained files when it is first needed, and keeps them."""

    def __init__(self, manifest: Manifest, paths: dict[str, str]) -> None:
        self.steps = [with_defaults(step) for step in manifest.steps]
        self.final = self.steps[-1].output
        self._steps_of: dict[Phase, list[Step]] = {phase: [] for phase in Phase}
        self._open: dict[str, Callable[[], Run]] = {}
        self._lock = threading.Lock()  # Steps keep their scratch arrays from call to call.
        depends_on = {name: {name} for name in INPUTS}
        for step in self.steps:
            inputs = set().union(*(depends_on.get(name, ()) for name in step.names))
            self._steps_of[Phase.of(inputs)].append(step)
            depends_on |= dict.fromkeys(step.outputs, inputs)
            made = set(depends_on)
            opener = functools.partial(_own_stage, step, paths, made) if step.own else bind(step, paths, made)
            self._open[step.output] = functools.cache(opener)
        if Phase.of(depends_on[self.final]) is not Phase.TRIAL:
            raise InputError("its last step gives no scores")

    def steps_of(self, *phases: Phase) -> list[Step]:
        return [step for phase in phases for step in self._steps_of[phase]]

    def read_by(self, phase: Phase) -> set[str]:
        return {name for step in self._steps_of[phase] for name in step.names}

    def run(self, phases: list[Phase], batch: Batch, keep: Collection[str]) -> None:
        """Add to the batch's values. Those that are not in `keep` are dropped after their last use."""
        steps = self.steps_of(*phases)
        last_use = {name: step for step in steps for name in step.names}
        with self._lock:
            for step in steps:
                if part := batch.of_gender(step.gender) if step.gender else batch:
                    self._open[step.output]()(part)
                for name in step.names:
                    if last_use[name] is step and name not in keep:
                        batch.values.pop(name, None)
