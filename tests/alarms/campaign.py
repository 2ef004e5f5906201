"""Dumps healthy JVMs many times. A `problem` fails, and so does a `suspect` in an idle one."""
import argparse
import math
import sys
from typing import Iterator

from harness import alarms, findings
from harness.accuracy import WORKLOADS
from harness.alarms import Tally, Target
from harness.jdks import Jdk, find_jdk, selected_names

# Each with the number of targets that it gives.
SERVERS = {"tomcat": (alarms.tomcat_targets, 4), "zookeeper": (alarms.zookeeper_targets, 6)}


def targets_of(jdk: Jdk, name: str) -> Iterator[Target]:
    return SERVERS[name][0](jdk) if name in SERVERS else alarms.workload_targets(jdk, name)


def print_row(name: str, tallies: list[Tally]) -> None:
    rows = [[each.dumps, each.held, *(each.dumps_with[rank] for rank in findings.SEVERITIES),
             each.incomplete] for each in tallies]
    print(f"| {name}", *(f"{sum(column):,}" for column in zip(*rows)), sep=" | ", end=" |\n",
          flush=True)


def print_examples(tallies: dict[str, Tally], with_notes: bool) -> None:
    for name, tally in tallies.items():
        for (severity, kind), finding in sorted(tally.examples.items()):
            if with_notes or severity != "note":
                verdict = "FALSE ALARM: " if finding in tally.false_alarms else ""
                print(f"\n{verdict}{name}: {severity} ({kind}): {finding['summary']}",
                      *finding["evidence"], sep="\n    ")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dumps", type=int, default=10_000, help="in all")
    parser.add_argument("--only", nargs="+", choices=[*WORKLOADS, *SERVERS],
                        default=[*WORKLOADS, *SERVERS])
    parser.add_argument("--notes", action="store_true", help="also show examples of notes")
    options = parser.parse_args()
    runs = [(jdk, name) for jdk in map(find_jdk, selected_names()) for name in options.only
            if name in SERVERS or WORKLOADS[name].runs_on(jdk)]
    target_count = sum(SERVERS[name][1] if name in SERVERS else 1 for _, name in runs)
    tallies = {}
    print("| Target | Dumps | Held | With a problem | With a suspect | With a note "
          "| Search incomplete |\n|---" + "|--:" * 6 + "|")
    for jdk, name in runs:
        for target in targets_of(jdk, name):
            title = f"JDK {jdk.major}, {target.name}"
            tallies[title] = alarms.measure(target, math.ceil(options.dumps / target_count))
            print_row(title, [tallies[title]])
    print_row("All", list(tallies.values()))
    print_examples(tallies, options.notes)
    return 1 if any(tally.false_alarms for tally in tallies.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
