"""Dumps of healthy JVMs, and a count of the findings that they raise."""
import collections
import contextlib
import math
from dataclasses import dataclass, field
from typing import Iterator, NamedTuple

from harness import accuracy, debugger, findings, servers
from harness.findings import Json
from harness.jdks import Jdk
from harness.jvm import Jvm

HELD_SHARE = 0.1
BATCH = 50  # dumps by one command
INTERVAL = "10ms"


class Target(NamedTuple):
    name: str
    jvm: Jvm
    is_idle: bool = False


@dataclass
class Tally:
    is_idle: bool
    dumps: int = 0
    held: int = 0  # among those
    incomplete: int = 0  # searches for deadlocks
    dumps_with: "collections.Counter[str]" = field(default_factory=collections.Counter)
    examples: dict[tuple[str, str], Json] = field(default_factory=dict)  # by severity and kind

    def add(self, dump: Json) -> None:
        self.dumps += 1
        self.incomplete += "deadlock_search_incomplete" in dump
        self.dumps_with.update({each["severity"] for each in findings.of(dump)})
        for each in dump["findings"]:
            self.examples.setdefault((each["severity"], each["kind"]), each)

    @property
    def false_alarms(self) -> list[Json]:
        forbidden = ("problem", "suspect") if self.is_idle else ("problem",)
        return [each for each in self.examples.values() if each["severity"] in forbidden]


def _held_dump(jvm: Jvm) -> Json:
    (dump,) = debugger.json_lines(debugger.commands(jvm, "pause", "stack --format json"))
    return dump


def measure(target: Target, count: int) -> Tally:
    """Some of the dumps are held, so they show one instant with no second look, as a core does."""
    tally = Tally(target.is_idle)
    for first in range(0, count, BATCH):
        size = min(BATCH, count - first)
        held = math.ceil(size * HELD_SHARE)
        if size > held:
            for dump in debugger.dumps(target.jvm, "--count", size - held, "--interval", INTERVAL):
                tally.add(dump)
        for _ in range(held):
            tally.add(_held_dump(target.jvm))
        tally.held += held
    target.jvm.assert_unharmed()
    return tally


def workload_targets(jdk: Jdk, name: str) -> Iterator[Target]:
    with accuracy.launch(jdk, accuracy.WORKLOADS[name]) as jvm:
        yield Target(name, jvm)


def tomcat_targets(jdk: Jdk) -> Iterator[Target]:
    """The load comes first, so that the pools have grown by the time they are idle."""
    with contextlib.ExitStack() as stack:
        shop = servers.Shop(jdk, stack)
        jvms = {"Tomcat": shop.tomcat, "H2": shop.database}
        with shop.loaded():
            yield from (Target(f"{name}, loaded", jvm) for name, jvm in jvms.items())
        yield from (Target(f"{name}, idle", jvm, True) for name, jvm in jvms.items())


def zookeeper_targets(jdk: Jdk) -> Iterator[Target]:
    with contextlib.ExitStack() as stack:
        ensemble = servers.Ensemble(jdk, stack)
        jvms = {"ZooKeeper leader": ensemble.leader, "ZooKeeper follower": ensemble.follower,
                "ZooKeeper clients": ensemble.clients}
        yield from (Target(f"{name}, idle", jvm, True) for name, jvm in jvms.items())
        with ensemble.loaded():
            yield from (Target(f"{name}, loaded", jvm) for name, jvm in jvms.items())
