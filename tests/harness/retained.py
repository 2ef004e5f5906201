"""The Retained app."""
import contextlib
import re
from typing import Iterator, Sequence

from harness import cores, debugger
from harness.heaps import jmap
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.waiting import wait_until

PREFIX = "testapps.Retained$"
EVERYWHERE = "0 ffffffffffffffff"

# No collection but those that the app asks for, even under ZGC, and
# no compiled method but one.
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-Xms128m",
         "-Xmx1g", "-Xcomp", "-XX:CompileCommand=quiet",
         "-XX:CompileCommand=compileonly,testapps.Retained::holdCompiled",
         "-XX:SoftRefLRUPolicyMSPerMB=1000000"]

# By construction.
COUNTS = {"InInterpreted": 1, "InCompiled": 1, "AsOperand": 1, "InGlobal": 1, "InLocal": 41,
          "InSoft": 1, "AtEnd": 1, "Twice": 1, "Link": 2000, "Finalizable": 4, "Values": 1,
          "Leak": 1}


@contextlib.contextmanager
def start(jdk: Jdk, flags: Sequence[str] = ()) -> Iterator[Jvm]:
    with cores.small_jvm(jdk, "Retained", flags=[*FLAGS, *flags]) as jvm:
        wait_until(lambda: f"\n3\t{PREFIX}Finalizable\n" in jmap(jvm, "--finalizerinfo"),
                   "three objects wait for the finalizer thread")
        yield jvm


def objects(target: debugger.Target) -> dict[str, list[int]]:
    """The addresses of the app's own objects, by the last part of their classes' names."""
    found: dict[str, list[int]] = {}
    text = debugger.commands(target, f"scanoops {EVERYWHERE}")
    for address, name in re.findall(r"^(0x\w+) testapps/Retained\$(\w+)$", text, re.M):
        found.setdefault(name, []).append(int(address, 16))
    return found
