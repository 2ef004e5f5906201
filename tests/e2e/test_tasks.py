"""Waits for threads, futures and pools, in scenes whose state is known by construction."""
from pytest import mark, param

from harness import cores, debugger, findings

HOLDERS = ["join", "get", "async", "stages", "stage", "forked"]
STARVED = ["linked", "array", "deque", "transfer", "wrapped", "scheduled", "fork-join", "copied",
           "common"]
UNPROVED = ["growing", "timed", "latched"]
ONE_CARRIER = "-Djdk.virtualThreadScheduler.parallelism=1"
TWO_COMMON_WORKERS = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=2"
COMPILED = ["-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,*Future*::*",
            "-XX:CompileCommand=compileonly,*ForkJoinTask::*",
            "-XX:CompileCommand=compileonly,*Thread::join*",
            "-XX:CompileCommand=compileonly,*ThreadPoolExecutor*::run*"]
MODES = [param([], id="interpreted"), param(COMPILED, id="compiled")]


def live_and_core(jdk, scene, flags=()):
    with cores.small_jvm(jdk, "Tasks", scene, flags=flags) as jvm, cores.scratch() as directory:
        live = debugger.dump(jvm)
        return [live, debugger.dump(cores.kernel_core(jvm, directory / "core"))]


def workers(pool):
    return [f"{pool}-0", f"{pool}-1"]


CYCLES = sorted([[name, f"{name}-0"] for name in HOLDERS] + [*map(workers, STARVED)])


def threads_of(dump, kind, severity):
    return sorted(sorted(each["threads"]) for each in findings.about(dump, kind)
                  if each["severity"] == severity)


@mark.parametrize("flags", MODES)
def test_cycles_through_futures_and_starved_pools(jdk, flags):
    for dump in live_and_core(jdk, "hung", [*flags, TWO_COMMON_WORKERS]):
        assert threads_of(dump, "deadlock", "problem") == CYCLES
        assert threads_of(dump, "starved_pool", "problem") == sorted(
            [[f"{name}-0"] for name in ["get", "async", "stages", "stage"]]
            + [*map(workers, STARVED)])
        assert threads_of(dump, "starved_pool", "suspect") == sorted(map(workers, UNPROVED))
        for pool in {*STARVED, *UNPROVED} - {"scheduled", "latched"}:
            assert findings.one(dump, "starved_pool", *workers(pool))["summary"].endswith(
                "wait for tasks in its own queue; 2 tasks are queued")
        assert "may still grow" in findings.text(findings.one(dump, "starved_pool", "growing-0"))


@mark.parametrize("collector", [
    "-XX:+UseG1GC", param("-XX:+UseZGC", marks=mark.jdks(since=17)),
    param("-XX:+UseShenandoahGC", marks=mark.jdks(since=17))])
def test_after_a_collection(jdk, launch, collector):
    jvm = launch(jdk, "Tasks", "hung", flags=[collector, "-Xmx128m", TWO_COMMON_WORKERS])
    jvm.ask("gc")
    dump = debugger.dump(jvm)
    assert threads_of(dump, "deadlock", "problem") == CYCLES
    assert "2 tasks are queued" in findings.one(dump, "starved_pool", "scheduled-0")["summary"]


def test_healthy_waits_raise_no_alarm(jdk):
    for dump in live_and_core(jdk, "healthy"):
        assert findings.alarms(dump) == []
        note = findings.one(dump, "contention", "promised")
        assert "no thread or queued task is known to complete" in note["summary"]
        assert sorted(note["threads"]) == ["either", "promised"]


def test_pools_under_load_have_no_problem(jdk, launch):
    jvm = launch(jdk, "Tasks", "loaded")
    for dump in debugger.dumps(jvm, "--count", 30, "--interval", "0.01"):
        assert [each for each in findings.of(dump) if each["severity"] == "problem"] == []


def test_lists_that_loop_give_a_partial_finding(jdk):
    flags = ["--add-opens=java.base/java.util.concurrent=ALL-UNNAMED"] if jdk.major > 8 else []
    for dump in live_and_core(jdk, "damaged", flags):
        assert threads_of(dump, "starved_pool", "problem") == [workers("looped")]
        assert findings.one(dump, "contention", "promised")["severity"] == "note"


@mark.jdks(since=21)
@mark.parametrize("flags", MODES)
def test_cycles_through_virtual_threads(jdk, flags):
    for dump in live_and_core(jdk, "virtual", flags):
        assert threads_of(dump, "deadlock", "problem") == [
            ["async", "async-0"], ["get", "get-0"], ["join", "join-0"], workers("mutual"),
            ["platform", "platform-0"], workers("pooled")]
        assert threads_of(dump, "starved_pool", "problem") == [workers("pooled")]


@mark.jdks(since=21)
@mark.parametrize("scene, severity", [("pinned-join", "problem"), ("pinned-latch", "suspect")])
def test_every_carrier_is_pinned(jdk, scene, severity):
    for dump in live_and_core(jdk, scene, [ONE_CARRIER]):
        starved = findings.one(dump, "starved_pool", "pinned")
        assert starved["severity"] == severity
        assert starved["summary"].endswith("1 virtual thread waits for a carrier")
        assert threads_of(dump, "deadlock", "problem") == \
            ([["pinned", "starved"]] if severity == "problem" else [])
