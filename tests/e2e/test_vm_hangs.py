"""Hangs beneath Java code: native locks, the VM's locks, critical sections, exits and crashes."""
import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from pytest import mark, param

from harness import binaries, cores, debugger, findings, jdk_copies, procfs, stacks
from harness.effort import scaled
from harness.jvm import Jvm
from harness.paths import APPS
from harness.waiting import wait_until

KINDS = [f"kind-{i}" for i in range(5)]


@contextlib.contextmanager
def hung(jdk, *args, flags=(), **options):
    """Such a JVM cannot be asked to exit."""
    with Jvm(jdk, "VmHangs", *args, flags=["-Xmx64m", *flags], **options) as jvm:
        try:
            yield jvm
        finally:
            jvm.process.kill()
            jvm.process.wait()


def dump_with(jvm, kind, *threads, severity="problem"):
    def attempt():
        dump = debugger.dump(jvm)
        found = findings.about(dump, kind, *threads)
        return dump if any(each["severity"] == severity for each in found) else None
    return wait_until(attempt, f"there is a {severity} of the kind {kind}")


def core_dump(jvm):
    with cores.scratch() as directory:
        return debugger.dump(cores.kernel_core(jvm, directory / "core"))


def problem(dump, kind, *threads):
    found = findings.one(dump, kind, *threads)
    assert found["severity"] == "problem", findings.describe(dump)
    return findings.text(found)


def native_locks_are_taken(dump):
    return (all(findings.about(dump, "deadlock", name)
                for name in ("kind-0", "self-0", "rwlock-0", "loader-0", "against-native"))
            and findings.about(dump, "contention", "orphan")
            and findings.about(dump, "contention", "reader-0", "reader-1"))


def check_native_locks(dump):
    text = problem(dump, "deadlock", *KINDS)
    for waiter, owner in zip(KINDS, [*KINDS[1:], KINDS[0]]):
        assert re.search(f'"{waiter}" is waiting for the pthread mutex .* by "{owner}"', text)
    assert "held by that same thread" in problem(dump, "deadlock", "self-0")
    assert "pthread rwlock rwlocks" in problem(dump, "deadlock", "rwlock-0", "rwlock-1")
    assert "dynamic loader's lock" in problem(dump, "deadlock", "loader-0", "loader-1")
    assert " in lock_both" in problem(dump, "deadlock", "against-native")
    assert "has ended without unlocking it" in problem(dump, "contention", "orphan")
    assert findings.one(dump, "contention", "reader-0", "reader-1")["threads"][0] == "writer"
    assert not findings.about(dump, "deadlock", "timed-0")


def test_native_locks_lead_to_their_owners(jdk):
    with hung(jdk, "locks") as jvm:
        wait_until(lambda: native_locks_are_taken(debugger.dump(jvm)), "all wait")
        check_native_locks(debugger.dump(jvm))
        check_native_locks(core_dump(jvm))


def test_pthread_join_leads_to_the_thread_that_must_end(system_jdk):
    with hung(system_jdk, "locks") as jvm:
        assert "with pthread_join" in problem(dump_with(jvm, "deadlock", "joiner"),
                                              "deadlock", "joiner")


def test_an_owner_is_found_by_its_tid_inside_a_pid_namespace(system_jdk, namespace):
    launcher = [*namespace.enter, str(APPS / "allow-ptrace"), system_jdk.tool("java")]
    with mock.patch.dict(os.environ, MALLOC_ARENA_MAX="1"), \
            Jvm(system_jdk, "VmHangs", "locks", flags=cores.SMALL_FLAGS, launcher=launcher) as jvm:
        (jvm.pid,) = procfs.children(jvm.pid, jvm.pid)
        wait_until(lambda: native_locks_are_taken(debugger.dump(jvm)), "all wait")
        check_native_locks(debugger.dump(jvm))
        with cores.scratch() as directory:
            subprocess.run(["gdb", "--nx", "--batch", "--readnever", "-p", str(jvm.pid),
                            "-iex", "set auto-solib-add off", "-ex", "gcore core"], check=True,
                           cwd=directory, capture_output=True, env=debugger.environment())
            check_native_locks(debugger.dump(cores.Core(directory / "core")))


