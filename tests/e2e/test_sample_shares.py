"""Where `sample` says that time goes, against programs whose use of it is known."""
import math
import os
import re

import pytest

from harness import binaries, debugger, machine, plugins, procfs, profiles
from harness.effort import EFFORT, scaled
from harness.privileges import needs_perf_events
from harness.waiting import TIMEOUT, wait_until

FAST = ["--rate", scaled(2000)]
# Three points are four standard deviations of this many samples.
MANY, POINTS = scaled(4000), 0.03 / math.sqrt(EFFORT)
JNI_CALLERS = ["java.lang.Thread.run", "testapps.Burn.throughJni", "testapps.Burn.inC",
               "Java_testapps_Burn_inC"]
ONE_PROCESSOR = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
QUIET = ["-XX:TieredStopAtLevel=1"]  # the compiler has soon finished

pytestmark = needs_perf_events


@pytest.fixture(params=profiles.ENGINES)
def engine(request):
    return ["--engine", request.param]


def test_time_in_c_shows_above_its_java_callers(jdk, launch):
    jvm = launch(jdk, "Burn", "jni", flags=QUIET)
    profiles.await_work(jvm, 0.2 / EFFORT)  # its warm-up
    profile = profiles.sample(jvm, *FAST, at_least=scaled(500))
    in_c = {stack: count for stack, count in profile.stacks.items() if stack[-1] == "burn_in_c"}
    placed = profile.by_thread()["burner"] - profile.samples_in("[burner]", profiles.NOT_SAMPLED)
    assert placed > profile.stacks.total() / 2
    assert sum(in_c.values()) > 0.95 * placed
    for stack in in_c:
        assert [frame for frame in stack if frame in JNI_CALLERS] == JNI_CALLERS
        assert stack[0] == "[burner]" and "[incomplete]" not in stack
    assert "idle" not in profile.by_thread() and "Finalizer" not in profile.by_thread()
    jvm.assert_unharmed()


def test_split_between_methods(system_jdk, launch):
    jvm = launch(system_jdk, "Burn", "methods")
    profiles.await_work(jvm, 0.2 / EFFORT)  # its warm-up
    profile = profiles.sample(jvm, *FAST, "--thread", "burner", at_least=MANY, seconds=1)
    assert profile.share_in("testapps.Burn.seventy") == pytest.approx(0.7, abs=POINTS)
    assert profile.share_in("testapps.Burn.thirty") == pytest.approx(0.3, abs=POINTS)


def test_split_between_threads_and_their_total(system_jdk, launch, engine):
    jvm = launch(system_jdk, "Burn", "threads", flags=QUIET)
    before = procfs.cpu_seconds(jvm.pid)
    profile = profiles.sample(jvm, *engine, "--rate", 200, at_least=100,
                              seconds=2 / math.sqrt(EFFORT))
    used = procfs.cpu_seconds(jvm.pid) - before
    threads = profile.by_thread()
    assert threads["seventy"] / (threads["seventy"] + threads["thirty"]) == \
        pytest.approx(0.7, abs=POINTS)
    # Some of what the kernel counted was used while jhsdb-c started and finished.
    assert 0.7 * used <= profile.stacks.total() / 200 <= used + 0.05


@pytest.mark.parametrize("prefix", [[], ONE_PROCESSOR], ids=["anywhere", "one-processor"])
def test_cpu_time_goes_to_the_work_and_not_to_the_sleep_after_it(system_jdk, launch, prefix,
                                                                 engine):
    jvm = launch(system_jdk, "Burn", "bursts", flags=QUIET,
                 launcher=[*prefix, system_jdk.tool("java")])
    profile = profiles.sample(jvm, *engine, "--rate", scaled(500), "--thread", "burner",
                              at_least=150, prefix=prefix)
    # It sleeps for two thirds of the time, and going to sleep takes some CPU time too.
    assert profile.share_in("testapps.Burn.seventy") > 0.75


def test_time_in_the_kernel_goes_to_the_system_call_even_when_preempted(system_jdk, launch, engine):
    jvm = launch(system_jdk, "Burn", "kernel", launcher=[*ONE_PROCESSOR, system_jdk.tool("java")])
    profile = profiles.sample(jvm, *engine, *FAST, "--thread", "burner", at_least=1000,
                              prefix=ONE_PROCESSOR)
    # Some C libraries leave no frame for read() itself.
    in_call = sum(count for stack, count in profile.stacks.items()
                  if "java.io.FileInputStream.readBytes" in stack
                  and stack[-1].startswith(("read", "libc.so", "__")) and stack[-1] != "readBytes")
    assert profile.share_in("java.io.FileInputStream.readBytes") > 0.85
    # With ptrace, native frames come from a moment after the look, by when the call may be over.
    assert in_call > (0.4 if "ptrace" in engine else 0.6) * profile.stacks.total()


def test_long_system_calls_get_all_their_time(system_jdk, launch, engine):
    jvm = launch(system_jdk, "Burn", "long-calls", flags=QUIET)
    profile = profiles.sample(jvm, *engine, "--rate", 500, "--thread", "burner",
                              at_least=scaled(800), seconds=1)
    assert profile.share_in("testapps.Burn.populate") == pytest.approx(0.5, abs=4 * POINTS)


