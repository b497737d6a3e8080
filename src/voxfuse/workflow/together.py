"""Running independent steps at once, so that their jobs share submissions.

Each step has a seat. It hands its submission over instead of launching it, and waits for the answer. When every step
that has not ended is waiting, all their submissions go out as one. A step that seats others hands theirs on.
"""

import contextlib
import json
import os
import queue
import socket
import subprocess
import threading
from typing import BinaryIO, NamedTuple

from voxfuse.errors import InputError
from voxfuse.workflow.local import stop_family
from voxfuse.workflow.submission import SEAT, THIS_MACHINE, Submission, carry_out

_MOST_SEATS = 64  # A waiting step takes about 20 MB.
_SEAT_BYTES = 4

Answer = str | None  # Why a submission failed. It is empty if it did not, and None if another step is to say why.


class _Request(NamedTuple):
    seat: int
    submissions: list[Submission]
    line: BinaryIO

    def answer(self, answers: list[Answer]) -> None:
        with contextlib.suppress(OSError), self.line:  # The step may have been killed.
            self.line.write(json.dumps(answers).encode())


def _identity(descriptor: int) -> int:
    try:
        return os.fstat(descriptor).st_ino
    except OSError:
        return -1


def hand_over(submissions: list[Submission], jobs: int) -> list[Answer]:
    """Have them carried out with those of the other seats, or else alone."""
    seat, descriptor, identity = map(int, os.environ.get(SEAT, "0 -1 0").split())
    if _identity(descriptor) != identity:  # There is no seat, or a program in between has closed it.
        return list(carry_out(submissions, jobs))
    # Each request brings a line of its own, since a script may run two steps in the background.
    ours, theirs = socket.socketpair()
    with ours, ours.makefile("rwb") as line:
        with theirs, socket.socket(fileno=os.dup(descriptor)) as desk:
            socket.send_fds(desk, [seat.to_bytes(_SEAT_BYTES)], [theirs.fileno()])
            line.read(1)  # macOS may lose a descriptor that is closed before it has arrived.
        line.write(json.dumps(submissions).encode() + b"\n")
        line.flush()
        return json.loads(line.read() or json.dumps([None] * len(submissions)))


def _receive(desk: socket.socket, events: "queue.SimpleQueue[_Request | int]") -> None:
    while (message := socket.recv_fds(desk, _SEAT_BYTES, 1))[0]:
        seat, (descriptor,) = int.from_bytes(message[0]), message[1]
        os.set_inheritable(descriptor, False)
        with socket.socket(fileno=descriptor) as connection:
            line: BinaryIO = connection.makefile("rwb")  # type: ignore[assignment]
        with contextlib.suppress(OSError, ValueError):  # A step that was killed leaves half a request.
            os.write(descriptor, b"!")
            events.put(_Request(seat, [Submission(*each) for each in json.loads(line.readline())], line))


def _serve(requests: list[_Request], jobs: int) -> bool:
    """Carry them out and answer them. Returns whether all succeeded."""
    answers = hand_over([each for request in requests for each in request.submissions], jobs)
    unrepeated = iter([None if text and text in answers[:index] else text for index, text in enumerate(answers)])
    for request in requests:
        request.answer([next(unrepeated) for _ in request.submissions])
    return all(answer == "" for answer in answers)


def run_together(steps: list[list[str]], jobs: int) -> bool:
    """Returns whether all succeeded. After a failure, the others end at their next submission."""
    unstarted = list(enumerate(steps))[::-1]
    running: dict[int, subprocess.Popen[bytes]] = {}
    waiting: list[_Request] = []
    events: queue.SimpleQueue[_Request | int] = queue.SimpleQueue()  # A number is the seat of a step that has ended.
    desk, seats = socket.socketpair()
    threading.Thread(target=_receive, args=(desk, events), daemon=True).start()
    seats.set_inheritable(True)

    def report_end(seat: int, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        events.put(seat)

    def start(seat: int, command: list[str]) -> None:
        environment = os.environ | {SEAT: f"{seat} {seats.fileno()} {_identity(seats.fileno())}"}
        try:
            running[seat] = process = subprocess.Popen(command, env=environment, close_fds=False)
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
        threading.Thread(target=report_end, args=(seat, process), daemon=True).start()

    all_well = True
    try:
        while running or (unstarted and all_well):
            if unstarted and all_well and len(running) < _MOST_SEATS:
                start(*unstarted.pop())
            elif waiting and not all_well:
                request = waiting.pop()
                request.answer([None] * len(request.submissions))
            elif running.keys() <= {request.seat for request in waiting}:
                # Work for this machine goes first, so that those steps catch up with the ones that will queue.
                due = [request for request in waiting if request.submissions[0].cmd == THIS_MACHINE] or waiting
                waiting = [request for request in waiting if request not in due]
                all_well = _serve(sorted(due, key=lambda request: request.seat), jobs)
            elif isinstance(event := events.get(), _Request):
                waiting.append(event)
            elif running.pop(event).returncode:
                all_well = False
    finally:
        for process in running.values():
            stop_family(process.pid)
    return all_well
