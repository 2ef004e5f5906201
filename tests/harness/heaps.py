"""The Heaps app, and censuses of its heap: ours and the JVM's own."""
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from typing import Sequence

from harness import cores, debugger
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.paths import BUILD
from harness.waiting import TIMEOUT

# System.gc() then promotes everything, and where it can it leaves the dead in place. The high
# limit keeps ZGC from collecting of its own accord.
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-Xint", "-Xms32m",
         "-Xmx1g", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"]


@dataclass
class Census:
    counts: Counter[str]
    sizes: Counter[str]
    totals: dict[str, int]


def start(jdk: Jdk, flags: Sequence[str]) -> Jvm:
    return cores.small_jvm(jdk, "Heaps", flags=[*FLAGS, *flags])


def _parse(text: str, row: str) -> Census:
    totals = {name: int(value) for name, value in re.findall(r"^total (\w+) (\d+)$", text, re.M)}
    census = Census(Counter(), Counter(), totals)
    for count, size, name in re.findall(row, text, re.M):
        name = name.split("/")[0]  # JDKs differ in how they end a hidden class's name
        census.counts[name] += int(count)
        census.sizes[name] += int(size)
    return census


def our_census(target: debugger.Target) -> Census:
    output = subprocess.run([BUILD / "census", *target.target], check=True, encoding="utf-8",
                            stdout=subprocess.PIPE, env=debugger.environment(),
                            timeout=TIMEOUT).stdout
    return _parse(output, r"^class (\d+) (\d+) (\S+)")


def own_census(jvm: Jvm) -> Census:
    """It plugs the gaps in the TLABs, so take ours first."""
    return _parse(jvm.jcmd("GC.class_histogram", "-all"), r"^ *\d+: +(\d+) +(\d+) +(\S+)")
