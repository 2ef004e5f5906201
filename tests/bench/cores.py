"""Times the stacks of a small core and of a large one, which should cost the same."""
import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import NamedTuple

from harness import cores, debugger
from harness.jdks import Jdk, find_jdk

THREADS, DEPTH = 20, 50
# What the core holds besides the Java heap.
OVERHEAD_MB = 100
DUMP_TIMEOUT = 1800


class Result(NamedTuple):
    core_mb: float
    wall_ms: float
    peak_rss_mb: float


def require_room(megabytes: int) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if min(memory, shutil.disk_usage(tempfile.gettempdir()).free) < 1.2e6 * megabytes:
        raise unittest.SkipTest(f"a core of {megabytes} MB needs more memory or more room in "
                                f"{tempfile.gettempdir()}; choose a size with --megabytes")


def make_core(jdk: Jdk, megabytes: int, path: Path) -> cores.Core:
    heap = max(megabytes - OVERHEAD_MB, 32) * 10**6 // 2**20
    # The kernel leaves holes in a core for pages that were never touched.
    flags = (f"-Xms{heap}m", f"-Xmx{heap}m", "-XX:+AlwaysPreTouch")
    with cores.small_jvm(jdk, "Crowd", str(THREADS), str(DEPTH), flags=flags) as jvm:
        return cores.kernel_core(jvm, path, timeout=DUMP_TIMEOUT)


def measure_once(core: cores.Core) -> Result:
    output, usage = core.path.with_name("output"), core.path.with_name("usage")
    command = ["/usr/bin/time", "-f", "%M", "-o", str(usage),
               *debugger.command_line("stack", *core.target)]
    with open(output, "wb") as stream:
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=stream)
        wall_ms = (time.perf_counter() - began) * 1000
    assert output.read_bytes().count(b"Parked.recurse") == THREADS * DEPTH
    return Result(core.path.stat().st_size / 1e6, wall_ms, int(usage.read_text()) * 1024 / 1e6)


def measure(jdk: Jdk, megabytes: int, runs: int) -> Result:
    with cores.scratch() as directory:
        core = make_core(jdk, megabytes, directory / "core")
        # Writing the core back to disk would compete with the runs.
        subprocess.run(["sync", core.path], check=True)
        measure_once(core)  # warms the page cache
        results = [measure_once(core) for _ in range(runs)]
    return Result(*(statistics.median(column) for column in zip(*results)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[200, 10_000],
                        help="each needs that much memory, and that much room in TMPDIR")
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    options = parser.parse_args()
    try:
        cores.require_kernel_cores()
        require_room(max(options.megabytes))
    except unittest.SkipTest as obstacle:
        parser.exit(message=f"The benchmark of cores is skipped: {obstacle}\n")
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}, kernel cores of {THREADS} threads {DEPTH} frames deep; "
          f"medians of {options.runs} runs\n", flush=True)
    results = [measure(jdk, megabytes, options.runs) for megabytes in options.megabytes]
    print("| Core, MB | Wall, ms | Peak RSS, MB | Wall / first |")
    print("|--:|--:|--:|--:|")
    for each in results:
        print(f"| {each.core_mb:.0f} | {each.wall_ms:.1f} | {each.peak_rss_mb:.1f} "
              f"| {each.wall_ms / results[0].wall_ms:.2f} |")


if __name__ == "__main__":
    main()
