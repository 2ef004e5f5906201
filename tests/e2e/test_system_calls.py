"""No command cuts a system call short. The target itself checks the result of each."""
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from pytest import mark

from harness import debugger, moments, procfs, profiles, stacks
from harness.conversation import conversation
from harness.debugger import WITHOUT_PERF_EVENTS
from harness.effort import scaled
from harness.jvm import Jvm
from harness.paths import BUILD
from harness.waiting import TIMEOUT, wait_until

WARNING = r"thread (\d+) entered (.*) just as it was stopped"


@pytest.fixture(scope="module")
def calls_by_jdk():
    jvms = {}
    yield jvms
    for jvm in jvms.values():
        jvm.close()


def shared_calls(jvms, jdk):
    """One JVM serves all tests of a JDK, whichever fixture names that."""
    home = jdk.tool("java")
    if home not in jvms:
        jvms[home] = Jvm(jdk, "Calls")
    yield jvms[home]
    jvms[home].ask("finish")


@pytest.fixture
def calls(calls_by_jdk, jdk):
    yield from shared_calls(calls_by_jdk, jdk)


@pytest.fixture
def system_calls(calls_by_jdk, system_jdk):
    yield from shared_calls(calls_by_jdk, system_jdk)


def block(jvm):
    """The id of the thread that makes each call."""
    return {name: int(tid) for name, tid in re.findall(r"(\S+)=(\d+)", jvm.ask("block"))}


def harmed(jvm):
    return jvm.ask("finish").split()


def mode(name, *args, **options):
    return lambda jvm: debugger.run(name, jvm.pid, *args, cwd=jvm.directory, **options)


def jhsdb_mode(name, *args, **options):
    return lambda jvm: debugger.run(name, "--pid", jvm.pid, *args, **options)


def sample(*args, **options):
    return lambda jvm: profiles.sample(jvm, "--rate", 1000, *args, at_least=scaled(50), **options)


def pause_at_prompt(jvm):
    with conversation(jvm) as ask:
        ask("pause")
        assert procfs.is_traced(jvm.pid)
        assert "jni-epoll" in ask("stack")
        ask("resume")


def dump_heap(jvm):
    debugger.run("jmap", "--pid", jvm.pid, "--binaryheap", cwd=jvm.directory)
    (jvm.directory / "heap.bin").unlink()


def use_library(jvm):
    subprocess.run([BUILD / "library-client", str(jvm.pid), "0x8"], stdout=subprocess.DEVNULL,
                   env=debugger.environment(), timeout=TIMEOUT, check=True)


ON_EACH_JDK = {
    "stack": mode("stack", "--count", scaled(20), "--interval", "1ms"),
    "histo": jhsdb_mode("jmap", "--histo"),
    "sample-ptrace": sample("--engine", "ptrace"),
}
ON_ONE_JDK = {
    "stack-no-perf": mode("stack", "--count", scaled(20), "--interval", "1ms",
                          prefix=WITHOUT_PERF_EVENTS),
    "stack-few-files": mode("stack", prefix=debugger.STOPPING_EVERY_THREAD),
    "locals": mode("stack", "--locals"),
    "libunwind": mode("stack", "--unwinder", "libunwind"),
    "findpc": mode("findpc", "0x8"),
    "script": mode("attach", "-c", "threads", "-c", "stack", "-c", "universe"),
    "pause": pause_at_prompt,
    "clhsdb": jhsdb_mode("clhsdb", stdin="threads\njstack\nquit\n"),
    "jstack": jhsdb_mode("jstack", "--mixed", "--locks"),
    "binaryheap": dump_heap,
    "library": use_library,
    "sample-perf": sample("--engine", "perf"),
    "sample-no-perf": sample(prefix=WITHOUT_PERF_EVENTS),
    "wall-perf": sample("--mode", "wall", "--engine", "perf"),
    "wall-ptrace": sample("--mode", "wall", "--engine", "ptrace"),
    "wall-no-perf": sample("--mode", "wall", prefix=WITHOUT_PERF_EVENTS),
}


def assert_harmless(jvm, command):
    block(jvm)
    jvm.ask("work")
    command(jvm)
    assert harmed(jvm) == []


@mark.parametrize("name", ON_EACH_JDK)
def test_no_call_is_cut_short(calls, name):
    assert_harmless(calls, ON_EACH_JDK[name])


@mark.parametrize("name", ON_ONE_JDK)
def test_nor_by_any_other_command(system_calls, name):
    assert_harmless(system_calls, ON_ONE_JDK[name])


def test_interrupted_calls_keep_their_deadlines(system_calls):
    """If each stop began their timeouts anew, they would never end."""
    def timeouts():
        return [int(count) for count in system_calls.ask("timeouts").split()]

    with moments.endless_dumps(system_calls) as dumps:
        wait_until(lambda: procfs.is_traced(system_calls.pid), "it is traced", poll_seconds=0)
        before = timeouts()
        wait_until(lambda: all(now >= then + 2 for now, then in zip(timeouts(), before)),
                   "poll and nanosleep time out")
        assert dumps.poll() is None
    assert harmed(system_calls) == []


