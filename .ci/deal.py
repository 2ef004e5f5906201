"""Chooses the jobs that CI runs after its fixed steps, so that all of them run over time.

Usage: deal.py --commit HASH   prints the names of that commit's jobs
       deal.py JOB             prints that job's arguments for make, one to a line
"""
import hashlib
import shlex
import sys
from typing import NamedTuple


class Job(NamedTuple):
    seconds: int  # on two idle cores of a new machine, with all that it must first install
    make: str


LESS = "JHSDB_EFFORT=0.3"
GUESTS = "test-aarch64 GUEST_BRIEF=1 GUESTS="

# Each commit gets one of these, and runs every collector and compiler on it.
JDKS = {f"jdk-{major}": Job(200, f"test-jdk-{major} {LESS}")
        for major in (8, 11, 21, 25, 26, 27, 28)}

# It also gets as many of these as fit in the budget.
BUDGET_SECONDS = 300
OTHERS = {
    "releases": Job(110, "test-releases"),
    **{f"sanitizers-{part}": Job(230, f"test-sanitizers {LESS} JHSDB_PART={part}/3")
       for part in (1, 2, 3)},
    "races": Job(90, "test-races"),
    "peers": Job(150, "test-peers"),
    "servers": Job(50, "test-servers"),
    "differential": Job(50, "test-differential"),
    "openjdk": Job(240, "test-openjdk"),
    "static": Job(40, f"test-static {LESS}"),
    "capstone": Job(40, "test-capstone"),
    "packaging": Job(70, "test-packaging"),
    "fuzz": Job(40, "fuzz"),
    "formats": Job(50, "test-formats"),
    # Making the guest and the cross build takes 100 s of each.
    **{f"aarch64-{major}{half}": Job(300, f"{GUESTS}{major} GUEST_PARTS='{parts}'")
       for major in (17, 21, 25) for half, parts in [("a", "1/4 3/4"), ("b", "2/4 4/4")]},
    "aarch64-any": Job(280, GUESTS + "'any static'"),
    "aarch64-small": Job(280, GUESTS + "'8 4k sve cross'"),
    "aarch64-64k": Job(300, GUESTS + "64k"),
}
JOBS = JDKS | OTHERS


def shuffled(jobs: dict[str, Job], commit: str) -> list[str]:
    return sorted(jobs, key=lambda name: hashlib.sha256(f"{commit} {name}".encode()).digest())


def deal(commit: str) -> list[str]:
    hand, seconds_left = shuffled(JDKS, commit)[:1], BUDGET_SECONDS
    for name in shuffled(OTHERS, commit):
        if OTHERS[name].seconds <= seconds_left:
            seconds_left -= OTHERS[name].seconds
            hand.append(name)
    return hand


def main() -> None:
    match sys.argv[1:]:
        case ["--commit", commit] if commit:
            print(*deal(commit))
        case [name] if name in JOBS:
            print(*shlex.split(JOBS[name].make), sep="\n")
        case _:
            sys.exit(f"{__doc__}The jobs are: {' '.join(JOBS)}")


if __name__ == "__main__":
    main()
