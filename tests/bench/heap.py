"""Times a histogram and a dump of heaps of several sizes, beside jcmd's and jhsdb's."""
import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import debugger
from harness.jdks import find_jdk
from harness.jvm import Jvm

BYTES_PER_OBJECT = 120  # so that the JVM has no need to collect meanwhile


class Walk(NamedTuple):
    name: str
    command: list[str]
    proof: str  # what it must print, or the time is that of a failure


def measure(walk: Walk, directory: Path) -> tuple[float, float]:
    """Its seconds and its peak RSS in MB."""
    usage = directory / "usage"
    began = time.perf_counter()
    result = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", str(usage), *walk.command],
                            capture_output=True, text=True)
    seconds = time.perf_counter() - began
    (directory / "dump").unlink(missing_ok=True)
    if result.returncode or walk.proof not in result.stdout:
        sys.exit(f"{walk.name} did not print '{walk.proof}':\n{result.stderr}")
    return seconds, int(usage.read_text()) * 1024 / 1e6


def compare(walks: list[Walk], runs: int, directory: Path) -> None:
    """They take turns, and the first is ours."""
    rounds = [[measure(walk, directory) for walk in walks] for _ in range(runs)]
    seconds = [statistics.median(each[i][0] for each in rounds) for i in range(len(walks))]
    for i, walk in enumerate(walks):
        peak = f"{max(each[i][1] for each in rounds):.0f}" if i == 0 else ""
        print(f"| `{walk.name}` | {seconds[i]:.2f} | {seconds[i] / seconds[0]:.2f} | {peak} |",
              flush=True)


def benchmark(jvm: Jvm, count: int, runs: int, with_jhsdb: bool, directory: Path) -> None:
    pid, dump, nodes = str(jvm.pid), str(directory / "dump"), str(count // 2)
    jcmd = [jvm.jdk.tool("jcmd"), pid]
    histogram = Walk("jmap --histo", debugger.command_line("jmap", pid, "--histo"), nodes)
    last = debugger.commands(jvm, "scanoops 0 ffffffffffffffff testapps.Bulk$Last").split()[0]
    jvm.jcmd("VM.version")  # starts the attach listener
    print("| Command | Seconds | Time / ours | Peak RSS, MB |\n|---|--:|--:|--:|")
    compare([histogram, Walk("jcmd GC.class_histogram -all",
                             [*jcmd, "GC.class_histogram", "-all"], nodes)], runs, directory)
    if with_jhsdb:
        compare([histogram, Walk("jhsdb jmap --histo", [
            jvm.jdk.tool("jhsdb"), "jmap", "--histo", "--pid", pid], nodes)], 1, directory)
    compare([Walk("jmap --binaryheap",
                  debugger.command_line("jmap", pid, "--binaryheap", "--dumpfile", dump),
                  "written"),
             Walk("jcmd GC.heap_dump -all", [*jcmd, "GC.heap_dump", "-all", dump], "created")],
            runs, directory)
    compare([Walk("revptrs", debugger.command_line("attach", pid, "-c", f"revptrs {last}"),
                  "Bulk.LISTS")], 1, directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    parser.add_argument("--collector", default="G1")
    parser.add_argument("--millions", type=int, nargs="+", default=[5, 50], help="of objects")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-jhsdb", action="store_true", help="it takes minutes")
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    for millions in options.millions:
        count = millions * 1_000_000
        print(f"\nJDK {jdk.version}, {options.collector}, {millions} million objects; "
              f"medians of {options.runs} runs\n")
        flags = [f"-XX:+Use{options.collector}GC", f"-Xmx{count * BYTES_PER_OBJECT >> 20}m"]
        with Jvm(jdk, "Bulk", str(count), flags=flags) as jvm, \
                tempfile.TemporaryDirectory() as directory:
            jvm.ask("gc")  # so that no object moves afterwards
            benchmark(jvm, count, options.runs,
                      not options.no_jhsdb and millions == options.millions[0], Path(directory))


if __name__ == "__main__":
    main()
