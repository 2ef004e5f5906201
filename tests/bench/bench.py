"""Times a dump of a JVM full of parked threads, by jhsdb-c and by its peers."""
import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import debugger
from harness.jdks import find_jdk
from harness.jvm import Jvm
from harness.paths import BUILD

OURS = "jhsdb-c stack"
MOST_THREADS_FOR_JHSDB = 2000  # beyond, one run takes minutes


class Tool(NamedTuple):
    name: str
    command: list[str]
    prints_stacks: bool = True
    is_slow: bool = False


class Result(NamedTuple):
    wall_ms: float
    pause_ms: float
    peak_rss_mb: float


def tools(jvm: Jvm) -> list[Tool]:
    pid = str(jvm.pid)
    return [
        Tool(OURS, debugger.command_line("stack", pid)),
        Tool(f"{OURS}, stopping every thread",
             [*debugger.STOPPING_EVERY_THREAD, *debugger.command_line("stack", pid)]),
        Tool("jhsdb jstack --mixed", [jvm.jdk.tool("jhsdb"), "jstack", "--mixed", "--pid", pid],
             is_slow=True),
        Tool("jcmd Thread.print", [jvm.jdk.tool("jcmd"), pid, "Thread.print"]),
        Tool("stop-and-copy floor", [str(BUILD / "floor"), pid], prints_stacks=False),
    ]


def take_longest_gap_ms(jvm: Jvm) -> float:
    return int(jvm.ask("take-longest-gap-nanos")) / 1e6


def measure_once(jvm: Jvm, tool: Tool, expected_frames: int) -> Result:
    with tempfile.TemporaryDirectory() as directory:
        output, usage = Path(directory, "output"), Path(directory, "usage")
        # A child of ours would inherit Python's peak RSS; a child of time(1) starts small.
        command = ["/usr/bin/time", "-f", "%M", "-o", str(usage), *tool.command]
        with open(output, "wb") as stream:
            take_longest_gap_ms(jvm)
            began = time.perf_counter()
            subprocess.run(command, check=True, stdout=stream)
            wall_ms = (time.perf_counter() - began) * 1000
        pause_ms = take_longest_gap_ms(jvm)
        frames = output.read_bytes().count(b"Parked.recurse")
        if tool.prints_stacks and frames < expected_frames:
            print(f"warning: {tool.name} printed {frames} of {expected_frames} frames")
        return Result(wall_ms, pause_ms, int(usage.read_text()) * 1024 / 1e6)


def measure(jvm: Jvm, tool: Tool, runs: int, expected_frames: int) -> Result:
    measure_once(jvm, tool, expected_frames)  # warms the page cache and the attach listener
    results = [measure_once(jvm, tool, expected_frames) for _ in range(runs)]
    return Result(*(statistics.median(column) for column in zip(*results)))


def reported_and_measured_pause_ms(jvm: Jvm) -> tuple[float, float]:
    take_longest_gap_ms(jvm)
    reported = debugger.dump(jvm, "--thread", "main")["pause_us"] / 1000
    return reported, take_longest_gap_ms(jvm)


def print_table(results: dict[str, Result]) -> None:
    ours = next(iter(results.values()))
    print("| Tool | Wall, ms | Pause, ms | Peak RSS, MB | Wall / ours | Pause / ours |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, each in results.items():
        print(f"| {name} | {each.wall_ms:.1f} | {each.pause_ms:.1f} | {each.peak_rss_mb:.1f} "
              f"| {each.wall_ms / ours.wall_ms:.2f} | {each.pause_ms / ours.pause_ms:.2f} |")


def benchmark(options: argparse.Namespace, threads: int) -> None:
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}, {threads} threads {options.depth} frames deep, "
          f"{len(os.sched_getaffinity(0))} cores; medians of {options.runs} runs "
          f"({options.jhsdb_runs} for jhsdb)\n", flush=True)
    with Jvm(jdk, "Crowd", str(threads), str(options.depth), "meters") as jvm:
        results = {}
        for tool in tools(jvm):
            if tool.is_slow and threads > MOST_THREADS_FOR_JHSDB:
                continue
            if runs := options.jhsdb_runs if tool.is_slow else options.runs:
                results[tool.name] = measure(jvm, tool, runs, threads * options.depth)
        pauses = [reported_and_measured_pause_ms(jvm) for _ in range(options.runs)]
    print_table(results)
    reported, measured = map(statistics.median, zip(*pauses))
    print(f"\nWe report a pause of {reported:.1f} ms where the target measures {measured:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[20, 1000, 10_000])
    parser.add_argument("--depth", type=int, default=50)
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--jhsdb-runs", type=int, default=3, help="0 leaves jhsdb out")
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    options = parser.parse_args()
    for threads in options.threads:
        benchmark(options, threads)


if __name__ == "__main__":
    main()
