"""What the kernel says about a process."""
import contextlib
import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from harness import machine
from harness.waiting import wait_until


@dataclass(frozen=True)
class Task:
    tid: int
    state: str  # "R", "S", "T" for a job-control stop, "t" for a ptrace stop, ...
    tracer: int


@dataclass(frozen=True)
class Mapping:
    begin: int
    end: int
    permissions: str
    offset: int
    path: str


def task(pid: int, tid: int) -> Task:
    lines = Path(f"/proc/{pid}/task/{tid}/status").read_bytes().decode("latin-1").split("\n")
    fields = dict(line.split(":\t", 1) for line in lines if ":\t" in line)
    return Task(tid, fields["State"][0], int(fields["TracerPid"]))


def thread_ids(pid: int) -> set[int]:
    return {int(entry.name) for entry in Path(f"/proc/{pid}/task").iterdir()}


def tasks(pid: int) -> list[Task]:
    found = []
    for tid in thread_ids(pid):
        try:
            found.append(task(pid, tid))
        except (FileNotFoundError, ProcessLookupError):
            pass  # it has just exited
    return found


def context_switches(pid: int, tid: int) -> int:
    status = Path(f"/proc/{pid}/task/{tid}/status").read_bytes()
    return sum(map(int, re.findall(rb"ctxt_switches:\t(\d+)", status)))


def waits(pid: int, tid: int) -> int:
    """For a thread that never blocks, how often it has been stopped."""
    status = Path(f"/proc/{pid}/task/{tid}/status").read_bytes()
    return int(re.findall(rb"\nvoluntary_ctxt_switches:\t(\d+)", status)[0])


def cpu_seconds(pid: int) -> float:
    """Of the whole process, by the clock ticks in its stat file."""
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def sizes_of_open_files(pid: int, folder: Path) -> list[int]:
    """Of those in that folder, with or without a name."""
    sizes = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            if link.readlink().parent == folder:
                sizes.append(link.stat().st_size)
        except FileNotFoundError:
            pass  # it was closed meanwhile
    return sizes


def own_id(pid: int, tid: int) -> int:
    """In the thread's own PID namespace."""
    status = Path(f"/proc/{pid}/task/{tid}/status").read_bytes()
    return int(re.findall(rb"NSpid:.*\t(\d+)", status)[0])


def children(pid: int, tid: int) -> list[int]:
    return [int(word) for word in Path(f"/proc/{pid}/task/{tid}/children").read_text().split()]


def is_traced(pid: int) -> bool:
    return any(each.tracer for each in tasks(pid))


def _is_listening(pid: int, tid: int) -> bool:
    accept = "202" if machine.IS_AARCH64 else "43"
    return Path(f"/proc/{pid}/task/{tid}/syscall").read_text().split()[0] == accept


def is_held(pid: int) -> bool:
    """Every thread is in a ptrace stop, but for those that must be left in their calls.

    The attach listener is one, and beside any such the main thread is left to take signals.
    """
    loose = {each.tid: each for each in tasks(pid) if each.state != "t"}
    return len(loose) <= 2 and all(
        each.state == "S" and (len(loose) == 2 if tid == pid else _is_listening(pid, tid))
        for tid, each in loose.items())


def is_stopped(pid: int) -> bool:
    """Every living thread is in a job-control stop."""
    return all(each.state in "TZ" for each in tasks(pid))


def is_idle(pid: int) -> bool:
    return all(each.state == "S" for each in tasks(pid))


def is_free(pid: int) -> bool:
    """No thread is traced or stopped."""
    return not any(each.tracer or each.state in "tT" for each in tasks(pid))


def _name(pid: int, tid: int) -> str:
    return Path(f"/proc/{pid}/task/{tid}/comm").read_bytes().decode(errors="replace")[:-1]


def thread_named(pid: int, name: str) -> int:
    """By the kernel's name, which JDK 8 does not set."""
    return next(tid for tid in thread_ids(pid) if _name(pid, tid) == name)


def thread_cpu_seconds(pid: int, tid: int) -> float:
    return int(Path(f"/proc/{pid}/task/{tid}/schedstat").read_text().split()[0]) / 1e9


def open_files(pid: int) -> list[str]:
    found = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.append(os.readlink(link))
    return found


def blocked_stack_pointer(pid: int, tid: int) -> int:
    # A thread in a timed wait is "running" now and then.
    path = Path(f"/proc/{pid}/task/{tid}/syscall")
    return int(wait_until(lambda: path.read_text().split()[1:], "the thread is blocked")[-2], 16)


def mappings(pid: int) -> list[Mapping]:
    found = []
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, permissions, offset, _, _, *path = line.split(maxsplit=5)
        begin, end = (int(part, 16) for part in span.split("-"))
        found.append(Mapping(begin, end, permissions, int(offset, 16), "".join(path)))
    return found


def read_words(pid: int, address: int, count: int) -> list[int]:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(address)
        return list(struct.unpack(f"<{count}Q", memory.read(8 * count)))


def read_word(pid: int, address: int) -> int:
    return read_words(pid, address, 1)[0]