def test_native_locks_are_found_in_a_stripped_libc(system_jdk, tmp_path):
    (libc,) = set(re.findall(r"/\S+/libc\.so\.6", Path("/proc/self/maps").read_text()))
    copy = Path(shutil.copy(libc, tmp_path))
    binaries.strip(copy)
    binaries.change_build_id(copy)
    with hung(system_jdk, "locks",
              launcher=["env", f"LD_LIBRARY_PATH={tmp_path}", system_jdk.tool("java")]) as jvm:
        wait_until(lambda: native_locks_are_taken(debugger.dump(jvm)), "all wait")
        dump = debugger.dump(jvm)
        assert "__lll_lock_wait" not in str(dump)
        check_native_locks(dump)


def test_a_lock_of_the_vm_has_its_name_and_its_owner(jdk):
    table = subprocess.check_output(["nm", jdk_copies.libjvm(jdk)], text=True)
    function = re.search(r"^(\w+) . _ZN(5Mutex|7Monitor)28lock_without_safepoint_checkEv$",
                         table, re.M)
    variable = re.search(r"^(\w+) . JvmtiThreadState_lock$", table, re.M)
    if not function or not variable:
        pytest.skip("this libjvm is stripped")
    with hung(jdk, "vm-lock", str(int(function[1], 16)), str(int(variable[1], 16))) as jvm:
        owner = stacks.thread_named(dump_with(jvm, "deadlock"), "vm-1")
        assert (f"\nInternal VM Mutex JvmtiThreadState_lock is owned by vm-1, nid={owner['nid']}, "
                f"address={owner['tid']}\n") in debugger.run("jstack", "--mixed", jvm.pid).stdout
        (report,) = debugger.json_lines(debugger.commands(jvm, "pstack --format json"))
        assert [(each["name"], each["owner"]) for each in report["vm_mutexes"]] == [
            ("JvmtiThreadState_lock", "vm-1")]
        for dump in dump_with(jvm, "deadlock"), core_dump(jvm):
            assert re.search('"vm-0" is waiting .* lock JvmtiThreadState_lock .*owned by "vm-1"',
                             problem(dump, "deadlock", "vm-0", "vm-1"))


@mark.parametrize("flags", [
    param(["-XX:+UseSerialGC"], id="Serial"),
    param(["-XX:+UseParallelGC"], id="Parallel"),
    param(["-XX:+UseG1GC"], id="G1", marks=mark.jdks(until=21)),
    param(["-XX:+UseZGC"], id="Z", marks=mark.jdks(since=17)),
])
def test_a_critical_section_that_waits_for_the_allocator_is_a_deadlock(jdk, flags):
    with hung(jdk, "critical", flags=flags) as jvm:
        jvm.tell("block")
        for dump in dump_with(jvm, "gc_blocked"), core_dump(jvm):
            assert problem(dump, "gc_blocked", "allocator").startswith('"codec" is in a JNI')
            assert "a garbage collection" in problem(dump, "deadlock", "allocator", "codec")


def test_a_critical_section_that_may_end_is_a_suspect(jdk):
    with hung(jdk, "critical", flags=["-XX:+UseSerialGC"]) as jvm:
        jvm.tell("sleep")
        dump = dump_with(jvm, "gc_blocked", "codec", "allocator", severity="suspect")
        assert not findings.about(dump, "deadlock")


