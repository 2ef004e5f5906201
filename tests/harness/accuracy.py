"""Stopping a busy JVM many times, and judging the stacks."""
import collections
import subprocess
from dataclasses import dataclass, field
from typing import Iterable, NamedTuple

from harness import bytecode, debugger
from harness.apps import NO_SIGNING
from harness.bytecode import Call
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.paths import BUILD, ROOT
from harness.waiting import wait_until


class Workload(NamedTuple):
    apps: tuple[str, ...]  # each a class testapps.WorkAPP
    flags: tuple[str, ...] = ()
    since: int = 8
    until: int = 999

    def runs_on(self, jdk: Jdk) -> bool:
        return self.since <= jdk.major <= self.until


_COMMON_FLAGS = ["-Xss512k", *(f"-XX:CompileCommand={command}" for command in [
    "quiet", "exclude,testapps/Work*.interpreted*", "dontinline,testapps/Work*.outOfLine*"])]
EAGER_COMPILATION = (
    "-XX:Tier3InvocationThreshold=50", "-XX:Tier4InvocationThreshold=600",
    "-XX:Tier4MinInvocationThreshold=200", "-XX:Tier4CompileThreshold=1500",
    "-XX:Tier3BackEdgeThreshold=1000", "-XX:Tier4BackEdgeThreshold=4000")
GRAAL = ("-XX:+UnlockExperimentalVMOptions", "-XX:+UseJVMCICompiler", "-Xbatch")

WORKLOADS = {
    "javac": Workload(("Javac",), (f"-Dsources={ROOT / 'testapps/java/testapps'}",)),
    "streams": Workload(("Streams",)),
    "exceptions": Workload(("Exceptions",), ("-XX:-OmitStackTraceInFastThrow",)),
    "exceptions-C1": Workload(("Exceptions",), ("-XX:TieredStopAtLevel=1",)),
    "calls": Workload(("Calls",)),
    "intrinsics": Workload(("Intrinsics",)),
    "jni": Workload(("Jni",)),
    "foreign": Workload(("Foreign",), ("--enable-native-access=ALL-UNNAMED",), since=21),
    "virtual": Workload(("Virtual",), ("-Xmx32m", *NO_SIGNING), since=21),
    "levels": Workload(("Levels",), ("-Xmx32m", *NO_SIGNING), since=21),
    "deoptimization": Workload(("Deoptimization",), ("-XX:ReservedCodeCacheSize=6m", "-Xbatch",
                                                     *EAGER_COMPILATION)),
    # Of the builds at hand, only JDK 11 has this compiler.
    "Graal": Workload(("Streams", "Exceptions", "Calls", "Intrinsics"), GRAAL, since=11, until=11),
    **{name: Workload(("Allocation",), ("-Xmx32m", f"-XX:+Use{name}GC"), since)
       for name, since in [("G1", 8), ("Parallel", 8), ("Z", 17), ("Shenandoah", 17)]},
}


@dataclass
class Result:
    stops: int = 0
    repeated: int = 0  # dumps that took more than one stop
    broken_stops: set[int] = field(default_factory=set)
    tops: "collections.Counter[str]" = field(default_factory=collections.Counter)
    failures: dict[str, list[str]] = field(default_factory=dict)  # examples, by the top pc's kind
    compared: int = 0  # stops that were also decoded while held
    differences: list[str] = field(default_factory=list)
    calls_checked: int = 0
    impossible_calls: list[str] = field(default_factory=list)
    depths_checked: "collections.Counter[str]" = field(default_factory=collections.Counter)
    wrong_depths: list[str] = field(default_factory=list)

    @property
    def share_whole(self) -> float:
        """A stop is whole if every thread's stack is."""
        return 1 - len(self.broken_stops) / self.stops


def _example(*fields: str) -> str:
    return "\n  ".join(fields).replace("|", "\n    ")


def _read(lines: list[str]) -> tuple[Result, dict[Call, str]]:
    """Also gives each call that was met, with an example."""
    result, calls = Result(), {}
    for record, *fields in (line.split("\t") for line in lines):
        if record == "stop":
            result.stops += 1
            result.repeated += int(fields[0]) > 1
        elif record == "top":
            result.tops[fields[0]] += 1
        elif record == "broken":
            result.broken_stops.add(result.stops)
            result.failures.setdefault(fields[1], []).append(_example(*fields[2:]))
        elif record == "levels":
            position, expected, found, _ = fields
            result.depths_checked[position] += 1
            # A running method notes its depth just after it begins, and just before it ends.
            if int(found) - int(expected) not in ((0, 1) if position == "running" else (0,)):
                result.wrong_depths.append(_example(*fields))
        elif record == "compared":
            result.compared += 1
        elif record == "differs":
            result.differences.append(_example(*fields))
        else:
            holder, method, signature, bci, callee_holder, callee, callee_signature, frames = fields
            calls[Call(holder, method, signature, int(bci), callee_holder, callee,
                       callee_signature)] = frames
    return result, calls


def _checkable(calls: Iterable[Call], callers: tuple[str, ...]) -> list[Call]:
    return bytecode.checkable(call for call in calls if call.holder.startswith(callers))


def _judge(jdk: Jdk, lines: list[str], callers: tuple[str, ...]) -> Result:
    result, calls = _read(lines)
    checked = _checkable(calls, callers)
    result.calls_checked = len(checked)
    result.impossible_calls = [_example(str(call), calls[call])
                               for call in bytecode.impossible(jdk, checked)]
    return result


def take_stops(jvm: Jvm, stops: int, mode: str) -> list[str]:
    output = subprocess.run([BUILD / "stops", str(jvm.pid), str(stops), mode], check=True,
                            stdout=subprocess.PIPE, encoding="utf-8",
                            env=debugger.environment()).stdout
    jvm.assert_unharmed()
    return output.splitlines()


def measure_running(jvm: Jvm, stops: int, mode: str = "default",
                    callers: tuple[str, ...] = ()) -> Result:
    return _judge(jvm.jdk, take_stops(jvm, stops, mode), callers)


def launch(jdk: Jdk, workload: Workload) -> Jvm:
    return Jvm(jdk, "Workloads", *workload.apps, flags=[*_COMMON_FLAGS, *workload.flags])


def measure(jdk: Jdk, workload: Workload, stops: int, mode: str,
            callers: tuple[str, ...] = ("",), least_calls: int = 0) -> Result:
    """The stops begin at once, so they also see the warm-up.

    `mode` is as for tests/accuracy/stops.c. Calls are checked if their class has one of the
    prefixes in `callers`. The stops are repeated until `least_calls` such calls have been met.
    """
    with launch(jdk, workload) as jvm:
        lines: list[str] = []

        def has_met_enough() -> bool:
            lines.extend(take_stops(jvm, stops, mode))
            return len(_checkable(_read(lines)[1], callers)) >= least_calls

        wait_until(has_met_enough, f"the stops meet {least_calls} calls", poll_seconds=0)
    return _judge(jdk, lines, callers)
