"""Waiting on a condition."""
import os
import time
from typing import Callable, Optional, TypeVar

T = TypeVar("T")

# It only turns a hang into a failure. No test depends on its value.
TIMEOUT = float(os.environ.get("JHSDB_TIMEOUT", 60))


def wait_until(condition: Callable[[], Optional[T]], what: str, poll_seconds: float = 0.002) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(poll_seconds)
    return value
