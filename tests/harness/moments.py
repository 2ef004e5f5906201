"""Choosing when to disturb a running jhsdb-c."""
import os
import random
import signal
import subprocess
import time
from typing import Any, ContextManager

from harness import debugger, procfs
from harness.jvm import Jvm
from harness.waiting import wait_until

# Longer than one dump of a small JVM, so that every phase of a dump gets its turn.
WINDOW_SECONDS = 0.01


def _become_foreground_job() -> None:
    # Our own caller may ignore these, and the kernel drops a SIGTSTP in an orphaned group.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    os.setpgrp()


def start_job(*args: object, **options: Any) -> ContextManager["subprocess.Popen[bytes]"]:
    """Starts jhsdb-c as an interactive shell would."""
    return debugger.start(*args, preexec_fn=_become_foreground_job, **options)


def endless_dumps(jvm: Jvm, **options: Any) -> ContextManager["subprocess.Popen[bytes]"]:
    return start_job("stack", jvm.pid, "--format", "json", "--count", 1_000_000, "--interval", 0,
                     **options)


def wait_until_traced(jvm: Jvm) -> None:
    wait_until(lambda: procfs.task(jvm.pid, jvm.pid).tracer, "the JVM is traced", poll_seconds=0)


def wait_for_random_moment(jvm: Jvm, chance: random.Random) -> None:
    """Returns at some point of a dump, most often soon after the stop began."""
    wait_until_traced(jvm)
    time.sleep(WINDOW_SECONDS * chance.random() ** 3)
