"""Targets that cannot be inspected: one clear line, status 1, and the target untouched."""
import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from harness import debugger, procfs
from harness.paths import APPS, PROGRAM
from harness.waiting import TIMEOUT, wait_until

NOBODY = 65534
YAMA_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
COMMANDS = [["stack"], ["findpc", "0x1234"], ["attach", "-c", "threads"]]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def assert_refused(pid, *phrases, prefix=(), **options):
    for command, *args in COMMANDS:
        result = subprocess.run([*prefix, *debugger.command_line(command, pid, *args)],
                                stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                env=debugger.environment(), timeout=TIMEOUT, **options)
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        (line,) = result.stderr.splitlines()
        for phrase in (str(pid), *phrases):
            assert phrase in line


def without_cap_sys_ptrace():
    return ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"] \
        if os.geteuid() == 0 else []


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen([APPS / "allow-ptrace", *map(str, command)], text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process


def assert_echoes(cat):
    assert procfs.is_free(cat.pid)
    cat.stdin.write("hello\n")
    assert cat.stdout.readline() == "hello\n"


def test_no_such_process():
    # Process ids stay below this limit.
    assert_refused(int(Path("/proc/sys/kernel/pid_max").read_text()), "no such process")


def test_zombie():
    with running("true") as process:
        wait_until(lambda: procfs.task(process.pid, process.pid).state == "Z", "it exits")
        assert_refused(process.pid, "exit")


def test_not_a_jvm():
    with running("cat") as cat:
        assert_echoes(cat)
        assert_refused(cat.pid, "not a JVM")
        assert_echoes(cat)


def test_jvm_that_is_not_hotspot():
    with running("env", f"LD_PRELOAD={APPS}/other-jvm/libjvm.so", "cat") as cat:
        assert_echoes(cat)
        assert_refused(cat.pid, "HotSpot")
        assert_echoes(cat)


def test_jvm_that_is_still_starting(jdk, launch):
    jvm = launch(jdk, "Parked", wait=False, flags=[
        "-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup", "-XX:PauseAtStartupFile=paused"])
    marker = jvm.directory / "paused"
    wait_until(marker.exists, "the JVM pauses")
    try:
        assert_refused(jvm.pid, "starting")
    finally:
        marker.unlink()
    jvm.wait_until_ready()
    jvm.assert_unharmed()


def test_jvm_at_every_stage_of_starting(jdk, launch):
    jvm = launch(jdk, "Parked", wait=False)

    def sees_last_thread():
        result = debugger.run("stack", jvm.pid, status=None)
        if result.returncode != 0:
            (line,) = result.stderr.splitlines()
            assert result.returncode == 1 and ("starting" in line or "not a JVM" in line)
        return "many-arguments" in result.stdout

    wait_until(sees_last_thread, "the JVM has started", poll_seconds=0)
    jvm.wait_until_ready()
    jvm.assert_unharmed()


@pytest.mark.parametrize("which", [min, max], ids=["first-thread", "last-thread"])
def test_already_traced(any_jdk, launch, which):
    jvm = launch(any_jdk, "Crowd", "5", "5", flags=["-Xint"])
    traced = which(procfs.thread_ids(jvm.pid))
    with running(APPS / "other-tracer", traced) as tracer:
        assert tracer.stdout.readline() == "ready\n"
        # The last thread is asleep, so only a command that must stop it meets the other tracer.
        assert_refused(jvm.pid, "already traced", str(tracer.pid), "other-tracer",
                       prefix=debugger.STOPPING_EVERY_THREAD if which is max else ())
        assert {each.tid: each.tracer for each in procfs.tasks(jvm.pid) if each.tracer} == \
            {traced: tracer.pid}
    jvm.assert_unharmed()


@needs_root
def test_process_of_another_user(any_parked):
    # Through a descriptor, because that user may not be able to reach the build directory.
    with open(PROGRAM, "rb") as program:
        assert_refused(any_parked.pid, "permission denied", "root", "sudo",
                       executable=f"/proc/self/fd/{program.fileno()}", pass_fds=[program.fileno()],
                       user=NOBODY, group=NOBODY, extra_groups=[])
    any_parked.assert_unharmed()


def test_process_that_needs_cap_sys_ptrace(any_jdk, launch):
    jvm = launch(any_jdk, "Parked")
    jvm.ask("forbid-tracing")
    assert_refused(jvm.pid, "permission denied", "CAP_SYS_PTRACE", prefix=without_cap_sys_ptrace())
    jvm.assert_unharmed()


@pytest.mark.skipif(not YAMA_SCOPE.exists() or YAMA_SCOPE.read_text().strip() == "0",
                    reason="Yama does not restrict ptrace here")
def test_process_that_yama_protects(any_jdk, launch):
    jvm = launch(any_jdk, "Parked", allow_ptrace=False)
    assert_refused(jvm.pid, "Yama", "ptrace_scope", prefix=without_cap_sys_ptrace())
    jvm.assert_unharmed()


def test_its_own_process():
    result = subprocess.run(["sh", "-c", 'exec "$0" stack $$', PROGRAM], capture_output=True,
                            text=True, env=debugger.environment(), timeout=TIMEOUT)
    assert result.returncode == 1 and "cannot trace itself" in result.stderr
