"""Cycles of platform threads, in every format and under every collector."""
import re

import pytest
from pytest import mark, param

from harness import binaries, cores, debugger, jdk_copies, stacks
from harness.effort import scaled
from harness.jvm import Jvm
from harness.waiting import wait_until

CLASSES = ["class-0", "class-1"]
CYCLES = [["attached", "attacher"], CLASSES, ["lock-0", "lock-1"],
          ["mixed-0", "mixed-1", "mixed-2"], ["monitor-0", "monitor-1"]]

COLLECTORS = [
    param(["-XX:+UseSerialGC"], id="Serial"),
    param(["-XX:+UseParallelGC"], id="Parallel"),
    param(["-XX:+UseG1GC"], id="G1"),
    param(["-XX:+UseConcMarkSweepGC"], id="CMS", marks=mark.jdks(until=13)),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17)),
    param(["-XX:+UseZGC", "-Xmx128m"], id="Z", marks=mark.jdks(since=11)),
    param(["-XX:+UseZGC", "-XX:+ZGenerational"], id="generational-Z",
          marks=mark.jdks(since=21, until=22)),
]


def wait_for_the_last(jvm):
    wait_until(lambda: len(debugger.dump(jvm).get("deadlocks", [])) == len(CYCLES),
               "the threads of the classes and the native thread wait")


@pytest.fixture(scope="module")
def jvm(jdk):
    with Jvm(jdk, "Deadlocks") as jvm:
        wait_for_the_last(jvm)
        yield jvm


def steps(text):
    """Each waiter's lines in a report of the JDK's, but for those that only one of us reports."""
    found = re.findall(r'^"(.*)":\n( +waiting .*\n +which is held by .*)', text, re.MULTILINE)
    return {name: lines for name, lines in found
            if not name.startswith(("attach", "class", "timed", "bystander"))}


def test_json_has_each_cycle_in_its_order(jvm):
    dump = debugger.dump(jvm)
    assert stacks.cycles(dump) == CYCLES
    for deadlock in dump["deadlocks"]:
        members = [stacks.thread_named(dump, name) for name in deadlock["threads"]]
        assert [stacks.locks(each)[0]["owner_java_id"] for each in members] == \
            [*deadlock["java_ids"][1:], deadlock["java_ids"][0]]


def test_text_ends_with_them_whichever_threads_are_shown(jvm):
    summary = debugger.run("stack", jvm.pid, "--thread", "main").stdout.split("\n\n")[-1]
    assert re.findall(r"Deadlock: a cycle of (\d) threads", summary) == ["2", "2", "3", "2", "2"]
    assert re.search(r'  "lock-0" #\d+ in testapps.Deadlocks.\S+ \(Deadlocks.java:\d+\)\n'
                     r'    parking to wait for <0x\w+> \(a \S+\), held by "lock-1" #\d+\n', summary)


def test_the_jcmd_format_has_the_lines_of_jcmd(jvm):
    real, ours = jvm.jcmd("Thread.print"), debugger.run("stack", jvm.pid, "--format=jcmd").stdout
    assert steps(ours) == steps(real) and len(steps(ours)) == 7
    stack = re.compile(r'^"mixed-1":\n(?:\t.*\n)+', re.MULTILINE)
    assert stack.findall(ours) == stack.findall(real) != []
    assert ours.endswith("\nFound 5 deadlocks.\n\n")


def test_jstack_and_pstack_have_the_lines_of_jhsdb(system_jdk, launch):
    def lock_lines(text):
        # jhsdb has no line for "attached", and says that "attacher" holds what it waits for.
        text = re.sub(r'"attache[dr]" #.*\n(?:[ \t0].*\n)*', "", text)
        return sorted(re.findall(r"\t- (?:locked|waiting to lock|parking).*", text))

    jvm = launch(system_jdk, "Deadlocks")
    wait_for_the_last(jvm)
    real = binaries.tool(system_jdk.tool("jhsdb"), "jstack", "--pid", jvm.pid)
    for command in ("jstack", "pstack"):
        ours = debugger.commands(jvm, command)
        assert ours.startswith("Deadlock Detection:\n\nFound one Java-level deadlock:\n")
        assert "\nFound a total of 5 deadlocks.\n" in ours
        assert steps(ours) == steps(real) and len(steps(ours)) == 7
        assert lock_lines(ours) == lock_lines(real)


def test_jstack_says_when_there_is_none(parked):
    assert debugger.commands(parked, "jstack").startswith(
        "Deadlock Detection:\n\nNo deadlocks found.\n\n")


@pytest.mark.parametrize("flags", COLLECTORS)
def test_constant_collections_hide_none(jdk, launch, flags):
    jvm = launch(jdk, "Deadlocks", flags=["-XX:+UnlockExperimentalVMOptions", "-Xmx32m", *flags])
    wait_for_the_last(jvm)
    jvm.ask("collect-constantly")
    for dump in debugger.fully_searched_dumps(jvm, scaled(20)):
        assert stacks.cycles(dump) == CYCLES


@pytest.mark.jdks(until=25)
def test_a_stripped_libjvm_hides_none(jdk):
    with jdk_copies.temporary(jdk) as copy:
        binaries.tool("strip", jdk_copies.libjvm(copy))
        with Jvm(copy, "Deadlocks") as jvm:
            wait_for_the_last(jvm)
            assert stacks.cycles(debugger.dump(jvm)) == CYCLES


def test_a_core_has_them(jdk):
    with cores.small_jvm(jdk, "Deadlocks") as jvm, cores.scratch() as directory:
        wait_for_the_last(jvm)
        assert stacks.cycles(debugger.dump(cores.kernel_core(jvm, directory / "core"))) == CYCLES
