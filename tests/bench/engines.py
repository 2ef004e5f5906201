"""The sampler's engines beside other profilers: their cost, their fairness and their stacks."""
import argparse
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Optional

from harness import debugger, procfs, profiles
from harness.jdks import Jdk, find_jdk
from harness.jvm import Jvm
from harness.privileges import WITHOUT_SYS_ADMIN

RATE = 1000


class Profiler(NamedTuple):
    name: str
    command: Callable[[Jvm, float, Path], list[str]]  # for that many seconds, into that file
    writes_folded: bool = True


def ours(engine: str) -> Profiler:
    return Profiler(engine, lambda jvm, seconds, output: debugger.command_line(
        "sample", jvm.pid, "--engine", engine, "--rate", RATE, "--duration", seconds, "--format",
        "folded", "-o", output))


def profilers(asprof: Optional[str]) -> list[Profiler]:
    found = [ours(engine) for engine in profiles.ENGINES]
    if asprof:
        found.append(Profiler("async-profiler", lambda jvm, seconds, output: [
            str(asprof), "-e", "cpu", "-i", f"{1_000_000 // RATE}us", "-d", f"{seconds:.0f}",
            "-o", "collapsed", "-f", str(output), str(jvm.pid)]))
    if shutil.which("perf"):
        found.append(Profiler("perf record", lambda jvm, seconds, output: [
            "perf", "record", "-e", "cpu-clock", "-F", str(RATE), "-g", "-o", str(output), "-p",
            str(jvm.pid), "sleep", str(seconds)], writes_folded=False))
    return found


def run(profiler: Profiler, jvm: Jvm, seconds: float) -> profiles.Profile:
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "profile")
        subprocess.run(profiler.command(jvm, seconds, output), check=True, capture_output=True)
        text = output.read_text() if profiler.writes_folded else ""
    return profiles.Profile(profiles.parse_folded(text.replace("testapps/", "testapps.")))


def share_interrupted(profiler: Profiler, jvm: Jvm, seconds: float) -> float:
    began, before = time.perf_counter(), int(jvm.ask("interrupted"))
    run(profiler, jvm, seconds)
    return (int(jvm.ask("interrupted")) - before) / 1e9 / (time.perf_counter() - began)


def measure_cost(jdk: Jdk, tools: list[Profiler], runs: int) -> None:
    print(f"\nTime taken from a spinning thread, 30 frames deep, at {RATE} Hz, beyond what it "
          f"loses unwatched; medians of {runs} runs\n\n| Profiler | Slows it by |\n|---|--:|")
    nothing = Profiler("none", lambda _, seconds, __: ["sleep", str(seconds)], writes_folded=False)
    with profiles.start_shares(jdk, "clock", "30") as jvm:
        rounds = [[share_interrupted(each, jvm, 3) for each in [nothing, *tools]]
                  for _ in range(runs)]
    unwatched, *watched = (float(statistics.median(each)) for each in zip(*rounds))
    for tool, share in zip(tools, watched):
        print(f"| {tool.name} | {share - unwatched:.2%} |", flush=True)


@contextlib.contextmanager
def other_load(busy_processes: int) -> Iterator[None]:
    with contextlib.ExitStack() as processes:
        for _ in range(busy_processes):  # as nice as the app, so that they share evenly
            spinner = subprocess.Popen(["nice", "-n", "10", sys.executable, "-c", "while 1: pass"])
            processes.callback(spinner.wait)
            processes.callback(spinner.kill)
        yield


def measure_fairness(jdk: Jdk, tools: list[Profiler], seconds: int) -> None:
    tools = [tool for tool in tools if tool.writes_folded]
    print(f"\nThe share of the first of two equal parts, and in brackets its share by the target's "
          f"own clock; {seconds} s at {RATE} Hz\n")
    print("| Work | Machine |", " | ".join(tool.name for tool in tools), "|")
    print("|---|---|" + "--:|" * len(tools))
    for scene in ("requests", "parts"):
        for machine, load in [("idle", 0), ("loaded", len(os.sched_getaffinity(0)) + 1)]:
            cells = []
            with profiles.start_shares(jdk, scene) as jvm, other_load(load):
                for tool in tools:
                    jvm.ask("first")
                    share = profiles.share_of_first(run(tool, jvm, seconds))
                    cells.append(f"{share:.1%} ({float(jvm.ask('first')):.1%})")
            print(f"| {scene} | {machine} |", " | ".join(cells), "|", flush=True)


