"""What each engine of `sample` needs, and that both are fair where samplers seldom are."""
import math
import os
import re
import signal
import subprocess

import pytest

from harness import accuracy, debugger, procfs, profiles
from harness.effort import EFFORT, scaled
from harness.privileges import AS_PLAIN_USER, needs_perf_events
from harness.waiting import TIMEOUT, wait_until

pytestmark = needs_perf_events

PERF = ["--engine", "perf"]
QUIET = ["-XX:TieredStopAtLevel=1"]
FIRST, SECOND = "testapps.Shares.first", "testapps.Shares.second"
VIA_FIRST, VIA_SECOND = "testapps.Shares.viaFirst", "testapps.Shares.viaSecond"


def finish(process):
    process.terminate()
    output, messages = process.communicate(timeout=TIMEOUT)
    return profiles.Profile().add(output.decode(), messages.decode()), messages.decode()


@pytest.mark.parametrize("mode", ["cpu", "wall"])
def test_the_default_engine_stops_nothing(jdk, launch, mode):
    jvm = launch(jdk, "Burn", "methods", flags=QUIET)
    burner = next(each["nid"] for each in debugger.dump(jvm)["threads"] if each["name"] == "burner")
    before = procfs.waits(jvm.pid, burner)
    profile = profiles.sample(jvm, "--mode", mode, "--rate", scaled(1000), "--thread", "burner",
                              at_least=scaled(300))
    # The JVM's own safepoints make it wait now and then.
    assert procfs.waits(jvm.pid, burner) - before < profile.summary.taken / 10
    assert not profile.summary.stops and not profile.summary.incomplete
    assert profile.share_in("java.lang.Thread.run", "testapps.Burn.work") > 0.9


def test_without_perf_events_the_other_engine_runs_and_says_what_it_lacks(system_jdk, launch):
    jvm = launch(system_jdk, "Burn", "jni", flags=QUIET)
    refused = {"prefix": debugger.WITHOUT_PERF_EVENTS}
    folded, messages = profiles.sample_once(jvm, "--thread", "burner", seconds=0.5, **refused)
    assert "Engine: ptrace (perf events are not permitted: " in messages
    assert "running native code is shown as [native code]" in messages
    profile = profiles.Profile().add(folded, messages)
    assert profile.share_in("java.lang.Thread.run", "testapps.Burn.inC", "[native code]") > 0.8
    assert not profile.summary.incomplete
    result = debugger.run("sample", jvm.pid, *PERF, status=1, **refused)
    assert "perf events are not permitted" in result.stderr and not result.stdout


@pytest.mark.skipif(EFFORT < 1, reason="the bursts are too short for an emulator")
@pytest.mark.parametrize("engine", profiles.ENGINES)
@pytest.mark.parametrize("scene", ["requests", "parts"])
def test_short_bursts_get_their_share(system_jdk, engine, scene):
    with profiles.start_shares(system_jdk, scene) as jvm:
        profile = profiles.Profile()

        def is_fair():
            profile.add(*profiles.sample_once(jvm, "--engine", engine, "--rate", 1200, "--thread",
                                              "burner", seconds=1))
            # Two points, and twice what chance would make of that many samples.
            allowed = 0.02 + 1 / math.sqrt(profile.summary.taken + 1)
            return profile.summary.taken > 1500 and \
                abs(profiles.share_of_first(profile) - 0.5) < allowed

        wait_until(is_fair, "both halves have their share", poll_seconds=0)


@pytest.mark.parametrize("scene, least_whole", [
    (["deep", "1000"], 0.7),
    pytest.param(["virtual", "20"], 0.4, marks=pytest.mark.jdks(since=21))
], ids=["deep", "virtual"])
def test_older_frames_are_joined_and_never_the_wrong_ones(jdk, scene, least_whole):
    with profiles.start_shares(jdk, *scene) as jvm:
        profile = profiles.sample(jvm, *PERF, "--rate", scaled(1000), at_least=scaled(600))
    assert not profile.samples_in(VIA_FIRST, SECOND) and not profile.samples_in(VIA_SECOND, FIRST)
    whole = [(stack, count) for stack, count in profile.stacks.items()
             if {FIRST, SECOND} & set(stack) and "[incomplete]" not in stack]
    for stack, _ in whole:
        assert stack.count("testapps.Shares.descend") == int(scene[1]) + 1
        assert {VIA_FIRST, VIA_SECOND} & set(stack)
    at_work = profile.samples_in(FIRST) + profile.samples_in(SECOND)
    assert sum(count for _, count in whole) > least_whole * at_work * min(1, 2 * EFFORT)


def test_threads_are_followed_from_their_birth(system_jdk):
    with profiles.start_shares(system_jdk, "births", "4000000") as jvm:
        profile = profiles.sample(jvm, *PERF, "--rate", scaled(500), at_least=scaled(300))
    assert profile.share_in("[brief]", "testapps.Shares.work") > 0.7


