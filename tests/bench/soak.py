"""Samples javac at a high rate for a long time, and follows the sampler's memory."""
import argparse
import contextlib
import re
import subprocess
from pathlib import Path

from harness import accuracy, debugger
from harness.jdks import find_jdk

READINGS = 10


def resident_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=int, default=1000)
    options = parser.parse_args()
    with accuracy.launch(find_jdk(options.jdk), accuracy.WORKLOADS["javac"]) as jvm, \
            debugger.start("sample", jvm.pid, "--rate", options.rate, "--duration", "24h",
                           "--format", "folded", stdout=subprocess.PIPE) as sampler:
        print(f"JDK {jvm.jdk.version}\n\n| Minutes | Sampler's RSS, MB |\n|--:|--:|")
        for reading in range(1, READINGS + 1):
            with contextlib.suppress(subprocess.TimeoutExpired):
                sampler.wait(60 * options.minutes / READINGS)
            print(f"| {options.minutes * reading / READINGS:g} | {resident_mb(sampler.pid):.0f} |",
                  flush=True)
        sampler.terminate()
        assert sampler.stdout
        stacks = sum(1 for _ in sampler.stdout)
        jvm.assert_unharmed()
        print(f"\n{stacks} distinct stacks; the JVM is unharmed")


if __name__ == "__main__":
    main()
