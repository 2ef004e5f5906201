"""A thread in state D, which ptrace cannot stop."""
import os
import signal
import subprocess

import pexpect
import pytest

from harness import debugger, plugins, procfs, stacks
from harness.stacks import describe, thread_named
from harness.waiting import TIMEOUT, wait_until

PROMPT = "hsdb> "
SOON = ["--stop-timeout", "200ms"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return plugins.build(tmp_path_factory.mktemp("plugins") / "libvfork.so", "vfork.c")


@pytest.fixture
def jvm(launch, system_jdk, library):
    calls = {"stuck": (library, "wait_in_vfork")}
    return launch(system_jdk, "Plugins", *plugins.arguments(calls))


@pytest.fixture
def stuck(jvm):
    """The id of that thread. Reading a file is state D too, but gives it no child."""
    return wait_until(lambda: next((task.tid for task in procfs.tasks(jvm.pid)
                                    if task.state == "D" and procfs.children(jvm.pid, task.tid)),
                                   None), "a thread waits in vfork")


def end_vfork(jvm, stuck):
    (child,) = procfs.children(jvm.pid, stuck)
    os.kill(child, signal.SIGKILL)


def assert_runs_on_untraced(jvm, stuck):
    end_vfork(jvm, stuck)
    wait_until(lambda: jvm.ask("blocked") == "1", "the thread runs on")
    jvm.assert_unharmed()


def test_it_gets_its_java_frames_and_the_others_are_complete(jvm, stuck):
    result = debugger.run("stack", jvm.pid, "--format", "json")
    (dump,) = debugger.json_lines(result.stdout)
    assert f"thread {stuck} did not stop within 1000 ms" in result.stderr
    thread = thread_named(dump, "stuck")
    assert (thread["nid"], thread["state"]) == (stuck, "RUNNABLE")
    assert dump["unstopped_threads"] == [{"name": "stuck", "nid": stuck}]
    assert "vfork" in thread["frames"][0]["name"], describe(thread)
    java = stacks.names(stacks.java_frames(thread))
    assert java[:2] == plugins.CALLERS[1:] and java[-1] == "java.lang.Thread.run", describe(thread)
    stacks.assert_complete_or_explained(thread)
    others = [each for each in dump["threads"] if each is not thread]
    assert len(others) > 8
    for other in others:
        stacks.assert_complete(other)

    assert procfs.task(jvm.pid, stuck).state == "D"
    jvm.assert_unharmed()
    assert_runs_on_untraced(jvm, stuck)


def test_each_of_several_dumps_copes(jvm, stuck):
    result = debugger.run("stack", jvm.pid, *SOON, "--format=json", "--count=3", "--interval=1ms")
    assert "did not stop within 200 ms" in result.stderr
    assert [stacks.names(stacks.java_frames(thread_named(dump, "stuck")))[:2]
            for dump in debugger.json_lines(result.stdout)] == [plugins.CALLERS[1:]] * 3
    assert_runs_on_untraced(jvm, stuck)


def test_a_thread_that_stops_within_the_timeout_is_complete(jvm, stuck):
    with debugger.start("stack", jvm.pid, "--format", "json", "--stop-timeout", f"{TIMEOUT:.0f}s",
                        stdout=subprocess.PIPE) as process:
        wait_until(lambda: procfs.task(jvm.pid, stuck).tracer, "it waits for the thread")
        end_vfork(jvm, stuck)
        (dump,) = debugger.json_lines(process.communicate(timeout=TIMEOUT)[0].decode())
    thread = thread_named(dump, "stuck")
    stacks.assert_complete(thread)
    assert "wait_in_vfork" in stacks.names(thread["frames"])


@pytest.fixture
def repl(jvm, stuck, tmp_path):
    program, *args = debugger.command_line("attach", jvm.pid, *SOON)
    with pexpect.spawn(program, args, encoding="utf-8", timeout=TIMEOUT,
                       env=debugger.environment(HOME=str(tmp_path), TERM="dumb")) as terminal:
        terminal.expect_exact(PROMPT)
        answer(terminal, "pause")
        yield terminal


def answer(repl, command):
    repl.sendline(command)
    repl.expect_exact(PROMPT)
    return repl.before


@pytest.mark.parametrize("command", ["resume", "detach"])
def test_it_runs_on_while_the_repl_stays_open(jvm, stuck, repl, command):
    text = answer(repl, "stack --thread stuck")
    assert "testapps.Plugins.enter" in text and 'did not stop:\r\n  "stuck" #' in text
    answer(repl, command)
    assert_runs_on_untraced(jvm, stuck)
    assert repl.isalive()


def test_it_is_released_if_it_stops_late_at_the_prompt(jvm, stuck, repl):
    end_vfork(jvm, stuck)
    wait_until(lambda: procfs.task(jvm.pid, stuck).state != "D", "the thread leaves vfork")
    answer(repl, "resume")
    wait_until(lambda: jvm.ask("blocked") == "1", "the thread runs on")
    jvm.assert_unharmed()
    assert "wait_in_vfork" in answer(repl, "stack --thread stuck")
