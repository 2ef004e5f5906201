"""Times `stack` on many threads that wait, beside a program that has no findings."""
import argparse
import os
import statistics
import subprocess
import time
from typing import NamedTuple

from bench import take_longest_gap_ms
from harness import debugger
from harness.jdks import find_jdk
from harness.jvm import Jvm
from harness.paths import PROGRAM

SCENES = ["parked", "semaphore", "rwlock", "sockets"]


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float
    pause_ms: float


def measure_once(program: str, jvm: Jvm) -> Cost:
    take_longest_gap_ms(jvm)
    began = time.perf_counter()
    with subprocess.Popen([program, "stack", *jvm.target], stdout=subprocess.DEVNULL) as child:
        _, child.returncode, used = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - began
    assert not child.returncode, f"{program} failed"
    return Cost(seconds * 1000, (used.ru_utime + used.ru_stime) * 1000, take_longest_gap_ms(jvm))


def measure(programs: list[str], jvm: Jvm, runs: int) -> list[Cost]:
    """The programs take turns, so that a change in the machine's load affects them alike."""
    rounds = [[measure_once(program, jvm) for program in programs] for _ in range(runs + 1)]
    return [Cost(*(statistics.median(column) for column in zip(*costs)))
            for costs in zip(*rounds[1:])]


def cell(ours: float, *baseline: float) -> str:
    return f"{ours:.1f}" + "".join(f" / {each:.1f} ({ours / each - 1:+.0%})" for each in baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", metavar="PROGRAM", help="an older jhsdb-c to compare with")
    parser.add_argument("--threads", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    parser.add_argument("--depth", type=int, default=50)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    programs = [str(PROGRAM), *([options.baseline] if options.baseline else [])]
    print(f"\nJDK {jdk.version}, threads {options.depth} frames deep; medians of {options.runs} "
          f"runs{', ours / the baseline' if options.baseline else ''}\n")
    print("| Scene | Threads | First finding | Wall, ms | CPU, ms | Pause, ms |")
    print("|---|--:|---|--:|--:|--:|")
    for scene in options.scenes:
        for threads in options.threads:
            with Jvm(jdk, "Throng", scene, str(threads), str(options.depth)) as jvm:
                costs = measure(programs, jvm, options.runs)
                found = debugger.dump(jvm, "--thread", "main")["findings"]
            first = "{severity}: {kind}".format(**found[0]) if found else "none"
            print(f"| {scene} | {threads:,} | {first}", *(cell(*each) for each in zip(*costs)),
                  sep=" | ", end=" |\n", flush=True)


if __name__ == "__main__":
    main()
