"""Threads that sleep through a dump are not stopped, and the dump is still of one instant."""
import json

from harness import accuracy, debugger, machine, procfs, stacks
from harness.effort import scaled
from harness.waiting import wait_until


def frames_of_workers(dump):
    return {thread["nid"]: thread["frames"] for thread in dump["threads"]
            if thread["name"].startswith("worker-")}


def test_sleepers_are_left_alone_and_show_what_a_stop_shows(jdk, launch):
    count = scaled(600)  # enough for the work to be shared between threads
    jvm = launch(jdk, "Crowd", str(count), "3")
    workers = frames_of_workers(debugger.dump(jvm))
    wait_until(lambda: all(procfs.task(jvm.pid, tid).state == "S" for tid in workers), "all sleep")

    def switches():
        return {tid: procfs.context_switches(jvm.pid, tid) for tid in workers}

    before = switches()
    asleep = debugger.dump(jvm)
    between = switches()
    stopped = json.loads(debugger.run("stack", jvm.pid, "--format", "json",
                                      prefix=debugger.STOPPING_EVERY_THREAD).stdout)
    assert len(workers) == count and frames_of_workers(asleep) == frames_of_workers(stopped)
    assert all(after > between[tid] for tid, after in switches().items())
    # The guest's C library waits in a function whose return address is only in a register.
    assert between == before or machine.IS_AARCH64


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


def test_a_sleeper_that_wakes_during_the_capture_is_stopped(any_jdk, launch):
    jvm = launch(any_jdk, "Crowd", "5", "3")
    fates = [line for line in accuracy.take_stops(jvm, 10, "waking") if line.startswith("woken")]
    assert set(fates) == (set() if machine.IS_AARCH64 else {"woken\tstopped"})
