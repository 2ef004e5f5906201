"""A core gives the same answers as the stopped JVM that it was taken from."""
import re
from typing import NamedTuple

import pytest

from harness import core_checks, cores, debugger, native_tools, stacks

COMMANDS = ["threads", "thread -a", "jstack -v", "where -a", "stack --thread sandwich -v",
            "findsym MaxJNILocalCapacity"]
COMPILE_RECURSIONS = ("-Xbatch", "-XX:Tier3InvocationThreshold=20",
                      "-XX:Tier0InvokeNotifyFreqLog=4")


class Answers(NamedTuple):
    dump: dict
    libunwind_dump: dict
    locations: list
    location_texts: list
    commands: str
    clhsdb: str


class Pair(NamedTuple):
    core: cores.Core
    questions: tuple
    live: Answers
    java: str


def questions_about(jvm):
    dump = debugger.dump(jvm)
    jstack = debugger.commands(jvm, "jstack -v")
    method = int(re.findall(r"Method\*=(0x\w+)", jstack)[0], 16)
    data = native_tools.address_of(jvm.pid, "libjvm.so", "gHotSpotVMStructs")
    text = native_tools.address_of(jvm.pid, "libjvm.so", "JNI_CreateJavaVM")
    sleeper = int(stacks.thread_named(dump, "sleeper")["tid"], 16)
    on_stack = int(re.findall(r'"sleeper".*\[(0x\w+)\]', jstack)[0], 16)
    pcs = {stacks.pc_of(frame) for thread in dump["threads"] for frame in thread["frames"]}
    addresses = [method, data, text, sleeper, on_stack, 0x1234, *sorted(pcs)]
    return addresses, [*COMMANDS, f"mem -v {method:#x}/30", f"examine {text:#x}/16",
                       f"examine {sleeper:#x}/4", f"whatis {method:#x}"]


def answers(target, addresses, commands):
    def without_headings(text):
        text = re.sub(r" cpu=\S+", "", text)  # a core has it only to the nearest tick, if at all
        text = re.sub(r"PROBLEM \(crash\): SIGABRT was sent .*\n(  .*\n)+\n", "", text)
        return re.sub(r"(JVM \d+ \(.*|Crashed with SIGABRT.*|.*, please wait\.\.\.)\n", "", text)

    script = "".join(f"{command}\n" for command in [*commands, "quit"])
    clhsdb = debugger.run("clhsdb", *target.target, stdin=script)
    return Answers(debugger.dump(target), debugger.dump(target, "--unwinder", "libunwind"),
                   debugger.locations(target, *addresses), debugger.findpc(target, *addresses),
                   without_headings(debugger.commands(target, *commands)),
                   without_headings(clhsdb.stdout))


@pytest.fixture(scope="module", params=cores.MAKERS)
def pair(request, jdk):
    with cores.scratch() as directory:
        with cores.small_jvm(jdk, "Parked", flags=COMPILE_RECURSIONS) as jvm:
            cores.freeze(jvm)
            questions = questions_about(jvm)
            live = answers(jvm, *questions)
            core = cores.MAKERS[request.param](jvm, directory / "core")
        yield Pair(core, questions, live, jdk.tool("java"))


@pytest.fixture(scope="module")
def from_core(pair):
    return answers(pair.core, *pair.questions)


def test_stacks(pair, from_core):
    kinds = {frame["kind"] for thread in pair.live.dump["threads"] for frame in thread["frames"]}
    assert kinds >= {"native", "interpreted", "compiled", "stub", "signal"}
    core_checks.assert_same_threads(from_core.dump, pair.live.dump)
    core_checks.assert_same_threads(from_core.libunwind_dump, pair.live.libunwind_dump)


def test_the_vms_own_threads_keep_their_names(pair, from_core):
    """A core has none of the kernel's names. The VM's are found from the top of each stack."""
    def names(dump):
        return {thread["nid"]: thread["name"] for thread in dump["threads"]
                if re.match("VM Thread|GC |G1 ", thread["name"])}

    assert "VM Thread" in names(pair.live.dump).values()
    assert names(from_core.dump) == names(pair.live.dump)


def test_heading(pair, from_core):
    assert from_core.dump["pid"] == pair.live.dump["pid"]
    assert from_core.dump["jvm"] == pair.live.dump["jvm"]
    assert "pause_us" not in from_core.dump


def test_findpc(pair, from_core):
    assert {each["kind"] for each in pair.live.locations} >= {
        "method", "native", "java_thread", "thread_stack", "unknown", "interpreter", "nmethod"}
    assert from_core.locations == pair.live.locations
    assert from_core.location_texts == pair.live.location_texts


def assert_same_text(from_core, text, live_text):
    if "crash" in from_core.dump:
        # The thread that took the signal has moved to the top of each list.
        text, live_text = (sorted(each.replace("hsdb> ", "hsdb>\n").split("\n"))
                           for each in (text, live_text))
    assert text == live_text


def test_attach_commands(pair, from_core):
    assert_same_text(from_core, from_core.commands, pair.live.commands)


def test_clhsdb(pair, from_core):
    assert_same_text(from_core, from_core.clhsdb, pair.live.clhsdb)


def test_exe_is_optional_and_nothing_warns(pair, from_core):
    for core in (pair.core, pair.core.using("--exe", pair.java)):
        assert core_checks.dump_and_warnings(core) == (from_core.dump, "")
