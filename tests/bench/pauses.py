"""Times how long heap walks, snapshots and diagnose stop a JVM, beside jcmd, gcore and a copy."""
import argparse
import ctypes
import mmap
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable

from harness import debugger, heaps, procfs
from harness.jdks import Jdk, find_jdk
from harness.jvm import Jvm

SAFEPOINT_LOG = "-Xlog:safepoint:file=safepoints"

Timing = tuple[float, float]  # the seconds of the whole command, and of its pause


def timed(*command: object) -> tuple[float, str]:
    began = time.perf_counter()
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            check=True)
    return time.perf_counter() - began, result.stderr


def paused_seconds(debug_log: str) -> float:
    """The sum of our stops."""
    return sum(map(int, re.findall(r"released after (\d+) us", debug_log))) / 1e6


def ours(*args: object) -> Timing:
    seconds, log = timed(*debugger.command_line(*args, "--debug"))
    return seconds, paused_seconds(log)


def jcmd(jvm: Jvm, *args: object) -> Timing:
    log = jvm.directory / "safepoints"
    known = len(log.read_text())
    seconds, _ = timed(jvm.jdk.tool("jcmd"), jvm.pid, *args)
    return seconds, sum(map(int, re.findall(r"Total: (\d+) ns", log.read_text()[known:]))) / 1e9


def gcore(jvm: Jvm, path: Path) -> Timing:
    began, held = time.perf_counter(), []
    with subprocess.Popen(["gdb", "-batch", "-p", str(jvm.pid), "-ex", f"gcore {path}"],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if procfs.task(jvm.pid, jvm.pid).state == "t":
                held.append(time.perf_counter())
            time.sleep(0.01)
    return time.perf_counter() - began, held[-1] - held[0]


def floor(jvm: Jvm, size: int) -> Timing:
    """One thread reads that much into huge pages that it has touched."""
    heap = max(procfs.mappings(jvm.pid), key=lambda each: each.end - each.begin
               if each.permissions.startswith("rw") else 0)
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as block:
        block.madvise(mmap.MADV_HUGEPAGE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(block))
        ctypes.memset(address, 1, size)
        local, remote = ((ctypes.c_size_t * 2)(begin, size) for begin in (address, heap.begin))
        began = time.perf_counter()
        done = ctypes.CDLL(None).process_vm_readv(jvm.pid, local, 1, remote, 1, ctypes.c_long(0))
        seconds = time.perf_counter() - began
    assert done == size
    return seconds, seconds


def row(name: str, measure: Callable[[], Timing], runs: int, file: Path) -> None:
    timings, size = [], ""
    for _ in range(runs):
        timings.append(measure())
        size = f"{file.stat().st_size / 1e6:.1f}" if file.exists() else ""
        file.unlink(missing_ok=True)
    seconds, pause = (statistics.median(each) for each in zip(*timings))
    print(f"| {name} | {seconds:.2f} | {pause:.4f} | {size} |", flush=True)


def heap_rows(jdk: Jdk, collector: str, runs: int, with_peers: bool, file: Path) -> None:
    flags = [f"-XX:+Use{collector}GC", "-Xms2g", "-Xmx2g", SAFEPOINT_LOG]
    with Jvm(jdk, "Catalog", "2000000", flags=flags) as jvm:
        jvm.ask("gc")
        pid, rows = jvm.pid, heaps.histogram(heaps.jmap(jvm, "--histo")).values()
        size = sum(each[1] for each in rows)
        print(f"\nJDK {jdk.version}, {collector}: {sum(each[0] for each in rows)} objects, "
              f"{size / 1e6:.0f} MB\n\n| Command | Seconds | Pause | File, MB |\n|---|--:|--:|--:|")
        row("the floor", lambda: floor(jvm, size), runs, file)
        row("`jmap --histo`", lambda: ours("jmap", pid, "--histo"), runs, file)
        row("`jmap --binaryheap`", lambda: ours("jmap", pid, "--binaryheap", "--dumpfile", file),
            runs, file)
        row("`jmap --clstats`", lambda: ours("jmap", pid, "--clstats"), 1, file)
        row("`snapshot --heap`", lambda: ours("snapshot", pid, "--heap", "-o", file), runs, file)
        if with_peers:
            row("jcmd's histogram", lambda: jcmd(jvm, "GC.class_histogram", "-all"), 1, file)
            row("jcmd's dump", lambda: jcmd(jvm, "GC.heap_dump", "-all", file), 1, file)
        if with_peers and collector != "Z":  # gdb writes all that ZGC has reserved
            row("`gcore`", lambda: gcore(jvm, file), 1, file)


def thread_rows(jdk: Jdk, file: Path) -> None:
    with Jvm(jdk, "Crowd", "1000", "20", flags=[SAFEPOINT_LOG]) as jvm:
        print("\n1,000 threads\n\n| Command | Seconds | Pause | File, MB |\n|---|--:|--:|--:|")
        row("`stack`", lambda: ours("stack", jvm.pid), 11, file)
        row("`snapshot`", lambda: ours("snapshot", jvm.pid, "-o", file), 11, file)
        row("`diagnose`", lambda: ours("diagnose", jvm.pid), 5, file)
        row("jcmd's one dump", lambda: jcmd(jvm, "Thread.print", "-l"), 5, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="system", help="a major version from 17, or a JDK's home")
    parser.add_argument("--collectors", nargs="*", default=["G1", "Z"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        jdk, file = find_jdk(options.jdk), Path(directory) / "output"
        thread_rows(jdk, file)
        for collector in options.collectors:
            heap_rows(jdk, collector, options.runs, not options.no_peers, file)


if __name__ == "__main__":
    main()
