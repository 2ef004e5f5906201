"""The class files, through javap, as the oracle for which method can call which."""
import re
import subprocess
from typing import Iterable, NamedTuple

from harness.jdks import Jdk
from harness.paths import APPS
from harness.waiting import TIMEOUT


class Call(NamedTuple):
    holder: str  # "java/lang/Thread"
    method: str
    signature: str
    bci: int
    callee_holder: str
    callee: str
    callee_signature: str


# The VM makes these classes as it runs, so they have no class file.
_GENERATED = re.compile(r"\$\$Lambda|LambdaForm\$[A-Z]+\w*\+?|\$Proxy|Generated\w+Accessor|Species_"
                        r"|\+0x|\$\$StringConcat")
# What a call of one of these leads to is decided by a method handle.
_LINKED = re.compile(r"java/lang/invoke/(MethodHandle|VarHandle)\.|^#")
_METHOD = re.compile(
    r"^  (?:[^(\n]* )?([^ (\n]+)(?:\(.*)?;\n    descriptor: (\(.*)\n((?:    .*\n)*)", re.M)


def _method_bodies(jdk: Jdk, holders: set[str]) -> dict[tuple[str, str, str], str]:
    path = f"{APPS / 'classes'}:{jdk.home / 'lib/tools.jar'}"
    text = subprocess.run([jdk.tool("javap"), "-J-XX:TieredStopAtLevel=1", "-c", "-p", "-s", "-cp",
                           path, *sorted(holders)], check=True, stdout=subprocess.PIPE,
                          encoding="utf-8", errors="replace", timeout=10 * TIMEOUT).stdout
    bodies = {}
    for header, members in re.findall(r"^(\S.* \{)\n((?: .*\n|\n)*)", text, re.M):
        dotted = re.findall(r"(?:class|interface) ([\w.$]+)", header)[0]
        for name, signature, body in _METHOD.findall(members):
            name = {dotted: "<init>", "{}": "<clinit>"}.get(name, name)
            bodies[dotted.replace(".", "/"), name, signature] = body
    return bodies


def _is_made_by(call: Call, body: str) -> bool:
    site = re.search(rf"^ +{call.bci}: invoke\w+ .*// \w+ (.*)", body, re.M)
    if not site:
        return False
    name, _, signature = site[1].replace('"', "").rpartition(".")[2].partition(":")
    return (name, signature) == (call.callee, call.callee_signature) or \
        bool(_LINKED.search(site[1]))


def checkable(calls: Iterable[Call]) -> list[Call]:
    """A method without bytecode has a bci of -1. Only the VM's own code calls Java from there."""
    return [call for call in calls if not _GENERATED.search(call.holder)
            and (call.bci, call.holder) != (-1, "java/lang/invoke/MethodHandle")
            and (call.method, call.callee) != ("enterSpecial", "enter")]


def impossible(jdk: Jdk, calls: list[Call]) -> list[Call]:
    """Those for which the caller has no call of that name and signature at that bci."""
    bodies = _method_bodies(jdk, {call.holder for call in calls}) if calls else {}
    return [call for call in calls
            if not _is_made_by(call, bodies.get((call.holder, call.method, call.signature), ""))]
