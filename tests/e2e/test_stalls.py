"""A VM that cannot reach a safepoint or cannot leave one, and the kernel's frames."""
import contextlib
import re
from pathlib import Path

import pytest

from harness import binaries, cores, debugger, jdk_copies, privileges, procfs, stacks
from harness.stacks import thread_named
from harness.waiting import wait_until

FLAGS = ["-XX:+UseSerialGC", "-XX:-TieredCompilation", "-Xbatch"]
FULL_COLLECTION = r"GenCollectFull|SerialGCCollect"


@contextlib.contextmanager
def doomed(jdk, *flags):
    with cores.small_jvm(jdk, "Stall", flags=[*FLAGS, *flags]) as jvm:
        try:
            yield jvm
        finally:
            jvm.process.kill()
            jvm.process.wait()


def dump_with(jvm, condition):
    return wait_until(lambda: condition(dump := debugger.dump(jvm)) and dump, "the VM stalls")


def is_counting(dump):
    return any(frame.get("name") == "testapps.Stall.count" and frame["kind"] != "interpreted"
               for frame in thread_named(dump, "counter")["frames"])


def is_waiting(dump, name):
    """Older releases leave a thread that has stopped for a safepoint in _thread_in_vm."""
    thread = thread_named(dump, name)
    return thread["vm_state"] == "_thread_blocked" or any(
        "pthread_cond_" in name for name in stacks.names(thread["frames"]))


def stall(jvm):
    jvm.ask("poll")
    jvm.ask("spin")
    dump_with(jvm, is_counting)
    jvm.tell("gc")
    # Until they have gone to sleep, these hold the safepoint up too.
    return dump_with(jvm, lambda dump: "safepoint_held_up_by" in dump and
                     is_waiting(dump, "main") and is_waiting(dump, "poller"))


def test_the_thread_that_holds_up_a_safepoint(jdk):
    with doomed(jdk) as jvm, cores.scratch() as directory:
        dump = stall(jvm)
        culprits = [{"name": "counter", "nid": thread_named(dump, "counter")["nid"]}]
        assert dump["safepoint_held_up_by"] == culprits
        summary = debugger.run("stack", jvm.pid, "--thread", "main").stdout.split("\n\n")[-1]
        assert re.fullmatch(r'A safepoint (for \w+ )?is held up by:\n  "counter" #\d+ in '
                            r"testapps.Stall.count \(Stall.java[:\d]*\)\n", summary), summary
        core = cores.kernel_core(jvm, directory / "core")
        assert debugger.dump(core)["safepoint_held_up_by"] == culprits


@pytest.mark.jdks(until=11)
def test_threads_that_queue_to_stop_are_not_blamed_without_symbols(jdk):
    with jdk_copies.temporary(jdk) as copy:
        binaries.strip(jdk_copies.libjvm(copy))
        with doomed(copy) as jvm:
            dump = stall(jvm)
    assert thread_named(dump, "poller")["vm_state"] == "_thread_in_vm"
    assert [each["name"] for each in dump["safepoint_held_up_by"]] == ["counter"]


@pytest.mark.jdks(since=21)
def test_a_handshake_is_no_safepoint(jdk):
    with doomed(jdk) as jvm:
        jvm.ask("spin")
        dump_with(jvm, is_counting)
        jvm.tell("trace-counter")
        dump = dump_with(jvm, lambda dump: any(key.endswith("held_up_by") for key in dump))
    asks_by_handshake = any("Handshake::execute" in name
                            for name in stacks.names(thread_named(dump, "main")["frames"]))
    key = "handshake_held_up_by" if asks_by_handshake else "safepoint_held_up_by"
    assert [each["name"] for each in dump[key] if each["name"] != "main"] == ["counter"]


def test_the_operation_that_the_vm_is_in(jdk):
    def is_blocked(dump):
        return "block_forever" in stacks.names(thread_named(dump, "VM Thread")["frames"])

    with doomed(jdk) as jvm, cores.scratch() as directory:
        jvm.tell("hang-in-collection")
        dump = dump_with(jvm, is_blocked)
        assert re.fullmatch(FULL_COLLECTION, dump["vm_operation"])
        assert "safepoint_held_up_by" not in dump
        text = debugger.run("stack", jvm.pid).stdout
        assert f", in the VM operation {dump['vm_operation']}\n" in text
        core = cores.kernel_core(jvm, directory / "core")
        assert debugger.dump(core)["vm_operation"] == dump["vm_operation"]


@privileges.needs_root
@pytest.mark.parametrize("name", ["parker", "in-native", "sleeper"])
def test_kernel_frames_are_those_of_proc(any_parked, name):
    def kernel_and_rest(thread):
        count = sum(frame["kind"] == "kernel" for frame in thread["frames"])
        return stacks.names(thread["frames"][:count]), thread["frames"][count:]

    thread = thread_named(debugger.dump(any_parked), name)
    wait_until(lambda: procfs.task(any_parked.pid, thread["nid"]).state == "S", "it sleeps again")
    text = Path(f"/proc/{any_parked.pid}/task/{thread['nid']}/stack").read_text()
    expected = re.findall(r"\] (\S+)\+", text)
    assert expected
    assert kernel_and_rest(thread_named(debugger.dump(any_parked, "--kernel"), name)) == \
        (expected, thread["frames"])


def test_kernel_frames_that_are_not_permitted_are_explained(any_parked):
    result = debugger.run("stack", any_parked.pid, "--kernel", prefix=privileges.WITHOUT_SYS_ADMIN)
    assert "CAP_SYS_ADMIN" in result.stderr
    assert "  kernel " not in result.stdout and "testapps.Parked" in result.stdout


@pytest.mark.parametrize("option", ["--kernel", "--group"])
def test_the_jcmd_format_refuses_what_it_cannot_show(option):
    assert option in debugger.run("stack", 1, "--format", "jcmd", option, status=2).stderr