def test_threads_that_each_use_less_than_an_interval_are_all_sampled(system_jdk):
    with profiles.start_shares(system_jdk, "crowd", "100") as jvm:
        before = procfs.cpu_seconds(jvm.pid)
        profile = profiles.sample(jvm, *PERF, seconds=2, at_least=100)
        used = procfs.cpu_seconds(jvm.pid) - before
    # Some of what the kernel counted was used while jhsdb-c started and finished.
    assert 0.6 * used < profile.summary.taken / 100 < 1.3 * used
    assert profile.summary.missed <= 0.1 * profile.summary.taken


@pytest.mark.parametrize("scene, caller, share", [
    ("kernel", "java.io.FileInputStream.readBytes", 0.9),
    ("long-calls", "testapps.Burn.populate", 0.5)])
def test_a_plain_user_gets_the_kernels_time_under_its_java_frame(system_jdk, launch, scene, caller,
                                                                 share):
    jvm = launch(system_jdk, "Burn", scene, flags=QUIET)
    profile = profiles.Profile()

    def has_enough():
        result = debugger.run("sample", jvm.pid, *PERF, "--format", "folded", "--duration", 1,
                              "--rate", scaled(500), "--thread", "burner", prefix=AS_PLAIN_USER,
                              status=None)
        # The allowance is the user's, so a sampler in another test may be using all of it.
        if "too little memory may be locked" not in result.stderr:
            profile.add(result.stdout, result.stderr)
        return profile.summary.taken >= scaled(500)

    wait_until(has_enough, "enough samples are taken")
    assert profile.share_in("java.lang.Thread.run", caller, "[kernel]") == \
        pytest.approx(share, abs=0.15 / math.sqrt(EFFORT))


def lost_in(messages):
    """No ring holds more than 64 samples."""
    return int(re.search(r"(\d+) of the missed samples lost", messages)[1])


def test_samples_that_find_no_room_are_counted(system_jdk, launch):
    """The kernel reports a loss with its ring's next sample, so the thread leaves that ring."""
    jvm = launch(system_jdk, "Burn", "methods", flags=QUIET)
    burner, processors = procfs.thread_named(jvm.pid, "burner"), os.sched_getaffinity(0)
    os.sched_setaffinity(burner, {min(processors)})
    with profiles.endless(jvm, *PERF, "--rate", 1000, "--format", "folded") as process:
        process.send_signal(signal.SIGSTOP)
        profiles.await_work(jvm, 0.5)
        os.sched_setaffinity(burner, {max(processors)})
        process.send_signal(signal.SIGCONT)
        profiles.await_work(jvm, 0.2)
        profile, messages = finish(process)
    assert 300 * EFFORT < lost_in(messages) <= profile.summary.missed
    assert profile.samples_in("testapps.Burn.work") > 700 * EFFORT


def test_samples_are_counted_as_lost_when_the_sampler_hardly_runs(system_jdk, launch):
    jvm = launch(system_jdk, "Burn", "methods", flags=QUIET)
    with profiles.endless(jvm, *PERF, "--rate", 1000, "--format", "folded") as process:
        for _ in range(5):
            process.send_signal(signal.SIGSTOP)
            profiles.await_work(jvm, 0.3)
            used = procfs.thread_cpu_seconds(process.pid, process.pid)
            process.send_signal(signal.SIGCONT)
            wait_until(lambda: procfs.thread_cpu_seconds(process.pid, process.pid) > used,
                       "it has run", poll_seconds=0)
        profile, messages = finish(process)
    assert 800 * EFFORT < lost_in(messages) <= profile.summary.missed


def test_code_that_is_replaced_before_the_walk_is_not_named(jdk):
    """Each class takes the addresses of the last, while we are too late to see the last one."""
    flags = accuracy.WORKLOADS["deoptimization"].flags + accuracy.WORKLOADS["Parallel"].flags
    parities = set()
    with accuracy.launch(jdk, accuracy.Workload(("Replacing",), flags)) as jvm, \
            debugger.start("sample", jvm.pid, *PERF, "--duration", "1h", "--rate", scaled(1000),
                           "--format", "folded", stdout=subprocess.PIPE,
                           stderr=subprocess.PIPE) as process:
        def await_work(seconds):
            until = procfs.cpu_seconds(jvm.pid) + seconds
            wait_until(lambda: procfs.cpu_seconds(jvm.pid) > until, "it works")

        wait_until(lambda: profiles.is_sampling(jvm, process), "it samples")
        for _ in range(scaled(6)):
            for each in (signal.SIGSTOP, signal.SIGCONT):
                process.send_signal(each)
                await_work(0.1 / EFFORT)
        profile, _ = finish(process)
    for stack in profile.stacks:
        found = re.search(r"outOfLine(Odd|Even);.*Take(\d+)", ";".join(stack))
        if found:
            parities.add((found[1], int(found[2]).bit_count() % 2))
    assert parities == {("Even", 0), ("Odd", 1)}
