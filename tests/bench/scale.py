"""Times every command on JVMs with the usual and with ten times the usual number of each thing."""
import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple, Optional

from bench import take_longest_gap_ms
from command_list import COMMANDS, find_operands
from harness import cores, debugger, multitudes
from harness.jdks import find_jdk
from harness.jvm import Jvm

USUAL = {"threads": 1000, "waiters": 1000, "deadlocks": 1000, "locks": 10_000, "classes": 10_000,
         "loaders": 8000, "nmethods": 5000, "mappings": 6000, "slices": 6000, "files": 6000,
         "libraries": 500}
FACTOR = 10
# These differ from the kind before them only for some commands.
VARIANTS = {"waiters": "^(j?stack|where|threadcontext)", "deadlocks": "^(j?stack|where)",
            "slices": "^(stack$|findpc|jmap|sample)", "files": "^(stack$|findpc|jmap|sample)"}
# A quadratic gives 100. Times that are too short to tell anything are not judged.
SUSPECT_RATIO = 20
LEAST_JUDGED_MS = 100


class Cost(NamedTuple):
    ms: float
    pause_ms: float
    peak_rss_mb: float


Costs = dict[str, Cost]


def measure(command: list[str], jvm: Optional[Jvm], scratch: Path, by_cpu: bool) -> Cost:
    """Its input is one address, for `annotate`, and its output is discarded."""
    usage, errors = scratch / "usage", scratch / "errors"
    (scratch / "input").write_text("0x00007f0000000000\n")
    if jvm:
        take_longest_gap_ms(jvm)
    with open(scratch / "input") as given, open(errors, "w") as complaints:
        began = time.perf_counter()
        with subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", str(usage), *command],
                              stdin=given, stdout=subprocess.DEVNULL, stderr=complaints) as child:
            _, child.returncode, used = os.wait4(child.pid, 0)
        seconds = used.ru_utime + used.ru_stime if by_cpu else time.perf_counter() - began
    pause_ms = take_longest_gap_ms(jvm) if jvm else 0
    if child.returncode and "no_such_name" not in command[-1]:
        sys.exit(f"{shlex.join(command)} failed:\n{errors.read_text()[-2000:]}")
    (scratch / "output").unlink(missing_ok=True)
    return Cost(seconds * 1000, pause_ms, int(usage.read_text().split()[-1]) * 1024 / 1e6)


def measure_commands(options: argparse.Namespace, kind: str, target: debugger.Target,
                     operands: dict[str, str]) -> Costs:
    jvm = target if isinstance(target, Jvm) else None
    costs = {}
    for command in COMMANDS:
        if (jvm or not command.is_live_only) and re.search(options.only or VARIANTS.get(kind, ""),
                                                           command.line):
            costs[command.name] = measure(
                debugger.command_line(*command.arguments(target, operands)), jvm,
                Path(operands["scratch"]), options.cpu_time)
    return costs


def compare_heap_dumps(jvm: Jvm, scratch: Path, runs: int) -> str:
    pid, dump = str(jvm.pid), str(scratch / "output")
    jcmd = [jvm.jdk.tool("jcmd"), pid, "GC.heap_dump"]
    # The last collects, and so may move the objects whose addresses the commands were given.
    tools = {"jmap --binaryheap":
             debugger.command_line("jmap", pid, "--binaryheap", "--dumpfile", dump),
             "jcmd GC.heap_dump -all": [*jcmd, "-all", dump], "jcmd GC.heap_dump": [*jcmd, dump]}
    rounds = [[measure(tool, jvm, scratch, False) for tool in tools.values()] for _ in range(runs)]
    medians = [Cost(*(statistics.median(column) for column in zip(*costs)))
               for costs in zip(*rounds)]
    return "| Heap dump | Wall, ms | Pause, ms | Pause / ours |\n|---|--:|--:|--:|\n" + "".join(
        f"| `{name}` | {cost.ms:.0f} | {cost.pause_ms:.0f} "
        f"| {cost.pause_ms / medians[0].pause_ms:.2f} |\n" for name, cost in zip(tools, medians))


def measure_jvm(options: argparse.Namespace, kind: str, count: int) -> tuple[Costs, Costs]:
    """Live, and on its core."""
    flags = [f"-XX:+Use{options.collector}GC", "-XX:+PerfDisableSharedMem"]
    with multitudes.start(find_jdk(options.jdk), kind, count, "meters", flags=flags) as jvm, \
            cores.scratch() as scratch:
        operands = find_operands(jvm, multitudes.LANDMARK, scratch)
        live = measure_commands(options, kind, jvm, operands)
        if kind == "loaders" and count > USUAL[kind] and options.runs:
            print(f"\n{count:,} loaders; medians of {options.runs} runs\n\n"
                  + compare_heap_dumps(jvm, scratch, options.runs), end="")
            operands = find_operands(jvm, multitudes.LANDMARK, scratch)
        core = cores.kernel_core(jvm, scratch / "core")
        return live, measure_commands(options, kind, core, operands)


def growth(usual: Optional[float], large: Optional[float]) -> str:
    if usual is None or large is None:
        return " | | "
    is_suspect = large > max(SUSPECT_RATIO * usual, LEAST_JUDGED_MS)
    return f"{usual:.0f} | {large:.0f} | {large / usual:.1f}{' (!)' if is_suspect else ''}"


def benchmark(options: argparse.Namespace, kind: str) -> None:
    sizes = USUAL[kind], USUAL[kind] * FACTOR
    (live, dead), (large_live, large_dead) = (measure_jvm(options, kind, size) for size in sizes)
    print(f"\nJDK {find_jdk(options.jdk).version}, {sizes[0]:,} and {sizes[1]:,} {kind}; "
          f"{'CPU' if options.cpu_time else 'wall'} times and pauses in ms, peak RSS in MB\n")
    print("| Command | Live | x10 | Ratio | Pause | x10 | Core | x10 | Ratio | RSS | x10 |")
    print("|---" + "|--:" * 10 + "|")
    for name, usual in live.items():
        large = large_live[name]
        on_cores = (costs[name].ms if name in costs else None for costs in (dead, large_dead))
        print(f"| `{name}` | {growth(usual.ms, large.ms)} "
              f"| {usual.pause_ms:.0f} | {large.pause_ms:.0f} | {growth(*on_cores)} "
              f"| {usual.peak_rss_mb:.0f} | {large.peak_rss_mb:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="25", help="a major version, or a JDK's home")
    parser.add_argument("--collector", default="G1")
    parser.add_argument("--kinds", nargs="+", choices=USUAL, default=list(USUAL))
    parser.add_argument("--only", help="a regular expression that selects commands")
    parser.add_argument("--runs", type=int, default=5, help="of the heap dumps beside jcmd's")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    options = parser.parse_args()
    cores.require_kernel_cores()
    for kind in options.kinds:
        benchmark(options, kind)


if __name__ == "__main__":
    main()
