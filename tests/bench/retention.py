"""Times `heap` on heaps of several shapes and sizes, beside the time that jcmd takes for a dump."""
import argparse
import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from harness import debugger, servers
from harness.jdks import Jdk, find_jdk
from harness.jvm import Jvm
from pauses import SAFEPOINT_LOG, jcmd

# The app and its arguments, and the heap in GiB.
HEAPS = {"2M": (["Catalog", "200000"], 1), "20M": (["Catalog", "2000000"], 2),
         "100M": (["Catalog", "10000000"], 5), "list": (["Holdings", "list", "10000000"], 2),
         "dense": (["Holdings", "dense", "5000000"], 1),
         "arrays": (["Holdings", "arrays", "50000000"], 2)}


class Run(NamedTuple):
    seconds: float
    resident: int
    report: dict[str, Any]


def heap(*target: object) -> Run:
    began = time.perf_counter()
    with subprocess.Popen(debugger.command_line("heap", *target, "--format", "json"),
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    assert status == 0
    return Run(seconds, usage.ru_maxrss << 10, json.loads(output))


def row(name: str, jvm: Jvm, runs: int, file: Path) -> None:
    jvm.ask("gc")
    live = [heap(jvm.pid) for _ in range(runs)]
    dumps = []
    for _ in range(runs):
        file.unlink(missing_ok=True)
        dumps.append(jcmd(jvm, "GC.heap_dump", "-all", file))
    of_file = [heap("--hprof", file) for _ in range(runs)]
    objects, size = live[0].report["objects"], live[0].report["bytes"]
    columns = [[run.seconds for run in live], [run.report["pause_us"] / 1e6 for run in live],
               *zip(*dumps), [run.seconds for run in of_file]]
    print(f"| {name} | {objects / 1e6:.1f} | {size / 1e6:.0f} |",
          *(f"{statistics.median(column):.3f} |" for column in columns),
          f"{(live[0].resident - size) / 1e6:.0f} |", flush=True)


def measure(jdk: Jdk, name: str, runs: int, file: Path) -> None:
    if name == "Tomcat":
        with contextlib.ExitStack() as stack:
            row(name, servers.Shop(jdk, stack, [SAFEPOINT_LOG]).tomcat, runs, file)
        return
    app, size = HEAPS[name]
    with Jvm(jdk, *app, flags=["-XX:+UseG1GC", f"-Xms{size}g", f"-Xmx{size}g",
                               SAFEPOINT_LOG]) as jvm:
        row(name, jvm, runs, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="system", help="a major version from 17, or a JDK's home")
    parser.add_argument("--heaps", nargs="*", default=[*HEAPS, "Tomcat"])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}, G1, in seconds\n\n| Heap | Million objects | MB | `heap` | "
          "Its pause | jcmd's dump | Its pause | `heap --hprof` | MB beyond the copy |\n|---|"
          + "--:|" * 8)
    with tempfile.TemporaryDirectory() as directory:
        for name in options.heaps:
            measure(jdk, name, options.runs, Path(directory) / "heap.hprof")


if __name__ == "__main__":
    main()
