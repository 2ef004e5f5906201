"""What `sample` sees beside Flight Recorder, and what it costs the target and the machine."""
import argparse
import itertools
import re
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import binaries, debugger, profiles
from harness.jdks import Jdk, find_jdk
from harness.jvm import Jvm
from harness.paths import JNA

RATE = 100
PARKED_THREADS = 1000


def compare_with_flight_recorder(jdk: Jdk, scene: str, seconds: int) -> None:
    with Jvm(jdk, "Burn", scene, jars=[JNA]) as jvm:
        ours = profiles.sample(jvm, seconds=seconds)
        recording = jvm.directory / "recording.jfr"
        jvm.jcmd("JFR.start", "name=bench", "settings=profile")
        time.sleep(seconds)
        jvm.jcmd("JFR.stop", "name=bench", f"filename={recording}")
        events = [binaries.tool(jdk.tool("jfr"), "print", "--events", name, recording)
                  for name in ("jdk.ExecutionSample", "jdk.NativeMethodSample")]
    executing, native = (each.count('sampledThread = "burner"') for each in events)
    print(f"| {scene.upper()} | {ours.stacks.total()} "
          f"| {ours.share_in('burn_in_c', 'java.lang.Thread.run'):.1%} | {executing} | {native} "
          f"| {sum(each.count('burn_in_c') for each in events)} |", flush=True)


def rounds_per_second(jvm: Jvm, command: list[str]) -> tuple[float, str]:
    """The target's speed while the command runs, and the command's messages."""
    began, before = time.perf_counter(), int(jvm.ask("rounds"))
    messages = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return (int(jvm.ask("rounds")) - before) / (time.perf_counter() - began), messages


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_cost_once(jvm: Jvm, engine: str, mode: str, seconds: int) -> list[float]:
    """The speed of the machine drifts, so the target is timed alone just before and just after."""
    idle = ["sleep", str(seconds / 2)]
    with tempfile.TemporaryDirectory() as directory:
        command = ["/usr/bin/time", "-f", "peak %M", *debugger.command_line(
            "sample", jvm.pid, "--engine", engine, "--mode", mode, "--rate", RATE, "--duration",
            seconds, "-o", Path(directory, "profile.html"))]
        before, cpu = rounds_per_second(jvm, idle)[0], children_cpu_seconds()
        sampled, messages = rounds_per_second(jvm, command)
        cpu, after = children_cpu_seconds() - cpu, rounds_per_second(jvm, idle)[0]
    summary = profiles.summary_in(messages)
    return [summary.taken / (summary.taken + summary.missed), 1 - 2 * sampled / (before + after),
            1000 * summary.stopped_ms / max(summary.stops, 1), cpu / seconds,
            int(re.findall(r"peak (\d+)", messages)[0]) * 1024 / 1e6]


def measure_cost(jdk: Jdk, seconds: int, runs: int) -> None:
    with Jvm(jdk, "Burn", "crowd", str(PARKED_THREADS)) as jvm:
        for engine, mode in itertools.product(profiles.ENGINES, ("cpu", "wall")):
            results = [measure_cost_once(jvm, engine, mode, seconds) for _ in range(runs)]
            taken, slower, stop_us, core, megabytes = map(statistics.median, zip(*results))
            print(f"| {engine} | {mode} | {taken:.1%} | {slower:.1%} | {stop_us:.0f} "
                  f"| {core:.1%} | {megabytes:.0f} |", flush=True)
        jvm.assert_unharmed()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="system", help="a major version, or a JDK's home")
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}: a Java loop that calls C, for {options.seconds} s\n")
    print("| Through | Our samples | In the C function | JFR execution samples "
          "| JFR native samples | Of those, naming it |\n|---|--:|--:|--:|--:|--:|")
    for scene in ("jni", "jna"):
        compare_with_flight_recorder(jdk, scene, options.seconds)
    print(f"\nOne busy and {PARKED_THREADS} parked threads at {RATE} Hz; medians of "
          f"{options.runs} runs of {options.seconds} s\n")
    print("| Engine | Mode | Taken | Target slower by | Each stop, µs | Sampler, of a core "
          "| Peak RSS, MB |\n|---|---|--:|--:|--:|--:|--:|")
    measure_cost(jdk, options.seconds, options.runs)


if __name__ == "__main__":
    main()
