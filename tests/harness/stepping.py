"""Moves a thread an instruction at a time, to dump it at places that chance seldom meets."""
import contextlib
import ctypes
import os
import signal
from pathlib import Path
from typing import Callable, Iterator, Optional

from harness import procfs
from harness.waiting import wait_until

SINGLESTEP, DETACH, SEIZE, INTERRUPT = 9, 17, 0x4206, 0x4207
ANY_THREAD = 0x40000000  # __WALL
MOST_STEPS = 50_000

_libc = ctypes.CDLL(None, use_errno=True)


class Stepper:
    def __init__(self, tid: int) -> None:
        self.tid = tid
        self.pending_signal = 0

    def request(self, what: int) -> None:
        """The JVM takes faults on purpose, so a signal that stopped the thread is passed on."""
        words = map(ctypes.c_long, (what, self.tid, 0, self.pending_signal))
        if _libc.ptrace(*words) != 0:
            raise OSError(ctypes.get_errno(), "ptrace")

    def await_stop(self) -> None:
        status = os.waitpid(self.tid, ANY_THREAD)[1]
        is_ours = status >> 16 or os.WSTOPSIG(status) == signal.SIGTRAP
        self.pending_signal = 0 if is_ours else os.WSTOPSIG(status)

    def pc(self) -> int:
        return int(Path(f"/proc/{self.tid}/syscall").read_text().split()[-1], 16)

    def step(self) -> int:
        """Returns the new pc."""
        self.request(SINGLESTEP)
        self.await_stop()
        return self.pc()


@contextlib.contextmanager
def seized(tid: int) -> Iterator[Stepper]:
    """In a JVM that is stopped, the thread stays afterwards where the steps left it."""
    stepper = Stepper(tid)
    stepper.request(SEIZE)
    try:
        stepper.request(INTERRUPT)
        stepper.await_stop()
        yield stepper
    finally:
        stepper.request(DETACH)


def stop_on_arrival(pid: int, tid: int, code: range, places: range,
                    set_off: Callable[[], object] = lambda: None) -> Optional[int]:
    """Stops the JVM as the thread comes to one of `places` from outside `code`.

    `set_off` is called once the thread is held.
    Returns the pc, or None if the thread did not get there, and the JVM still runs.
    """
    with seized(tid) as stepper:
        set_off()
        pc = stepper.pc()
        for _ in range(MOST_STEPS):
            previous, pc = pc, stepper.step()
            if previous not in code and pc in places:
                os.kill(pid, signal.SIGSTOP)
                wait_until(lambda: procfs.task(pid, pid).state == "T", "the stop begins")
                return pc
    return None


def step_from(tid: int, pc: int) -> int:
    with seized(tid) as stepper:
        return wait_until(lambda: now if (now := stepper.step()) != pc else 0, "the thread moves")
