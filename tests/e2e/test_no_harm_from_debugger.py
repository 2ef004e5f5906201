"""Whatever befalls jhsdb-c, the JVM runs on."""
import fcntl
import os
import random
import select
import signal
import subprocess

import pytest

from harness import debugger, moments, procfs
from harness.effort import scaled
from harness.jvm import Jvm
from harness.waiting import TIMEOUT, wait_until

ROUNDS = scaled(30)
BATCH_COMMANDS = {
    "stack": lambda pid: ["stack", pid],
    "json": lambda pid: ["stack", pid, "--format", "json", "--count", 3, "--interval", 0],
    "findpc": lambda pid: ["findpc", pid, *["0x1234"] * 5000],
    "attach": lambda pid: ["attach", pid, "-c", "jstack -v", "-c", "pstack"],
}


@pytest.fixture(scope="module")
def jvm(any_jdk):
    with Jvm(any_jdk, "Crowd", "100", "30") as jvm:
        yield jvm


@pytest.fixture(params=["stack", "attach"])
def endless_job(jvm, request, tmp_path):
    """Starts a batch command that stops the JVM again and again."""
    if request.param == "stack":
        return lambda: moments.endless_dumps(jvm)
    script = tmp_path / "script"
    script.write_text("stack\n" * 100_000)
    return lambda: moments.start_job("attach", jvm.pid, "-f", script)


def test_sigkill_at_random_moments(jvm):
    chance = random.Random(1)
    for _ in range(2 * ROUNDS):
        with moments.endless_dumps(jvm) as job:
            moments.wait_for_random_moment(jvm, chance)
            job.kill()
            assert job.wait(TIMEOUT) == -signal.SIGKILL
        assert procfs.is_free(jvm.pid)
    jvm.assert_unharmed()


def test_sigkill_among_running_threads(any_jdk, launch):
    """Some of them take SIGSEGV as part of their work."""
    jvm = launch(any_jdk, "Busy", flags=["-Xint"])
    chance = random.Random(2)
    for _ in range(ROUNDS // 2):
        with moments.endless_dumps(jvm):
            moments.wait_for_random_moment(jvm, chance)
        jvm.assert_unharmed()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP],
                         ids=["ctrl-c", "terminate", "hang-up"])
def test_interruption_ends_a_batch_command(jvm, endless_job, ending):
    chance = random.Random(3)
    for _ in range(ROUNDS // 5):
        with endless_job() as job:
            moments.wait_for_random_moment(jvm, chance)
            job.send_signal(ending)
            assert job.wait(TIMEOUT) in (-ending, 128 + ending, 1)
        assert procfs.is_free(jvm.pid)
    jvm.assert_unharmed()


def test_ctrl_z_suspends_a_batch_command_only_after_the_release(jvm, endless_job):
    chance = random.Random(4)
    with endless_job() as job:
        for _ in range(ROUNDS // 2):
            moments.wait_for_random_moment(jvm, chance)
            job.send_signal(signal.SIGTSTP)
            wait_until(lambda: procfs.is_stopped(job.pid), "jhsdb-c is suspended")
            jvm.assert_unharmed()
            job.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("command", BATCH_COMMANDS)
def test_blocked_output_does_not_hold_the_jvm(jvm, command):
    reading, writing = os.pipe()
    capacity = fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    with debugger.start(*BATCH_COMMANDS[command](jvm.pid), stdout=writing) as job, \
            open(reading, "rb") as output:
        wait_until(lambda: not select.select([], [writing], [], 0)[1], "the pipe is full")
        os.close(writing)
        wait_until(lambda: procfs.task(job.pid, job.pid).state == "S", "jhsdb-c blocks")
        jvm.assert_unharmed()
        assert job.poll() is None
        assert len(output.read()) > 2 * capacity
        assert job.wait(TIMEOUT) == 0


@pytest.mark.parametrize("command", BATCH_COMMANDS)
def test_closed_output_ends_the_command(jvm, command):
    reading, writing = os.pipe()
    os.close(reading)
    with debugger.start(*BATCH_COMMANDS[command](jvm.pid), stdout=writing) as job:
        os.close(writing)
        assert job.wait(TIMEOUT) in (-signal.SIGPIPE, 1)
    jvm.assert_unharmed()


def test_closed_output_ends_repeated_dumps(jvm):
    with moments.endless_dumps(jvm, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline().startswith(b"{")
        job.stdout.close()
        assert job.wait(TIMEOUT) in (-signal.SIGPIPE, 1)
    jvm.assert_unharmed()
