"""Making core dumps of the apps."""
import contextlib
import ctypes
import os
import resource
import shutil
import signal
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence
from unittest import mock

from harness import procfs
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.paths import APPS
from harness.waiting import TIMEOUT, wait_until

SMALL_FLAGS = ["-Xmx32m", "-Xss512k", "-XX:ReservedCodeCacheSize=16m",
               "-XX:CompressedClassSpaceSize=8m", "-XX:-UsePerfData"]

# Values of coredump_filter. Newer JVMs widen the kernel's default to hold every mapped file.
WITHOUT_FILES = 0x33
WITH_LIBRARIES = 0x37

# The address at which the Crash app faults.
UNMAPPED = 0xdead0


@dataclass(frozen=True)
class Core:
    path: Path
    options: tuple[str, ...] = ()

    @property
    def target(self) -> list[str]:
        """The arguments that name it to jhsdb-c."""
        return ["--core", str(self.path), *self.options]

    def using(self, *options: object) -> "Core":
        return Core(self.path, (*self.options, *map(str, options)))


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder for cores, which are too large to be kept as pytest keeps its tmp_path."""
    with tempfile.TemporaryDirectory(prefix="jhsdb-c-cores-") as directory:
        yield Path(directory).resolve()


def small_jvm(jdk: Jdk, app: str, *args: str, flags: Sequence[str] = ()) -> Jvm:
    """It returns once the main thread, too, has gone to sleep."""
    # gcore writes out all 64 MB that each of malloc's arenas reserves.
    with mock.patch.dict(os.environ, MALLOC_ARENA_MAX="1"):
        jvm = Jvm(jdk, app, *args, flags=[*SMALL_FLAGS, *flags],
                  launcher=[str(APPS / "no-guard-regions"), jdk.tool("java")])
    wait_until(lambda: procfs.is_idle(jvm.pid), "the JVM is idle")
    return jvm


def _kernel_core_obstacle() -> Optional[str]:
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if not pattern or pattern[0] in "|@" or "/" in pattern:
        return f"kernel.core_pattern is {pattern!r}, which puts no core in the working directory"
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        return "the hard limit on the size of a core (ulimit -Hc) is not unlimited"
    return None


def require_kernel_cores() -> None:
    """Skips the test on a machine that cannot make them, except in CI, which must run it."""
    if obstacle := _kernel_core_obstacle():
        raise (RuntimeError if os.environ.get("CI") == "true" else unittest.SkipTest)(obstacle)


def _set_filter(pid: int, dump_filter: Optional[int]) -> None:
    if dump_filter is not None:
        Path(f"/proc/{pid}/coredump_filter").write_text(hex(dump_filter))


def allow_kernel_core(pid: int, dump_filter: Optional[int] = WITHOUT_FILES) -> None:
    """A filter of None leaves the one that the JVM chose."""
    require_kernel_cores()
    resource.prlimit(pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    _set_filter(pid, dump_filter)


def collect(directory: Path, path: Path) -> Core:
    """Takes the core that the kernel wrote, under whatever name core_pattern gave it."""
    def is_elf(file: Path) -> bool:
        with open(file, "rb") as stream:
            return stream.read(4) == b"\x7fELF"

    (written,) = (file for file in directory.iterdir() if file.is_file() and is_elf(file))
    shutil.move(written, path)
    return Core(path)


def freeze(jvm: Jvm) -> None:
    """Stops it for good, so that its live answers and its cores show the same instant."""
    jvm.process.send_signal(signal.SIGSTOP)
    jvm.wait_until_stopped()


def kernel_core(jvm: Jvm, path: Path, dump_filter: Optional[int] = WITHOUT_FILES,
                timeout: float = TIMEOUT) -> Core:
    """Ends the JVM."""
    allow_kernel_core(jvm.pid, dump_filter)
    freeze(jvm)
    # With a signal of its own waiting, no thread runs an instruction between the stop and the dump.
    libc = ctypes.CDLL(None)
    for tid in procfs.thread_ids(jvm.pid):
        assert libc.tgkill(jvm.pid, tid, signal.SIGABRT) == 0
    jvm.process.send_signal(signal.SIGCONT)
    assert jvm.process.wait(timeout) == -signal.SIGABRT
    return collect(jvm.directory, path)


def gcore(jvm: Jvm, path: Path, dump_filter: Optional[int] = WITHOUT_FILES) -> Core:
    """Leaves the JVM frozen."""
    _set_filter(jvm.pid, dump_filter)
    freeze(jvm)
    # This is what the gcore script runs, less the seconds that gdb spends on reading symbols.
    subprocess.run(["gdb", "--nx", "--batch", "--readnever", "-iex", "set auto-solib-add off",
                    "-p", str(jvm.pid), "-ex", f"gcore {path.name}"], cwd=path.parent, check=True,
                   stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT,
                   env={**os.environ, "DEBUGINFOD_URLS": ""})
    jvm.wait_until_stopped()
    return Core(path)


MAKERS: dict[str, Callable[[Jvm, Path], Core]] = {"gcore": gcore, "kernel": kernel_core}


def crash_core(jvm: Jvm, command: str, path: Path,
               dump_filter: Optional[int] = WITHOUT_FILES) -> tuple[Core, str]:
    """Gives Crash a command, and returns the core and the text of the hs_err file."""
    allow_kernel_core(jvm.pid, dump_filter)
    jvm.tell(command)
    assert jvm.process.wait(TIMEOUT) == -signal.SIGABRT, jvm.log()
    report = (jvm.directory / f"hs_err_pid{jvm.pid}.log").read_text(errors="replace")
    return collect(jvm.directory, path), report


def copy(core: Core, path: Path, size: Optional[int] = None) -> Core:
    """A copy to be damaged, cut to `size` bytes."""
    subprocess.run(["cp", "--sparse=auto", core.path, path], check=True)
    if size is not None:
        os.truncate(path, size)
    return Core(path)
