"""The short form of `make accuracy`: several workloads at once, against their class files."""
from pytest import mark, param

from harness import accuracy, debugger, stacks
from harness.accuracy import WORKLOADS, Workload
from harness.effort import EFFORT, scaled
from harness.waiting import wait_until

# Those that force safepoints are left out, since the others would mostly be found waiting.
MIXED = ["streams", "exceptions", "calls", "intrinsics", "jni", "foreign"]


def test_a_single_stop_is_whole_and_invents_no_call(jdk):
    apps = tuple(app for name in MIXED if WORKLOADS[name].runs_on(jdk)
                 for app in WORKLOADS[name].apps)
    flags = ("-XX:-OmitStackTraceInFastThrow", *accuracy.EAGER_COMPILATION)
    # Under emulation, javap takes over a minute on the JDK's classes.
    callers, least_calls = (("testapps/",), 15) if EFFORT < 1 else (("",), 100)
    result = accuracy.measure(jdk, Workload(apps, flags), scaled(200), "held", callers)
    assert result.calls_checked > least_calls and len(result.tops) >= 3
    assert not result.impossible_calls, "\n".join(result.impossible_calls[:3])
    failures = [example for group in result.failures.values() for example in group]
    assert len(failures) <= 2 + result.tops.total() // 400, "\n".join(failures[:5])


@mark.jdks(since=11, until=11)
def test_code_that_graal_compiled_is_whole_and_invents_no_call(jdk):
    """Graal starts in the interpreter, so it is given only the app's own methods."""
    flags = (*accuracy.GRAAL, *accuracy.EAGER_COMPILATION, "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=compileonly,testapps/*.*")
    with accuracy.launch(jdk, Workload(("Calls",), flags)) as jvm:
        wait_until(lambda: any(frame.get("compiler") == "JVMCI"
                               for thread in debugger.dump(jvm)["threads"]
                               for frame in thread["frames"]), "Graal's code runs")
        result = accuracy.measure_running(jvm, scaled(200), "held", callers=("testapps/",))
    assert result.calls_checked and not result.impossible_calls, result.impossible_calls[:3]
    assert len(result.broken_stops) <= 2, result.failures


@mark.parametrize("collector", [
    "G1", "Parallel", param("Z", marks=mark.jdks(since=17)),
    param("Shenandoah", marks=mark.jdks(since=17))])
def test_decoding_after_the_release_equals_a_held_decoding(jdk, collector):
    """Objects move, and classes and code are unloaded, between a stop and its decoding."""
    unloading, moving = WORKLOADS["deoptimization"], WORKLOADS[collector]
    workload = Workload(unloading.apps + moving.apps, unloading.flags + moving.flags)
    result = accuracy.measure(jdk, workload, scaled(50), "compare", callers=())
    assert result.stops == scaled(50) and result.share_whole >= 0.9
    assert result.compared >= 0.6 * result.stops
    assert not result.differences, "\n".join(result.differences[:3])


@mark.parametrize("collector", ["Parallel", param("Shenandoah", marks=mark.jdks(named="system"))])
def test_what_the_sampler_keeps_never_outlives_the_code(jdk, collector):
    workload = Workload(("Replacing",), WORKLOADS["deoptimization"].flags
                        + WORKLOADS[collector].flags)

    def has_sampled_compiled_code():
        result = accuracy.measure_running(jvm, scaled(500), "ptrace")
        assert result.share_whole >= 0.98, result.failures
        assert result.compared >= 0.8 * result.stops
        assert not result.differences, "\n".join(result.differences[:3])
        return any(kind.startswith("compiled") for kind in result.tops)

    with accuracy.launch(jdk, workload) as jvm:
        wait_until(has_sampled_compiled_code, "the samples reach compiled code")


def breakdowns(result):
    """On one processor a carrier may stand still through several stops, which count as one."""
    return sum(stop - 1 not in result.broken_stops for stop in result.broken_stops)


@mark.jdks(since=21)
@mark.parametrize("mode, least_whole", [
    ("default", 0.9), ("held", 0.9), ("ptrace", 0.9), ("perf", 0.3)])
def test_virtual_threads_that_freeze_and_thaw_invent_no_call(jdk, mode, least_whole):
    """Often some thread's frames are on the move. Only a perf sample has a gap for that."""
    callers = ("testapps/",) if EFFORT < 1 else ("testapps/", "jdk/internal/vm/")
    result = accuracy.measure(jdk, WORKLOADS["virtual"], scaled(300), mode, callers, least_calls=6)
    assert not result.impossible_calls, "\n".join(result.impossible_calls[:3])
    assert result.share_whole >= least_whole * min(1, 0.5 + EFFORT / 2), result.failures
    if mode == "default":
        assert breakdowns(result) <= result.stops / 20, result.failures
    if mode == "ptrace":
        assert result.compared >= result.share_whole * result.stops / 2
        assert not result.differences, "\n".join(result.differences[:3])


@mark.jdks(since=21)
@mark.parametrize("collector", ["G1", "Z"])
def test_a_single_stop_has_each_frame_of_a_freezing_or_thawing_thread_once(jdk, collector):
    """The threads' names give their true depth. The small heap is often being collected."""
    levels = WORKLOADS["levels"]
    results = []

    def has_met_each_position():
        results.append(accuracy.measure_running(jvm, scaled(200), "held"))
        assert not results[-1].wrong_depths, "\n".join(results[-1].wrong_depths[:3])
        assert breakdowns(results[-1]) <= 2 + results[-1].stops // 40, results[-1].failures
        met = {position for result in results for position in result.depths_checked}
        return met >= {"freezing", "thawing", "returning"}

    flags = (*levels.flags, f"-XX:+Use{collector}GC", *(["-Xmn2m"] if collector == "G1" else []))
    with accuracy.launch(jdk, levels._replace(flags=flags)) as jvm:
        wait_until(has_met_each_position, "the stops meet a freeze and both kinds of thaw")


@mark.jdks(since=21)
def test_a_dump_waits_for_a_carrier_that_needs_a_collection_to_freeze(jdk):
    flags = (*WORKLOADS["virtual"].flags, "-XX:+UseSerialGC", "-Xmn256k")
    with accuracy.launch(jdk, WORKLOADS["virtual"]._replace(flags=flags)) as jvm:
        result = accuracy.measure_running(jvm, scaled(400))
    assert breakdowns(result) <= 4 + result.stops // 25, result.failures
    assert result.share_whole >= 0.75, result.failures


def test_small_inlined_callees_show_with_debug_non_safepoints(any_jdk, launch):
    jvm = launch(any_jdk, "Workloads", "Arithmetic", flags=[
        "-XX:-TieredCompilation", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"])

    def caught_in_the_callee():
        frames = stacks.thread_named(debugger.dump(jvm, "--thread", "worker"), "worker")["frames"]
        is_inlined = frames[0]["kind"] == "inlined" and frames[0].get("approximate")
        return is_inlined and frames[0]["name"] == "testapps.WorkArithmetic.mix" and frames

    frames = wait_until(caught_in_the_callee, "a stop between two safepoints shows the callee")
    assert frames[1]["name"] == "testapps.WorkArithmetic.run"
