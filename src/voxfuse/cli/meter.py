"""Progress through a long loop."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import TypeVar

from voxfuse.io.messages import PROGRESS_FILE, tool_name

_Item = TypeVar("_Item")


def progress(items: Iterable[_Item], total: int = 0) -> Iterator[_Item]:
    """Yield the items, and show how far along they are to a terminal or to the launcher."""
    total = total or length_hint(items)
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(iter(items), total=total or None, desc=tool_name(), leave=False, delay=1)
    elif total and (path := os.environ.get(PROGRESS_FILE)):
        started = time.monotonic()
        due = started + 0.5
        for done, item in enumerate(items):
            if (now := time.monotonic()) > due:
                due = now + min(0.5 + (now - started) / 50, 30)  # Hundreds of jobs may be writing to a shared disk.
                with contextlib.suppress(OSError), open(path, "w") as file:
                    file.write(f"{done / total:.4f}")
            yield item
    else:
        yield from items
