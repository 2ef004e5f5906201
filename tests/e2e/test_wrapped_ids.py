"""Thread ids wrap around on a busy machine, and then any thread of a JVM may have its lowest."""
import re
import shlex
import subprocess

import pytest

from harness import debugger, stacks
from harness.jvm import Jvm
from harness.paths import APPS
from harness.waiting import wait_until

FIRST_AFTER_WRAPPING = 300
FLAGS = ["-Xmx32m", "-Xint", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


class Wrapped:
    """A JVM in which the named thread gets the first id after the highest."""

    def __init__(self, namespace, jdk, thread, *app):
        def start():
            return Jvm(jdk, *app, flags=FLAGS,
                       launcher=[*namespace.enter, str(APPS / "allow-ptrace"), jdk.tool("java")])

        self.namespace = namespace
        with start():
            self.pid = namespace.listed()[0]["pid"]
            earlier_threads = stacks.thread_named(self.dumps()[0], thread)["nid"] - self.pid
        self.pid = int(self.shell("cat /proc/sys/kernel/pid_max")) - earlier_threads
        self.shell(f"echo {self.pid - 1} >/proc/sys/kernel/ns_last_pid")
        self.jvm = namespace.processes.enter_context(start())
        assert stacks.thread_named(self.dumps()[0], thread)["nid"] == FIRST_AFTER_WRAPPING

    def shell(self, line):
        return subprocess.check_output([*self.namespace.enter, "sh", "-c", line], text=True)

    def dumps(self, *options):
        return debugger.json_lines(
            self.namespace.run("stack", self.pid, "--format", "json", *options).stdout)


def test_a_collector_with_the_lowest_id_may_finish(namespace, system_jdk):
    wrapped = Wrapped(namespace, system_jdk, "VM Thread", "Deadlocks")
    wrapped.jvm.ask("collect-constantly")
    dumps = wrapped.dumps("--count", 40, "--interval", "1ms")
    assert sum("deadlock_search_incomplete" in each for each in dumps) <= 4


@pytest.mark.x86_64  # AArch64 may have to stop every thread
def test_a_sleeper_with_the_lowest_id_is_left_alone(namespace, system_jdk):
    wrapped = Wrapped(namespace, system_jdk, "worker-2", "Crowd", "5", "3")

    def switches_if_asleep():
        status = wrapped.shell(f"cat /proc/{wrapped.pid}/task/{FIRST_AFTER_WRAPPING}/status")
        return "(sleeping)" in status and re.findall(r"ctxt_switches:.*", status)

    before = wait_until(switches_if_asleep, "it sleeps")
    sleeper = stacks.thread_named(wrapped.dumps()[0], "worker-2")
    assert switches_if_asleep() == before
    stacks.assert_complete(sleeper)
    assert stacks.names(sleeper["frames"]).count("testapps.Parked.recurse") == 3
    # The count does notice a stop.
    wrapped.shell(shlex.join([*debugger.STOPPING_EVERY_THREAD,
                              *debugger.command_line("stack", wrapped.pid)]))
    assert wait_until(switches_if_asleep, "it sleeps again") != before
