"""Running `jhsdb-c sample`, and reading what it writes."""
import collections
import contextlib
import re
import subprocess
from dataclasses import dataclass, field
from typing import Any, Iterator, NamedTuple

from harness import debugger, moments, procfs
from harness.debugger import Target
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.waiting import wait_until

Stack = tuple[str, ...]  # root first

ENGINES = ["perf", "ptrace"]
NOT_SAMPLED = "[not sampled]"
_SUMMARY = re.compile(
    r"time for ([\d.]+) s at \d+ Hz\nSamples: (\d+) taken, (\d+) incomplete, (\d+) missed\n"
    r"Threads stopped: (\d+) times?, ([\d.]+) ms in all")


class Summary(NamedTuple):
    seconds: float
    taken: float
    incomplete: float
    missed: float
    stops: float
    stopped_ms: float


def summary_in(text: str) -> Summary:
    found = _SUMMARY.search(text)
    assert found, text
    return Summary(*map(float, found.groups()))


class Row(NamedTuple):
    share: float
    samples: int
    text: str


def table(text: str, heading: str) -> list[Row]:
    """From the text format, by the start of its heading. Empty if there is none."""
    found = re.search(rf"\n{heading}.*\n((?: .*\n)*)", text)
    rows = re.findall(r"([\d.]+)% +(\d+)  (.*)", found[1] if found else "")
    return [Row(float(share), int(samples), rest) for share, samples, rest in rows]


def parse_folded(text: str) -> "collections.Counter[Stack]":
    stacks: "collections.Counter[Stack]" = collections.Counter()
    for line in text.split("\n")[:-1]:
        frames, count = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";"))] += int(count)
    return stacks


@dataclass
class Profile:
    """Each stack starts with its thread's name, in brackets."""
    stacks: "collections.Counter[Stack]" = field(default_factory=collections.Counter)
    summary: Summary = Summary(0, 0, 0, 0, 0, 0)

    def add(self, folded: str, messages: str) -> "Profile":
        self.stacks += parse_folded(folded)
        self.summary = Summary(*(a + b for a, b in zip(self.summary, summary_in(messages))))
        assert self.stacks.total() == self.summary.taken + self.summary.missed
        assert self.samples_in("[incomplete]") >= self.summary.incomplete
        return self

    def samples_in(self, *frames: str) -> int:
        """Of the stacks that have all of these."""
        return sum(count for stack, count in self.stacks.items() if set(frames) <= set(stack))

    def share_in(self, *frames: str) -> float:
        return self.samples_in(*frames) / self.stacks.total()

    def by_thread(self) -> "collections.Counter[str]":
        threads: "collections.Counter[str]" = collections.Counter()
        for stack, count in self.stacks.items():
            threads[stack[0][1:-1]] += count
        return threads


def sample_once(target: Target, *args: object, seconds: float, **options: Any) -> tuple[str, str]:
    """The folded stacks and the messages."""
    result = debugger.run("sample", *target.target, "--format", "folded", "--by-thread",
                          "--duration", seconds, *args, **options)
    return result.stdout, result.stderr


def sample(target: Target, *args: object, at_least: int = 1, seconds: float = 0.3,
           **options: Any) -> Profile:
    """Samples again and again, until that many samples have been taken."""
    profile = Profile()

    def has_enough() -> bool:
        profile.add(*sample_once(target, *args, seconds=seconds, **options))
        return profile.summary.taken >= at_least

    wait_until(has_enough, f"{at_least} samples are taken", poll_seconds=0)
    return profile


def await_stops(jvm: Jvm, count: int) -> None:
    """Of the thread "burner", which never blocks of its own accord."""
    burner = procfs.thread_named(jvm.pid, "burner")
    before = procfs.waits(jvm.pid, burner)
    wait_until(lambda: procfs.waits(jvm.pid, burner) > before + count, "it is sampled")


def await_work(jvm: Jvm, seconds: float) -> None:
    """Until the thread "burner" has used that much more CPU time."""
    burner = procfs.thread_named(jvm.pid, "burner")
    until = procfs.thread_cpu_seconds(jvm.pid, burner) + seconds
    wait_until(lambda: procfs.thread_cpu_seconds(jvm.pid, burner) > until, "it works")


def is_sampling(jvm: Jvm, sampler: "subprocess.Popen[bytes]") -> bool:
    """It has timers for the threads, or a thread of its own to trace them."""
    events = sum("perf_event" in name for name in procfs.open_files(sampler.pid))
    return events > len(procfs.thread_ids(jvm.pid)) or len(procfs.thread_ids(sampler.pid)) > 1


@contextlib.contextmanager
def endless(jvm: Jvm, *args: object) -> Iterator["subprocess.Popen[bytes]"]:
    """Samples a Burn, as a shell's foreground job, and gives way once that is under way."""
    with moments.start_job("sample", jvm.pid, "--duration", "1h", *args, stdout=subprocess.PIPE,
                           stderr=subprocess.PIPE) as process:
        wait_until(lambda: is_sampling(jvm, process), "its engine has started")
        await_work(jvm, 0.1)
        yield process


def start_shares(jdk: Jdk, *args: str) -> Jvm:
    """A Shares at work. Its recursion is interpreted, which makes each frame over 64 bytes."""
    jvm = Jvm(jdk, "Shares", *args, flags=[
        "-XX:TieredStopAtLevel=1", *(f"-XX:CompileCommand={command}" for command in [
            "quiet", "dontinline,testapps/Shares.*", "exclude,testapps/Shares.descend",
            "exclude,testapps/Shares.spinAt"])])
    jvm.ask("go")
    return jvm


def share_of_first(profile: Profile) -> float:
    first, second = (profile.samples_in(f"testapps.Shares.{name}") for name in ("first", "second"))
    return first / (first + second)