def test_without_symbols_there_are_suspects_that_say_so(system_jdk):
    with jdk_copies.temporary(system_jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        with hung(copy, "critical", flags=["-XX:+UseSerialGC"]) as jvm:
            jvm.tell("block")
            dump = dump_with(jvm, "gc_blocked", "codec", "allocator", severity="suspect")
            assert "lacks its symbols" in findings.text(findings.one(dump, "gc_blocked"))
        with hung(copy, "crash", flags=["-XX:OnError=read line"]) as jvm:
            jvm.ask("crash")
            dump = dump_with(jvm, "crash", "worker", severity="suspect")
            assert findings.one(dump, "crash")["summary"].startswith("SIGSEGV at address")


@mark.parametrize("flag", [param("-XX:+UseG1GC", marks=mark.jdks(since=22)),
                           param("-XX:+UseShenandoahGC", marks=mark.jdks(since=17))])
def test_a_collector_that_pins_is_not_held_up(jdk, flag):
    with hung(jdk, "critical", flags=[flag]) as jvm:
        jvm.tell("block")
        wait_until(lambda: any(each["name"] == "allocator" and "Thread.sleep" in str(each)
                               and "startUntil" not in str(each)
                               for each in debugger.dump(jvm)["threads"]), "all is allocated")
        dump = debugger.dump(jvm)
        assert not findings.about(dump, "gc_blocked") and not findings.alarms(dump)


@mark.parametrize("scene, cause", [("hook", "the monitor of the java.lang.Object"),
                                   ("hook-exits", "has itself called System.exit")])
def test_a_hook_that_waits_for_the_exiting_thread_is_named(jdk, scene, cause):
    with hung(jdk, scene) as jvm:
        for dump in dump_with(jvm, "exit_blocked"), core_dump(jvm):
            text = problem(dump, "exit_blocked", "closer", "quitter")
            assert 'the shutdown hook "closer"' in text and cause in text
            assert problem(dump, "deadlock", "closer", "quitter")


def test_a_hook_that_may_end_is_a_suspect(any_jdk):
    with hung(any_jdk, "hook-parks") as jvm:
        dump = dump_with(jvm, "exit_blocked", "closer", severity="suspect")
        assert not findings.about(dump, "deadlock")


def test_a_native_exit_handler_that_waits_is_followed(jdk):
    with hung(jdk, "exit-handler") as jvm:
        jvm.tell("exit")
        wait_until(lambda: re.search('"VM Thread" is waiting .* in lock_first.*held by "main"',
                                     debugger.run("stack", jvm.pid).stdout), "the handler waits")
        assert findings.one(debugger.dump(jvm), "exit_blocked", "VM Thread", "quitter")


def test_threads_that_ended_without_detaching_are_listed(jdk):
    with hung(jdk, "undetached") as jvm:
        live = dump_with(jvm, "exit_blocked")
        debugger.run("stack", jvm.pid, "--strict", status=3)
        debugger.commands(jvm, f"dumpheap {jvm.directory / 'heap'}")  # which misses no root
        for dump in live, core_dump(jvm):
            (alarm,) = findings.alarms(dump)
            assert alarm == dump["findings"][0]  # and not the signal that made the core
            assert (alarm["severity"], alarm["threads"]) == ("problem", ["watcher-1", "watcher-2"])
            assert findings.one(dump, "exit_blocked", "daemon-watcher")["severity"] == "note"
            for name in "watcher-1", "watcher-2", "daemon-watcher":
                thread = stacks.thread_named(dump, name)
                assert not thread["frames"] and "without DetachCurrentThread" in str(thread)


def test_a_crash_whose_handler_hangs_is_named(jdk):
    # The command reads the JVM's own input, and so ends with it.
    with hung(jdk, "crash", flags=["-XX:OnError=read line"]) as jvm:
        jvm.ask("crash")
        wait_until(lambda: "OnError=read line" in findings.describe(debugger.dump(jvm)), "it runs")
        for dump in debugger.dump(jvm), core_dump(jvm):
            assert re.match("SIGSEGV at address 0x0000000000000018: a null pointer was used in "
                            'Java_testapps_VmHangs_peek .* "worker"; its error handler is waiting',
                            problem(dump, "crash", "worker"))


def test_the_healthy_twin_has_only_a_note_that_main_has_returned(jdk):
    with Jvm(jdk, "VmHangs", "healthy", flags=["-XX:+UseSerialGC", "-Xmx32m"]) as jvm:
        dump_with(jvm, "exit_blocked", "server", severity="note")
        for dump in debugger.dumps(jvm, "--count", scaled(30), "--interval", "1ms"):
            assert not findings.alarms(dump), findings.describe(dump)
