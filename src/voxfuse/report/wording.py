"""Numbers and lists as a reader is shown them."""

from voxfuse.scores.thresholds import LEAST_ERRORS


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(rate: float, digits: int = 6) -> str:
    """To this many significant digits, and with no exponent."""
    return f"{float(f'{100 * rate:.{digits}g}'):.10f}".rstrip("0").rstrip(".") + "%"


def share(errors: int, trials: int) -> str:
    """The counts, and their rate too if there are enough errors to support one."""
    counts = f"{errors:,} of {trials:,}"
    return f"{percent(errors / trials, 3 if errors >= 100 else 2)} ({counts})" if errors >= LEAST_ERRORS else counts


def some_of(names: list[str], most: int = 3) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")
