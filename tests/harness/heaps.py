"""The Heaps app, and histograms of its heap: ours and the JVM's own."""
import re
import subprocess
from typing import Sequence

from pytest import mark, param

from harness import cores, debugger
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.paths import BUILD
from harness.waiting import TIMEOUT

# System.gc() then promotes everything, and where it can it leaves the dead in place. The high
# limit keeps ZGC from collecting of its own accord.
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-Xint", "-Xms32m",
         "-Xmx1g", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"]

# The flags for each collector, and for each layout of objects.
HEAP_KINDS = [
    param(["-XX:+UseSerialGC"], id="Serial"),
    param(["-XX:+UseParallelGC"], id="Parallel"),
    param(["-XX:+UseG1GC"], id="G1"),
    param(["-XX:+UseConcMarkSweepGC"], id="CMS", marks=mark.jdks(until=13)),
    param(["-XX:+UseEpsilonGC"], id="Epsilon", marks=mark.jdks(since=11)),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17)),
    param(["-XX:+UseZGC"], id="Z", marks=mark.jdks(since=11)),
    param(["-XX:+UseZGC", "-XX:+ZGenerational"], id="generational-Z",
          marks=mark.jdks(since=21, until=22)),
    param(["-XX:-UseCompressedOops"], id="wide-oops"),
    param(["-XX:HeapBaseMinAddress=64g"], id="heap-base"),
    param(["-XX:-UseCompressedClassPointers"], id="wide-classes", marks=mark.jdks(until=25)),
    param(["-XX:-CompactStrings"], id="utf-16-strings", marks=mark.jdks(since=9)),
    param(["-XX:+UseCompactObjectHeaders"], id="compact-headers", marks=mark.jdks(since=24)),
]

PRIMITIVES = dict(zip("ZBCSIJFD", "boolean byte char short int long float double".split()))

# The count and the bytes of each class. Those of one name are added up.
Histogram = dict[str, tuple[int, int]]


def start(jdk: Jdk, flags: Sequence[str]) -> Jvm:
    return cores.small_jvm(jdk, "Heaps", flags=[*FLAGS, *flags])


def jmap(target: debugger.Target, *options: object) -> str:
    """What follows the banner."""
    return debugger.run("jmap", *target.target, *options).stdout.split("\n", 4)[4]


def walk_totals(target: debugger.Target) -> dict[str, int]:
    """What tests/heap/walk_totals.c finds."""
    output = subprocess.run([BUILD / "walk-totals", *target.target], check=True, encoding="utf-8",
                            stdout=subprocess.PIPE, env=debugger.environment(),
                            timeout=TIMEOUT).stdout
    return {name: int(value) for name, value in re.findall(r"^total (\w+) (\d+)$", output, re.M)}


def _plain_name(name: str) -> str:
    """As jhsdb spells it, but for the end of a hidden class's name, in which JDKs differ."""
    element = name.lstrip("[")
    if dimensions := len(name) - len(element):
        name = PRIMITIVES.get(element, element[1:-1]) + "[]" * dimensions
    return re.sub(r"[/+]\w+", "", name)


def _rows(text: str, pattern: str) -> Histogram:
    rows: Histogram = {}
    for count, size, name in re.findall(pattern, text, re.M):
        before = rows.get(_plain_name(name), (0, 0))
        rows[_plain_name(name)] = (before[0] + int(count), before[1] + int(size))
    return rows


def histogram(text: str) -> Histogram:
    return _rows(text, r"^\d+:\t\t(\d+)\t(\d+)\t(.*)$")


def own_histogram(jvm: Jvm) -> Histogram:
    """It plugs the gaps in the TLABs, so take ours first."""
    return _rows(jvm.jcmd("GC.class_histogram", "-all"), r"^ *\d+: +(\d+) +(\d+) +(\S+)")