def measure_crowd(jdk: Jdk) -> None:
    print("\n`sample --duration 2` on 200 busy threads\n")
    print("| Command | Priority | Wall, s | Sampled for, s | Taken, of the CPU time meanwhile |")
    print("|---|---|--:|--:|--:|")
    with profiles.start_shares(jdk, "crowd", "200") as jvm:
        as_nice = ["nice", "-n", "10", *WITHOUT_SYS_ADMIN]
        for priority, prefix in [("raised", ["env"]), ("the JVM's", as_nice)]:
            began = time.perf_counter()
            subprocess.run([*prefix, "sleep", "2"], check=True)
            print(f"| `sleep 2` | {priority} | {time.perf_counter() - began:.2f} | | |")
            for engine in profiles.ENGINES:
                began, before = time.perf_counter(), procfs.cpu_seconds(jvm.pid)
                summary = profiles.sample(jvm, "--engine", engine, seconds=2, prefix=prefix).summary
                wall = time.perf_counter() - began
                due = 100 * (procfs.cpu_seconds(jvm.pid) - before) * summary.seconds / wall
                print(f"| {engine} | {priority} | {wall:.2f} | {summary.seconds:.1f} "
                      f"| {summary.taken / due:.0%} |", flush=True)


def measure_wholeness(jdk: Jdk) -> None:
    print(f"\nWhole stacks in 3 s at {RATE} Hz\n\n| Work |", " | ".join(profiles.ENGINES), "|")
    print("|---|" + "--:|" * len(profiles.ENGINES))
    for work, scene in [("1,000 frames deep", ["steady", "1000"]),
                        ("down 1,000 frames and up again every few ms", ["deep", "1000"]),
                        ("virtual threads that yield every few ms", ["virtual", "20"])]:
        with profiles.start_shares(jdk, *scene) as jvm:
            summaries = [profiles.sample(jvm, "--engine", engine, "--rate", RATE, seconds=3).summary
                         for engine in profiles.ENGINES]
        print(f"| {work} |", " | ".join(f"{1 - each.incomplete / each.taken:.1%}"
                                        for each in summaries), "|", flush=True)


def count_cut_calls(jdk: Jdk, seconds: int) -> None:
    print(f"\nCalls cut short in {seconds} s of file copies and blocking writes of 1 MB, back to "
          f"back and between milliseconds of Java code\n")
    print("| Under | Stops | Calls | Cut short |\n|---|--:|--:|--:|")
    with Jvm(jdk, "Calls") as jvm:
        def dump() -> float:
            until, dumps = time.perf_counter() + seconds, 0
            while time.perf_counter() < until:
                dumps += len(debugger.dumps(jvm, "--count", 100, "--interval", "1ms"))
            return dumps

        def sample(engine: str, *prefix: str) -> Callable[[], float]:
            return lambda: profiles.sample(jvm, "--engine", engine, "--rate", RATE,
                                           seconds=seconds, prefix=prefix).summary.stops

        for name, command in [("`stack`, every millisecond", dump), ("perf", sample("perf")),
                              ("ptrace", sample("ptrace")),
                              ("ptrace, with no perf events or priority",
                               sample("ptrace", *debugger.WITHOUT_PERF_EVENTS,
                                      *WITHOUT_SYS_ADMIN))]:
            before = int(jvm.ask("checked"))
            jvm.ask("work")
            stops, cut = command(), len(jvm.ask("finish").split())
            print(f"| {name} | {stops:.0f} | {int(jvm.ask('checked')) - before} | {cut} |",
                  flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    parser.add_argument("--asprof", default=shutil.which("asprof"), help="async-profiler's program")
    parser.add_argument("--seconds", type=int, default=15, help="for each share")
    parser.add_argument("--runs", type=int, default=7)
    parts = ["cost", "fairness", "crowd", "wholeness", "harm"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    jdk, tools = find_jdk(options.jdk), profilers(options.asprof)
    print(f"\nJDK {jdk.version}" + ("" if options.asprof else "; asprof is not on PATH"))
    if "cost" in options.parts:
        measure_cost(jdk, tools, options.runs)
    if "fairness" in options.parts:
        measure_fairness(jdk, tools, options.seconds)
    if "crowd" in options.parts:
        measure_crowd(jdk)
    if "wholeness" in options.parts:
        measure_wholeness(find_jdk("25"))
    if "harm" in options.parts:
        count_cut_calls(jdk, options.seconds)


if __name__ == "__main__":
    main()
