"""A ptrace stop can swallow a signal, or undo a SIGSTOP. Ours must do neither."""
import contextlib
import os
import random
import signal

import pytest

from harness import debugger, moments, procfs
from harness.effort import scaled
from harness.signal_storm import SignalSender
from harness.stacks import threads_without_times
from harness.waiting import wait_until


@pytest.fixture
def jvm(any_jdk, launch):
    return launch(any_jdk, "Signals")


@contextlib.contextmanager
def held_by_repl(jvm):
    """The REPL is killed at the end of the block."""
    controller, terminal = os.openpty()
    with open(controller, "rb"), open(terminal, "rb"), \
            debugger.start("clhsdb", jvm.pid, stdin=terminal, stdout=terminal, stderr=terminal):
        wait_until(lambda: procfs.is_held(jvm.pid), "the REPL holds the JVM")
        yield


def test_signals_sent_during_dumps_all_arrive(jvm):
    sender = SignalSender(jvm)
    with sender.storm():
        debugger.run("stack", jvm.pid, "--format", "folded", "--count", scaled(200),
                     "--interval", 0)
    sender.assert_all_arrive()


def test_signals_in_flight_survive_our_death(jvm):
    sender = SignalSender(jvm)
    chance = random.Random(5)
    with sender.storm():
        for _ in range(scaled(40)):
            with moments.endless_dumps(jvm):
                moments.wait_for_random_moment(jvm, chance)
    sender.assert_all_arrive()
    jvm.assert_unharmed()


def test_signals_queued_during_a_hold_survive_our_death(jvm):
    sender = SignalSender(jvm)
    with held_by_repl(jvm):
        for _ in range(500):
            sender.send()
        assert procfs.is_held(jvm.pid)
    sender.assert_all_arrive()
    jvm.assert_unharmed()


def test_stopped_process_stays_stopped(any_jdk, launch):
    jvm = launch(any_jdk, "Busy")
    with jvm.stopped():
        first = debugger.dump(jvm)
        jvm.wait_until_stopped()
        with held_by_repl(jvm):
            pass
        jvm.wait_until_stopped()
        # Its busy threads have not run a single instruction.
        assert threads_without_times(debugger.dump(jvm)) == threads_without_times(first)
    jvm.assert_unharmed()


def test_sigstop_sent_during_dumps_takes_effect(jvm):
    chance = random.Random(6)
    for _ in range(scaled(10)):
        with moments.endless_dumps(jvm):
            moments.wait_for_random_moment(jvm, chance)
            jvm.process.send_signal(signal.SIGSTOP)
        jvm.wait_until_stopped()
        jvm.process.send_signal(signal.SIGCONT)
        jvm.assert_unharmed()
