"""Times each of jhsdb's modes, by jhsdb-c and by the real jhsdb, on one JVM."""
import argparse
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from harness import debugger
from harness.jdks import find_jdk
from harness.jvm import Jvm

WANTED_RATIO = 20


class Mode(NamedTuple):
    words: str
    proof: str  # what both must print, or the time is that of a failure
    stdin: str = ""


MODES = [
    Mode("clhsdb", "Java Stack Trace for main", "threads\nwhere -a\nuniverse\nflags\nquit\n"),
    Mode("jstack", "Parked.recurse"),
    Mode("jstack --mixed", '"main" #'),
    Mode("jstack --locks", "Locked ownable synchronizers"),
    Mode("jinfo", "java.vm.name = "),
    Mode("jinfo --flags", "-XX:MaxHeapSize="),
    Mode("jinfo --sysprops", "java.vm.name = "),
    Mode("jsnap", "java.threads.live="),
    Mode("jsnap --all", "sun.rt.javaCommand="),
    Mode("jmap", "libjvm.so"),
    Mode("jmap --heap", "Heap Configuration:"),
]


def milliseconds(command: list[str], mode: Mode) -> float:
    began = time.perf_counter()
    result = subprocess.run(command, input=mode.stdin.encode(), capture_output=True)
    elapsed = time.perf_counter() - began
    if mode.proof.encode() not in result.stdout:
        sys.exit(f"{' '.join(command)} did not print '{mode.proof}':\n{result.stderr.decode()}")
    return elapsed * 1000


def compare(jvm: Jvm, mode: Mode, runs: int) -> tuple[float, float]:
    """Ours and jhsdb's. They take turns, so that other load on the machine slows both."""
    words = [*mode.words.split(), "--pid", str(jvm.pid)]
    commands = debugger.command_line(*words), [jvm.jdk.tool("jhsdb"), *words]
    times = [[milliseconds(command, mode) for command in commands] for _ in range(runs)]
    return (statistics.median(ours for ours, _ in times),
            statistics.median(real for _, real in times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=20)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--jdk", default="system", help="one whose jhsdb works")
    parser.add_argument("--modes", nargs="+", choices=[each.words for each in MODES],
                        metavar="MODE")
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}, {options.threads} threads 50 frames deep; "
          f"medians of {options.runs} runs\n")
    print("| Mode | jhsdb-c, ms | jhsdb, ms | jhsdb / ours |\n|---|--:|--:|--:|")
    slow = []
    with Jvm(jdk, "Crowd", str(options.threads), "50", flags=["-XX:+UsePerfData"]) as jvm:
        for mode in MODES:
            if options.modes and mode.words not in options.modes:
                continue
            ours, real = compare(jvm, mode, options.runs)
            print(f"| `{mode.words}` | {ours:.1f} | {real:.0f} | {real / ours:.0f} |", flush=True)
            slow += [mode.words] if real < WANTED_RATIO * ours else []
    if slow:
        print(f"\nwarning: under {WANTED_RATIO} times as fast as jhsdb: {', '.join(slow)}")


if __name__ == "__main__":
    main()
