"""Taking snapshots, and what they must have in common with the JVM."""
from pathlib import Path

from harness import debugger, stacks
from harness.cores import Core
from harness.debugger import Json, Target

COMMANDS = ["stack -v", "stack --format jcmd", "jstack -v", "pstack", "threads", "flags"]


def take(target: Target, path: Path, *options: str) -> Core:
    result = debugger.run("snapshot", *target.target, "-o", path, *options)
    assert "warning" not in result.stderr, result.stderr
    return Core(path)


def timeless(dump: Json) -> Json:
    """Even a frozen thread spends a little time on being looked at."""
    threads = [{key: value for key, value in thread.items() if key != "cpu_us"}
               for thread in dump["threads"]]
    return {**{key: value for key, value in dump.items() if key not in ("time", "pause_us")},
            "threads": threads}


def pcs(dump: Json) -> list[int]:
    return sorted({stacks.pc_of(frame) for thread in dump["threads"] for frame in thread["frames"]})


def assert_same(found: Json, expected: Json) -> None:
    found, expected = timeless(found), timeless(expected)
    for ours, theirs in zip(found.pop("threads"), expected.pop("threads"), strict=True):
        assert ours == theirs, f"{stacks.describe(ours)}\n{stacks.describe(theirs)}"
    assert found == expected
