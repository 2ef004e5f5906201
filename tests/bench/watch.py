"""What watch costs while it waits, and how many stalls of 200 ms it catches in the act."""
import argparse
import random
import tempfile
import time
from pathlib import Path

from harness import procfs
from harness.jdks import find_jdk
from harness.jvm import Jvm
from harness.watches import frames_in, watching

REST_PER_PAUSE = 50
QUIET = ["blocked>=4", "deadlock", "blocked>=4 deadlock cpu>100 gc>100 heap>100 safepoint>1m"]


def cost(jvm: Jvm, conditions: str, seconds: float) -> str:
    with tempfile.TemporaryDirectory() as folder, \
            watching(jvm, Path(folder), "--when", conditions) as watch:
        def cpu_seconds() -> float:
            return int(Path(f"/proc/{watch.process.pid}/schedstat").read_text().split()[0]) / 1e9
        watch.let_poll(2)
        before = cpu_seconds()
        time.sleep(seconds)
        assert not watch.events() and procfs.is_free(jvm.pid)
        return f"{(cpu_seconds() - before) / seconds:.2%}"


def caught(jvm: Jvm, stalls: int) -> str:
    chance, count = random.Random(1), 0
    with tempfile.TemporaryDirectory() as folder, \
            watching(jvm, Path(folder), "--when", "blocked>=4") as watch:
        for _ in range(stalls):
            before = len(watch.events())
            time.sleep(0.5 + chance.uniform(0, 0.125))
            jvm.ask("spike")
            deadline = time.monotonic() + 5
            while len(watch.events()) == before and time.monotonic() < deadline:
                time.sleep(0.05)
            for event in watch.events()[before:]:  # now, as the folder's limit may remove it
                count += "testapps.Spikes.spike" in frames_in(event, "main")
                time.sleep(REST_PER_PAUSE * event["pause_us"] / 1e6)
        return f"{count} of {stalls}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[20, 1000, 10000])
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--stalls", type=int, default=20)
    parser.add_argument("--jdk", default="system")
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}; shares of one processor, over {options.seconds:g} s\n")
    print("| Threads | `blocked` | `deadlock` | Six conditions | `blocked`, busy JVM | "
          "Stalls caught |\n|--:|--:|--:|--:|--:|--:|")
    for threads in options.threads:
        with Jvm(jdk, "Spikes", str(threads), flags=["-Xmn32m"]) as jvm:
            cells = [cost(jvm, conditions, options.seconds) for conditions in QUIET]
            for command in "turn-over", "litter":
                jvm.ask(command)
            cells.append(cost(jvm, QUIET[0], options.seconds))
            jvm.ask("calm")
            print(f"| {threads:,} | {' | '.join(cells)} | {caught(jvm, options.stalls)} |",
                  flush=True)


if __name__ == "__main__":
    main()
