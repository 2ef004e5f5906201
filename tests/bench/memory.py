"""The time and the pause of memory, beside those of stack, jcmd VM.native_memory and pmap -x."""
import argparse
import statistics
import subprocess
import time

from harness import debugger, footprints
from harness.jdks import find_jdk
from harness.jvm import Jvm


def measure(jvm: Jvm, command: list[str]) -> tuple[float, float]:
    """The whole run and the longest gap between the meters' ticks, in milliseconds."""
    jvm.ask("take-longest-gap-nanos")
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    elapsed = time.perf_counter() - began
    return elapsed * 1000, int(jvm.ask("take-longest-gap-nanos")) / 1e6


def compare(name: str, jvm: Jvm, runs: int) -> None:
    commands = [debugger.command_line("memory", jvm.pid), debugger.command_line("stack", jvm.pid),
                [jvm.jdk.tool("jcmd"), str(jvm.pid), "VM.native_memory"],
                ["pmap", "-x", str(jvm.pid)]]
    rounds = [[measure(jvm, command) for command in commands] for _ in range(runs)]
    cells = ["{:.0f} / {:.1f}".format(*map(statistics.median, zip(*each))) for each in zip(*rounds)]
    found = footprints.report(jvm)
    print(f"| {name} | {found['resident'] / footprints.MIB:,.0f} | {' | '.join(cells)} | "
          f"{footprints.unattributed(found) / found['resident']:.2%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=int, default=10)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--jdk", default="system")
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}; milliseconds, run / pause; medians of {options.runs} runs\n")
    print("| JVM | Resident, MiB | `memory` | `stack` | `jcmd VM.native_memory` | `pmap -x` | "
          "Other or unexplained |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, plants in [("Small", ["heap"]), ("2,000 threads", ["crowd"] * 2),
                         (f"{options.gigabytes} GiB of heap",
                          ["heap-gigabyte"] * options.gigabytes)]:
        flags = [f"-Xmx{options.gigabytes + 1}g", "-XX:NativeMemoryTracking=summary"]
        with Jvm(jdk, "Footprint", flags=flags) as jvm:
            for plant in [*plants, "meters"]:
                jvm.ask(plant)
            compare(name, jvm, options.runs)


if __name__ == "__main__":
    main()
