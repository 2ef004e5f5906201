"""Stops busy JVMs many times, and prints the share of stops in which every stack was whole."""
import argparse
import sys

from harness import accuracy
from harness.accuracy import WORKLOADS, Result
from harness.jdks import find_jdk, selected_names

GOAL = 0.999


def print_details(result: Result, examples: int) -> None:
    groups = {**result.failures, "IMPOSSIBLE CALL": result.impossible_calls,
              "WRONG DEPTH": result.wrong_depths, "DIFFERS FROM A HELD STOP": result.differences}
    for kind, found in sorted(groups.items(), key=lambda group: -len(group[1])):
        if found:
            print(f"    {len(found):5} {kind}", *found[:examples], sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--stops", type=int, default=20_000)
    parser.add_argument("--mode", choices=["default", "held", "compare", "ptrace", "perf"],
                        default="default",
                        help="held allows one stop only, as in a core; compare checks each dump "
                             "against a held decoding of the same stop; ptrace does the same "
                             "for that engine of the sampler; perf takes the other's samples")
    parser.add_argument("--examples", type=int, default=0, help="stacks to show for each group")
    parser.add_argument("--tops", action="store_true", help="also show where the stops landed")
    options = parser.parse_args()
    passed = True
    for jdk in map(find_jdk, selected_names()):
        for name in (each for each in options.workloads if WORKLOADS[each].runs_on(jdk)):
            result = accuracy.measure(jdk, WORKLOADS[name], options.stops, options.mode)
            print(f"JDK {jdk.major:2} {name:14} {result.share_whole:8.3%} of {result.stops} whole, "
                  f"{result.repeated / result.stops:6.2%} stopped again, "
                  f"{len(result.impossible_calls)} of {result.calls_checked} calls impossible, "
                  f"{len(result.wrong_depths)} of {result.depths_checked.total()} depths wrong, "
                  f"{len(result.differences)} differences in {result.compared} comparisons")
            print_details(result, options.examples)
            if options.tops:
                print("    landed in:", dict(result.tops.most_common()))
            sys.stdout.flush()
            passed &= result.share_whole >= GOAL
            passed &= not (result.impossible_calls or result.wrong_depths or result.differences)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
