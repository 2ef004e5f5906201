"""Threads, and the JVM itself, come and go during a dump."""
import random
import signal
import subprocess

import pytest

from harness import debugger, moments, procfs, stacks
from harness.conversation import conversation
from harness.effort import scaled
from harness.stacks import thread_named
from harness.waiting import TIMEOUT


def test_threads_starting_and_exiting(jdk, launch):
    jvm = launch(jdk, "Churn")
    finished = int(jvm.ask("threads-finished"))
    dumps = debugger.dumps(jvm, "--count", scaled(100), "--interval", 0.001)
    assert len(dumps) == scaled(100)
    for dump in dumps:
        nids = [thread["nid"] for thread in dump["threads"]]
        assert len(nids) == len(set(nids))
        for thread in dump["threads"]:
            stacks.assert_complete_or_explained(thread)
        steady = thread_named(dump, "steady")
        stacks.assert_complete(steady)
        assert stacks.names(steady["frames"]).count("testapps.Parked.recurse") == 5
    assert any(thread.get("name") == "short-lived" for dump in dumps for thread in dump["threads"])
    assert int(jvm.ask("threads-finished")) > finished
    jvm.assert_unharmed()


def test_a_hold_misses_no_thread_that_was_starting(any_jdk, launch):
    """The main thread may be left to take signals, and now and then another is in native code."""
    jvm = launch(any_jdk, "Churn")
    holds, misses = scaled(200), 0
    with conversation(jvm) as ask:
        for _ in range(holds):
            ask("pause")
            misses += any(not each.tracer and each.tid != jvm.pid for each in procfs.tasks(jvm.pid))
            ask("resume")
    assert misses <= holds // 20


@pytest.mark.parametrize("seed", range(scaled(6)))
@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_jvm_ending_during_a_dump(any_jdk, launch, tmp_path, ending, seed):
    jvm = launch(any_jdk, "Crowd", "30", "10")
    with open(tmp_path / "dumps", "w+") as output, \
            moments.endless_dumps(jvm, stdout=output, stderr=subprocess.PIPE) as job:
        moments.wait_for_random_moment(jvm, random.Random(seed))
        if ending == "exit":
            jvm.request_exit()
        else:
            jvm.process.kill()
        assert jvm.process.wait(TIMEOUT) == (0 if ending == "exit" else -signal.SIGKILL)
        complaint = job.communicate(timeout=TIMEOUT)[1].decode()
        assert job.returncode in (0, 1), complaint
        assert f"{jvm.pid} has exited" in complaint
        output.seek(0)
        for dump in debugger.json_lines(output.read()):
            for thread in dump["threads"]:
                stacks.assert_complete_or_explained(thread)
