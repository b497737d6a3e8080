"""Sharing one job's work among several processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, TypeVar

from voxfuse.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_work: Callable[[Any], Any]  # Of this process, if it is a worker.


def _start_worker(work: Callable[[Any], Any]) -> None:
    """A worker ends at once on a signal, even while it waits for a lock, and never outlives its parent."""
    global _work
    _work = work
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, signal.SIG_DFL)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _do_work(item: Any) -> Any:
    return _work(item)


def map_in_processes(work: Callable[[_Item], _Result], items: Sequence[_Item], processes: int) -> Iterator[_Result]:
    """The results in order. Workers are forked, so `work` may be a closure, but must read no file that is open now."""
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start_worker, (work,))
    try:
        yield from pool.map(_do_work, items)
    except BrokenProcessPool:
        raise InputError("a worker process was killed; if memory ran out, lower --nj") from None
    finally:
        pool.shutdown(cancel_futures=True)
