"""The pause of eval as the JVM's own threads see it, on large maps among many classes."""
import argparse
import statistics
import time

from harness import debugger
from harness.jdks import find_jdk
from harness.jvm import Jvm

WANTED_MS = 10
EXPRESSIONS = ['Shop.carts["c-17"].owner', "Shop.owners[17]", "Shop.carts"]


def measure(jvm: Jvm, expression: str) -> tuple[float, float]:
    """The whole run and the longest gap between the meters' ticks, in milliseconds."""
    jvm.ask("take-longest-gap-nanos")
    began = time.perf_counter()
    output = debugger.run("eval", jvm.pid, expression).stdout
    elapsed = time.perf_counter() - began
    assert '"owner ' in output
    return elapsed * 1000, int(jvm.ask("take-longest-gap-nanos")) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=2_000_000)
    parser.add_argument("--classes", type=int, default=30_000)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--jdk", default="system")
    parser.add_argument("--collectors", nargs="+",
                        default=["Serial", "Parallel", "G1", "Shenandoah", "Z"])
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    print(f"\nJDK {jdk.version}, {options.entries} entries, {options.classes} more classes; "
          f"medians of {options.runs} runs\n")
    print("| Collector | Expression | Run, ms | Pause, ms |\n|---|---|--:|--:|")
    for collector in options.collectors:
        flags = [f"-XX:+Use{collector}GC", "-Xms1500m", "-Xmx1500m"]
        with Jvm(jdk, "Shop", str(options.entries), str(options.classes), flags=flags) as jvm:
            shown = debugger.run("eval", jvm.pid, "Shop.carts[c-17]").stdout
            cart = shown.split("@ ")[1].split()[0]
            for expression in [*EXPRESSIONS, f"{cart}.owner"]:
                runs = [measure(jvm, expression) for _ in range(options.runs)]
                elapsed, pause = (statistics.median(each) for each in zip(*runs))
                print(f"| {collector} | `{expression}` | {elapsed:.0f} | {pause:.1f}"
                      f"{' (too long)' if pause >= WANTED_MS else ''} |", flush=True)


if __name__ == "__main__":
    main()
