"""Threads that sleep through a dump are not stopped, and the dump is still of one instant."""
import json

import pytest

from harness import accuracy, debugger, procfs, stacks
from harness.effort import scaled
from harness.jvm import Jvm
from harness.waiting import wait_until

WORKERS = scaled(600)  # enough for the work to be shared between threads


def frames_of_workers(dump):
    return {thread["nid"]: thread["frames"] for thread in dump["threads"]
            if thread["name"].startswith("worker-")}


@pytest.fixture(scope="module")
def crowd(jdk):
    with Jvm(jdk, "Crowd", str(WORKERS), "3") as jvm:
        yield jvm


def dump_and_count_stops(jvm, prefix=()):
    """The frames of each worker, and how many of them the dump made run."""
    def switches():
        return [procfs.context_switches(jvm.pid, tid) for tid in workers]

    workers = frames_of_workers(debugger.dump(jvm))
    wait_until(lambda: all(procfs.task(jvm.pid, tid).state == "S" for tid in workers), "all sleep")
    before = switches()
    dump = json.loads(debugger.run("stack", jvm.pid, "--format", "json", prefix=prefix).stdout)
    return frames_of_workers(dump), sum(now > then for now, then in zip(switches(), before))


def test_sleepers_show_what_a_stop_shows(crowd):
    frames, stops = dump_and_count_stops(crowd, debugger.STOPPING_EVERY_THREAD)
    assert len(frames) == stops == WORKERS
    assert dump_and_count_stops(crowd)[0] == frames


# On AArch64, a C library may wait in a function whose return address is only in a register.
@pytest.mark.x86_64
def test_sleepers_are_left_alone(crowd):
    frames, stops = dump_and_count_stops(crowd)
    assert (len(frames), stops) == (WORKERS, 0)


def test_a_baton_between_sleepers_is_always_seen_once(any_jdk, launch):
    runners = 40
    jvm = launch(any_jdk, "Relay", str(runners), flags=["-Xint"])
    seen = set()
    for dump in debugger.dumps(jvm, "--count", scaled(100), "--interval", 0):
        team = [stacks.thread_named(dump, f"runner-{number}") for number in range(runners)]
        for runner in team:
            stacks.assert_complete(runner)
        carriers = [number for number, runner in enumerate(team)
                    if "testapps.Relay.carry" in stacks.names(runner["frames"])]
        assert carriers, "the baton is lost"
        seen.update(carriers)
    assert len(seen) > 5
    # A stale position leads to a bad frame, which a second stop would cover up.
    result = accuracy.measure_running(jvm, scaled(100))
    assert not result.failures and result.repeated <= result.stops // 10


@pytest.mark.x86_64
def test_a_sleeper_that_wakes_during_the_capture_is_stopped(any_jdk, launch):
    jvm = launch(any_jdk, "Crowd", "5", "3")
    fates = [line for line in accuracy.take_stops(jvm, 10, "waking") if line.startswith("woken")]
    assert set(fates) == {"woken\tstopped"}
