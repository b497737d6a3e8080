"""What a recipe's run did, as its report tells it. Paths inside the experiment are relative to it."""

from dataclasses import dataclass
from typing import NamedTuple


class Role(NamedTuple):
    name: str
    people: int | None  # None if it is not known who speaks.
    recordings: int
    seconds: float | None


class Stage(NamedTuple):
    program: str
    options: tuple[str, ...]  # Those that are settings: no table or model is among them.
    outputs: list[str]
    is_own: bool  # It is not one of voxfuse's programs, or it has been edited.


class OptionFile(NamedTuple):
    name: str
    settings: list[str]
    is_changed: bool  # voxfuse ships a file of this name, with other settings.


class Weights(NamedTuple):
    output: str
    inputs: list[tuple[str, float]]
    durations: list[tuple[str, float]]
    offset: float | None  # None if the weights are fixed, and not trained.


@dataclass
class Run:
    roles: list[Role]
    also_in_training: int  # Evaluated people.
    stages: list[Stage]
    option_files: list[OptionFile]
    weights: list[Weights]
    own_files: list[str]
    outside: dict[str, list[str]]  # Each file or folder from elsewhere, and what was made from it.
    borrowed: list[str]  # Those of them that are not the data: embeddings, scores, a network, a calibration.

    @property
    def own_stages(self) -> list[Stage]:
        return [stage for stage in self.stages if stage.is_own]