def test_a_thread_left_in_its_call_has_the_stack_that_a_stop_shows(calls):
    def threads():
        by_id = {thread["nid"]: thread for thread in debugger.dump(calls)["threads"]}
        return {name: by_id[tid] for name, tid in callers.items()}

    def frames(thread):
        # A stop may move the first pc back, to repeat the call.
        return stacks.names(thread["frames"]), [frame.get("pc") for frame in thread["frames"][1:]]

    callers = block(calls)
    undisturbed = threads()
    with calls.stopped():
        frozen = threads()
    for name in callers:
        stacks.assert_complete(undisturbed[name])
        assert frames(undisturbed[name]) == frames(frozen[name]), name
    # Which also shows that the app notices.
    assert set(harmed(calls)) == set(callers) - {"jni-read", "pthread-read"}


def spinner(jvm, prefix):
    name = jvm.ask("spin")
    output = debugger.run("stack", jvm.pid, "--format", "json", prefix=prefix).stdout
    return stacks.thread_named(debugger.json_lines(output)[0], name)


def assert_has_java_frames_of_spinner(thread):
    names = stacks.names(stacks.java_frames(thread))
    assert names[:2] == ["testapps.CallsInC.spin", "testapps.Calls.spinInC"], names
    assert names[-1] == "java.lang.Thread.run"


def test_perf_events_give_the_native_frames_of_running_code(calls):
    thread = spinner(calls, prefix=[])
    stacks.assert_complete(thread)
    assert stacks.names(thread["frames"][:2]) == ["spin_in_c", "Java_testapps_CallsInC_spin"]
    assert_has_java_frames_of_spinner(thread)


def test_without_them_a_gap_says_why_those_are_missing(calls):
    thread = spinner(calls, prefix=WITHOUT_PERF_EVENTS)
    assert "a stop could cut a system call short" in str(thread["frames"][0])
    assert not thread["complete"]
    assert_has_java_frames_of_spinner(thread)


def test_a_thread_that_comes_back_during_a_pause_is_stopped(jdk, launch):
    def is_reading():
        return "Dispatcher" in debugger.commands(jvm, "stack --thread returner")

    jvm = launch(jdk, "Returning", "0")
    with socket.create_connection(("localhost", int(jvm.ask("port"))), TIMEOUT) as client, \
            conversation(jvm) as ask:
        tid = stacks.thread_named(debugger.dump(jvm), "returner")["nid"]
        wait_until(lambda: is_reading() and procfs.task(jvm.pid, tid).state == "S", "it reads")
        ask("pause")
        assert procfs.task(jvm.pid, tid) == procfs.Task(tid, "S", tracer=0)
        client.sendall(b"s")
        wait_until(lambda: procfs.task(jvm.pid, tid).state == "t", "it is stopped")
        (dump,) = debugger.json_lines(ask("stack --format json --thread returner"))
        thread = stacks.thread_named(dump, "returner")
        pc = Path(f"/proc/{jvm.pid}/task/{tid}/syscall").read_text().split()[-1]
        assert stacks.pc_of(thread["frames"][0]) == int(pc, 16), stacks.describe(thread)
        stacks.frame_named(thread, "testapps.Returning.serve")
        ask("resume")
        jvm.ask("rest")
        assert client.recv(1) == b"s"


@mark.parametrize("number", [signal.SIGWINCH, signal.SIGPIPE], ids=["ignored", "handled"])
def test_a_signal_during_a_hold_cuts_no_call(system_calls, number):
    def is_pending():
        status = Path(f"/proc/{system_calls.pid}/status").read_text()
        return int(re.search(r"ShdPnd:\t(\w+)", status)[1], 16)

    block(system_calls)
    with conversation(system_calls) as ask:
        ask("pause")
        os.kill(system_calls.pid, number)
        wait_until(lambda: not is_pending(), "a thread takes the signal")
    assert harmed(system_calls) == []


def test_the_main_thread_is_left_to_take_signals_for_one_that_runs(system_jdk, launch):
    jvm = launch(system_jdk, "Burn", "kernel")

    def leaves_both_alone():
        ask("pause")
        burner, main = (procfs.task(jvm.pid, tid)
                        for tid in (procfs.thread_named(jvm.pid, "burner"), jvm.pid))
        ask("resume")
        assert burner.tracer or not main.tracer
        return not burner.tracer

    with conversation(jvm) as ask:
        wait_until(leaves_both_alone, "a pause finds the thread in native code", poll_seconds=0)


def test_a_thread_that_keeps_attaching_is_not_harmed_and_is_held(calls):
    visitor = int(calls.ask("visit"))
    debugger.run("stack", calls.pid, "--count", scaled(100), "--interval", 0)
    profiles.sample(calls, "--engine", "ptrace", "--rate", 1000, at_least=scaled(200))
    with conversation(calls) as ask:
        ask("pause")
        wait_until(lambda: procfs.task(calls.pid, visitor).state == "t", "it is stopped")
    assert calls.ask("leave") == "true"


@mark.jdks(since=16, until=17)
@mark.x86_64
def test_a_call_that_was_hit_is_named(jdk, launch):
    """A critical native makes its call in the Java state, where none is expected."""
    jvm = launch(jdk, "Calls", flags=["-XX:+CriticalJNINatives", "-Xbatch"])
    jvm.ask("critical")
    tid, call = wait_until(lambda: re.search(WARNING, debugger.run("stack", jvm.pid).stderr),
                           "a call is hit").groups()
    assert (int(tid), call) == (stacks.thread_named(debugger.dump(jvm), "randomizer")["nid"],
                                "getrandom")
    assert set(harmed(jvm)) == {"randomizer"}
