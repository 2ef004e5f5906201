"""Times the stacks of a compressed core against its decompressor alone."""
import argparse
import statistics
import subprocess
import time
from pathlib import Path
from typing import Sequence

from harness import cores, debugger
from harness.jdks import find_jdk

TOOLS = ["zstd", "lz4", "gzip", "xz"]


def seconds(command: Sequence[str], runs: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(runs))


def print_row(tool: str, core: Path, runs: int) -> None:
    packed = core.with_suffix(f".{tool}")
    with open(packed, "wb") as stream:
        subprocess.run([tool, "-1", "-c", core], check=True, stdout=stream)
    subprocess.run(["sync", core, packed], check=True)
    alone = seconds([tool, "-dc", str(packed)], runs)
    ours = seconds(debugger.command_line("stack", "--core", packed), runs)
    print(f"| {tool} | {packed.stat().st_size / 1e6:.0f} | {alone:.2f} | {ours:.2f} "
          f"| {ours / alone:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=20, help="of objects in the heap")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    size = 50 * options.millions
    with cores.scratch() as directory:
        with cores.small_jvm(jdk, "Bulk", str(options.millions * 10**6),
                             flags=(f"-Xms{size}m", f"-Xmx{size}m")) as jvm:
            core = cores.kernel_core(jvm, directory / "core").path
        print(f"\nJDK {jdk.version}, a kernel core of {core.stat().st_size / 1e6:.0f} MB; "
              f"medians of {options.runs} runs\n")
        print("| Format | Packed, MB | `TOOL -dc`, s | `stack`, s | Ratio |")
        print("|---|--:|--:|--:|--:|")
        for tool in TOOLS:
            print_row(tool, core, options.runs)


if __name__ == "__main__":
    main()
