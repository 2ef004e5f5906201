"""Sampling loses no signal and leaves no thread stopped, whatever happens to either side."""
import os
import random
import signal
import subprocess

import pytest

from harness import debugger, plugins, procfs, profiles
from harness.effort import scaled
from harness.jvm import Jvm
from harness.paths import APPS
from harness.signal_storm import SignalSender
from harness.waiting import wait_until

PTRACE = ["--engine", "ptrace"]
FASTEST = [*PTRACE, "--rate", 10000]


@pytest.fixture(scope="module")
def jvm(system_jdk):
    with Jvm(system_jdk, "Burn", "methods", flags=["-XX:TieredStopAtLevel=1"]) as jvm:
        yield jvm


def test_signals_all_arrive(system_jdk, launch):
    jvm = launch(system_jdk, "Signals", "spin")
    sender = SignalSender(jvm, procfs.thread_named(jvm.pid, "burner"))
    with sender.storm():
        wait_until(lambda: profiles.sample(jvm, *FASTEST).summary.stops > scaled(100),
                   "the thread that takes the signals is stopped", poll_seconds=0)
    sender.assert_all_arrive()


def test_it_can_be_killed_at_any_moment(jvm):
    chance = random.Random(7)
    for _ in range(scaled(10)):
        with profiles.endless(jvm, *FASTEST):
            profiles.await_stops(jvm, chance.randrange(20))
        wait_until(lambda: procfs.is_free(jvm.pid), "the JVM is free")
    jvm.assert_unharmed()


def test_it_is_suspended_only_with_every_thread_free(jvm):
    with profiles.endless(jvm, *FASTEST) as process:
        for _ in range(scaled(4)):
            process.send_signal(signal.SIGTSTP)
            wait_until(lambda: procfs.is_stopped(process.pid), "jhsdb-c is suspended")
            jvm.assert_unharmed()
            process.send_signal(signal.SIGCONT)
            profiles.await_stops(jvm, 5)


def test_only_the_sampled_thread_is_ever_traced(jvm):
    others = procfs.thread_ids(jvm.pid) - {procfs.thread_named(jvm.pid, "burner")}
    idle = procfs.thread_named(jvm.pid, "idle")
    before = procfs.context_switches(jvm.pid, idle)
    with profiles.endless(jvm, *FASTEST, "--thread", "burner"):
        for _ in range(scaled(50)):
            assert not others & {each.tid for each in procfs.tasks(jvm.pid) if each.tracer}
    assert procfs.context_switches(jvm.pid, idle) == before


def test_dumps_can_be_taken_meanwhile(jvm):
    with profiles.endless(jvm, *PTRACE, "--rate", 2000):
        assert len(debugger.dumps(jvm, "--count", scaled(30), "--interval", 0)) == scaled(30)
        profiles.await_stops(jvm, 5)


def test_a_stopped_process_stays_stopped(jvm):
    with jvm.stopped():
        profile = profiles.sample(jvm, "--mode", "wall", at_least=100)
        wait_until(lambda: procfs.is_stopped(jvm.pid), "the JVM is stopped again")
    assert len([stack for stack in profile.stacks if stack[0] == "[burner]"]) == 1
    assert not profile.summary.incomplete
    jvm.assert_unharmed()


def test_another_debugger_is_named(jvm):
    burner = procfs.thread_named(jvm.pid, "burner")
    with subprocess.Popen([APPS / "other-tracer", str(burner)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as tracer:
        try:
            assert tracer.stdout.readline() == b"ready\n"
            result = debugger.run("sample", jvm.pid, *PTRACE, "--thread", "burner", "--duration",
                                  "1h", status=1)
        finally:
            tracer.kill()
    assert "already traced" in result.stderr and "other-tracer" in result.stderr
    jvm.assert_unharmed()


def test_threads_that_come_and_go(system_jdk, launch):
    jvm = launch(system_jdk, "Churn")
    for mode in ["cpu", "wall"]:
        profile = profiles.sample(jvm, "--mode", mode, "--rate", 1000, at_least=scaled(100),
                                  prefix=debugger.STOPPING_EVERY_THREAD if mode == "wall" else ())
        assert profile.samples_in("testapps.Churn.spawn")
        assert profile.summary.incomplete <= 2 + profile.summary.taken // 50
    finished = int(jvm.ask("threads-finished"))
    wait_until(lambda: int(jvm.ask("threads-finished")) > finished, "threads still come and go")
    jvm.assert_unharmed()


def test_a_thread_that_cannot_be_stopped_holds_up_nothing(system_jdk, launch, tmp_path):
    library = plugins.build(tmp_path / "libvfork.so", "vfork.c")
    jvm = launch(system_jdk, "Plugins", *plugins.arguments({"stuck": (library, "wait_in_vfork")}))
    stuck = wait_until(lambda: next((task.tid for task in procfs.tasks(jvm.pid)
                                     if procfs.children(jvm.pid, task.tid)), None), "vfork waits")
    try:
        wait_until(lambda: profiles.sample(jvm, "--mode", "wall", seconds=1).samples_in(
            "[stuck]", "testapps.Plugins.enter"), "its Java frames are seen", poll_seconds=0)
        assert procfs.is_free(jvm.pid)
    finally:
        os.kill(procfs.children(jvm.pid, stuck)[0], signal.SIGKILL)
    jvm.assert_unharmed()
