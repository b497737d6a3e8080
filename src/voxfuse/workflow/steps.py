"""A step's three parts, as the scripts in steps/ ask for them: deciding whether it must run, its jobs, and its end."""

import os
from dataclasses import dataclass
from typing import Annotated

from voxfuse.io.arguments import split_commands
from voxfuse.options import AT_LEAST_ONE, NON_NEGATIVE
from voxfuse.workflow.records import Step, named_path, output_of
from voxfuse.workflow.scripts import locate, places
from voxfuse.workflow.shards import Unit, job_folders, key_list, merge, split, total_seconds


@dataclass(frozen=True)
class BeginOptions:
    script: Annotated[str, "The step's own file, on which the output depends too"] = ""
    data: Annotated[str, "Data directory to split into jobs"] = ""
    by: Annotated[Unit, "What a job gets a share of"] = "recording"
    table: Annotated[str, "An scp to split with it"] = ""
    nj: Annotated[int, "Jobs, at most", AT_LEAST_ONE] = 1
    split_from: Annotated[float, "Less than this many seconds of audio is one job", NON_NEGATIVE] = 0
    inputs: Annotated[int, "This many files precede the command, and it reads no others", NON_NEGATIVE] = 0


@dataclass(frozen=True)
class SubmitOptions:
    cmd: Annotated[str, "Job launcher, with its options"] = "utils/run.py"
    mem: Annotated[str, "Memory for each job, such as 4G"] = ""
    threads: Annotated[int, "Cores for each job", AT_LEAST_ONE] = 1
    label: Annotated[str, "Added to the logs' names, in a step of several commands"] = ""


def _with_absolute_path(word: str, output: str) -> str:
    path = named_path(word)
    # A plain word, such as a tool's name or the `gmm` of --method=gmm, is no path even if a file has that name.
    is_path = path.startswith(output) or (os.path.exists(path) and (os.sep in path or "." in path))
    return word.removesuffix(path) + os.path.abspath(path) if is_path and not os.path.isabs(path) else word


def begin(step: Step, output: str, words: list[str], options: BeginOptions) -> str | None:
    """A new folder to work in, which holds the jobs' shares of the data, or None if the output is current."""
    data, inputs, given = options.data, words[: options.inputs], words[options.inputs :]
    command = [locate(word) for word in given]
    depends_on = [options.script, *([*inputs, " ".join(["in", *command[:-1]])] if inputs else command)]
    if data:
        lists = {"recording": key_list(data), "model": f"{data}/utt2spk", "test": f"{data}/trials"}
        depends_on.append(lists[options.by])
    commands = split_commands([_with_absolute_path(word, output) for word in command])
    step.note([data, *(place for word in given for place in places(word))])  # They decide which files are meant.
    work = step.begin(depends_on, commands, data and os.path.abspath(data))
    if work and data:
        is_small = options.split_from and total_seconds(data) < options.split_from
        split(data, options.by, options.table, 1 if is_small else options.nj, work)
    return work


def run_jobs(work: str, command: list[str], options: SubmitOptions) -> None:
    """Once for each share of the data if the command holds JOB, or else once. Logs go into log/ beside the output."""
    from voxfuse.workflow.submission import submit

    folder, name = os.path.split(output_of(work))
    jobs = len(job_folders(work)) if any("JOB" in word for word in command) else 1
    logs = os.path.join(folder, "log", f"{name}.{options.label}" if options.label else name)
    submit(options.cmd, max(jobs, 1), logs, command, options.mem, options.threads)


def end(work: str) -> Step:
    """Put the output in its final place. If the step did not write it, join it from the jobs' outputs."""
    step = Step(output_of(work))
    if not os.path.exists(made := os.path.join(work, step.name)) and job_folders(work):
        merge(work, made)
    step.commit(work)
    return step