def test_a_sample_has_the_name_that_its_thread_had_then(system_jdk, launch, engine):
    jvm = launch(system_jdk, "Burn", "tasks", flags=QUIET)
    profile = profiles.sample(jvm, *engine, "--rate", 200, "--thread", "task-30", at_least=60,
                              seconds=1.5)
    assert profile.share_in("[task-30]", "testapps.Burn.thirty") > 0.8


def test_brief_threads_count_only_while_they_live(system_jdk, launch, engine):
    jvm = launch(system_jdk, "Burn", "brief", flags=QUIET)
    threads = profiles.sample(jvm, *engine, "--mode", "wall", "--rate", scaled(1000),
                              seconds=1).by_thread()
    # No two are ever alive together, and "idle" is alive throughout.
    assert 0 < threads["brief"] + threads["[other threads]"] < 1.1 * threads["idle"]


def test_the_collector_and_the_compiler_are_sampled(system_jdk, launch):
    jvm = launch(system_jdk, "Workloads", "Allocation", "Replacing", flags=["-Xmx32m"])
    seen = set()

    def sees_both():
        seen.update(name[:9] for name in profiles.sample(jvm, *FAST).by_thread())
        return {"GC Thread", "C1 Compil", "worker"} <= seen

    wait_until(sees_both, "the VM's own threads are sampled", poll_seconds=0)


def test_wall_mode_counts_every_thread_alike_and_leaves_blocked_ones_alone(jdk, launch, engine):
    jvm = launch(jdk, "Burn", "crowd", "20", flags=QUIET)
    wait_until(lambda: "readBytes" in debugger.run("stack", jvm.pid, "--thread", "main").stdout,
               "the main thread reads its input")
    dump = debugger.dump(jvm)
    blocked = {thread["name"]: thread for thread in dump["threads"]
               if thread["name"] in ("worker-7", "main", "Finalizer")}
    wait_until(lambda: all(procfs.task(jvm.pid, each["nid"]).state == "S"
                           for each in blocked.values()), "they wait again")
    before = {name: procfs.context_switches(jvm.pid, each["nid"]) for name, each in blocked.items()}
    profile = profiles.sample(jvm, *engine, "--mode", "wall", "--rate", 50, seconds=0.4 / EFFORT)
    threads = profile.by_thread()
    for name, thread in blocked.items():
        (stack,) = (stack for stack in profile.stacks if stack[0] == f"[{name}]")
        assert len(stack) == 1 + len(thread["frames"])
        assert all(frame.get("name", ours) == ours
                   for frame, ours in zip(thread["frames"], stack[:0:-1]))
        # One whose registers are needed is stopped once, which takes three switches or so.
        switches = procfs.context_switches(jvm.pid, thread["nid"]) - before[name]
        assert switches <= (6 if name == "main" or machine.IS_AARCH64 else 0), name
    assert {thread["name"] for thread in dump["threads"] if thread["java"]
            and "Compiler" not in thread["name"]} <= set(threads)
    assert {threads[name] for name in [*blocked, "burner", "idle"]} == {threads["idle"]}
    assert threads["idle"] == pytest.approx(50 * profile.summary.seconds, abs=5)
    assert profile.samples_in("[burner]", "testapps.Burn.seventy") > 0.8 * threads["burner"]


def test_libraries_that_are_loaded_and_replaced_meanwhile(system_jdk, launch, tmp_path, engine):
    """They are alike but for a name, so that each is loaded where the last one was."""
    names = ["burner_a", "burner_b", "burner_c"]
    paths = [plugins.build(tmp_path / f"lib{name}.so", "burner.c", f"-DBURNER={name}")
             for name in names]
    jvm = launch(system_jdk, "Burn", "libraries", *map(str, paths), flags=QUIET)
    with profiles.endless(jvm, *engine, *FAST, "--thread", "burner",
                          "--format", "folded") as process:
        for _ in names:
            assert jvm.ask("next") == "loaded"
            profiles.await_work(jvm, 0.2)
        process.terminate()
        output, messages = process.communicate(timeout=TIMEOUT)
    profile = profiles.Profile().add(output.decode(), messages.decode())
    for name in names:
        assert profile.samples_in(name, "enter", "testapps.Burn.inLibrary") >= 20, name
    # A library's start-up code has no unwind rules.
    assert profile.summary.incomplete <= 2


def test_code_without_symbols_adds_up_and_without_rules_is_marked(system_jdk, launch, tmp_path,
                                                                  engine):
    stripped = plugins.build(tmp_path / "libstripped.so", "burner.c")
    start = int(re.search(r"(\w+) t burner", binaries.tool("nm", stripped))[1], 16)
    binaries.strip(stripped)
    bare = plugins.build(tmp_path / "libbare.so", "burner.c", "-g0", "-fno-unwind-tables",
                         "-fno-asynchronous-unwind-tables")
    jvm = launch(system_jdk, "Burn", "libraries", str(stripped), str(bare), flags=QUIET)
    jvm.ask("next")
    profile = profiles.sample(jvm, *engine, *FAST, "--thread", "burner", at_least=400)
    assert profile.share_in(f"libstripped.so+{start:#x}", "enter") > 0.9
    jvm.ask("next")
    profile = profiles.sample(jvm, *engine, *FAST, "--thread", "burner", at_least=400)
    assert profile.summary.incomplete > 0.9 * profile.summary.taken
    assert profile.share_in("[incomplete]", "testapps.Burn.inLibrary", "[unknown]", "burner") > 0.9
