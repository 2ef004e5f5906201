"""What diagnose says of the collector, against the VM's own log and states that are staged."""
import re
import time

import pytest
from pytest import mark, param

from harness import cores, findings, health, jdk_copies, snapshots
from harness.jvm import Jvm
from harness.waiting import wait_until

SMALL = ["-Xmx64m", "-XX:+UnlockExperimentalVMOptions"]
FULL_OF_LIVE_DATA = ["keep=56", "turn-over=40000"]
SERIAL = [*SMALL, "-XX:+UseSerialGC"]
MIB = 1 << 20


def logging(jdk):
    return ["-Xloggc:gc.log"] if jdk.major < 9 else ["-Xlog:gc:file=gc.log"]


def await_log(jvm, pattern, count):
    def text():
        return (jvm.directory / "gc.log").read_text()
    wait_until(lambda: len(re.findall(pattern, text())) >= count, f"the log has {pattern}", 0.05)


def logged_share(jvm, begin, end):
    """Of the time between those two uptimes."""
    pauses = re.findall(r"\[([\d.]+)s\].* Pause .* ([\d.]+)ms",
                        (jvm.directory / "gc.log").read_text())
    return sum(max(0, min(float(at), end) - max(float(at) - float(ms) / 1000, begin))
               for at, ms in pauses) / (end - begin)


def thrashing(jdk, launch, flags=SERIAL):
    jvm = launch(jdk, "Pressures", *FULL_OF_LIVE_DATA, flags=[*flags, *logging(jdk)])
    await_log(jvm, "Full", 8)
    return jvm


def assert_full_heap(report):
    finding = health.alarm(report, "gc_pressure", "the heap is full of live data")
    assert "jhsdb-c heap" in finding["next"]
    assert 56 <= float(re.search(r"at least ([\d.]+) MiB of 64", findings.text(finding))[1]) < 64
    return finding


def test_a_heap_full_of_live_data(jdk, launch):
    jvm = thrashing(jdk, launch, [*SMALL, "-XX:+UseG1GC", "-XX:+PerfDisableSharedMem"])
    finding = assert_full_heap(health.report(jvm))
    assert finding["severity"] == "problem" and f"`jhsdb-c heap {jvm.pid}`" in finding["next"]
    jvm.process.kill()


@mark.parametrize("flag, error", [("-XX:+UsePerfData", 0.06), ("-XX:-UsePerfData", 0.15)])
def test_the_share_is_that_of_the_log(system_jdk, launch, flag, error):
    jvm = launch(system_jdk, "Pressures", "turn-over=8000",
                 flags=[*SERIAL, "-Xmn1m", flag, *logging(system_jdk)])
    report = health.report(jvm)
    end = report["uptime_us"] / 1e6
    assert report["collections"]["in_interval"]["share"] == pytest.approx(
        logged_share(jvm, end - report["interval_us"] / 1e6, end), abs=error)
    finding = findings.one(report, "gc_pressure")
    assert "allocates fast" in finding["summary"] and "-Xmn" in finding["next"]
    assert ("-XX:-UsePerfData" in str(report["unchecked"])) == (flag == "-XX:-UsePerfData")


@mark.parametrize("args, flags, words", [
    param(["keep=10", "request"], ["-XX:+UseParallelGC"], "System.gc()", id="requests"),
    param(["keep=10", "request"], ["-XX:+UseSerialGC", "-XX:-UsePerfData"], "System.gc()",
          id="requests-without-perf-data"),
    param(["keep=30", "load"], ["-XX:+UseSerialGC", "-XX:MaxMetaspaceSize=1m"], "metaspace",
          id="metaspace"),
    param(["keep=20", "allocate=2000000"], ["-XX:+UseG1GC"], "humongous", id="humongous")])
def test_the_cause_is_told(system_jdk, launch, args, flags, words):
    jvm = launch(system_jdk, "Pressures", *args, flags=[*SMALL, *flags, *logging(system_jdk)])
    await_log(jvm, "Pause", 10)
    assert words in findings.one(health.report(jvm), "gc_pressure")["summary"]


@mark.parametrize("collector, keep, logged, words", [
    param("Z", 20, "Allocation Stall", "allocation stalls", marks=mark.jdks(since=11)),
    param("Shenandoah", 50, "Degenerated", "degenerated cycles", marks=mark.jdks(since=17))])
def test_a_concurrent_collector_falls_behind(jdk, launch, collector, keep, logged, words):
    flags = [*SMALL, f"-XX:+Use{collector}GC", "-XX:+IgnoreUnrecognizedVMOptions",
             "-XX:-ShenandoahPacing", *logging(jdk)]
    if jdk.major == 11:  # its ZGC holds 32 MB in reserve
        flags.append("-Xmx96m")
    jvm = launch(jdk, "Pressures", f"keep={keep}", flags=flags)
    jvm.tell("allocate")
    await_log(jvm, logged, 3)
    finding = health.alarm(health.report(jvm), "gc_pressure", words)
    assert "its threads use" in findings.text(finding)
    jvm.process.kill()


def test_one_collection_outlasts_the_interval(system_jdk, launch):
    """A signal stretches it."""
    jvm = launch(system_jdk, "Pressures", "keep=150",
                 flags=["-XX:+UseSerialGC", "-Xlog:gc,gc+start:file=gc.log"])
    jvm.tell("gc")
    wait_until(lambda: "System.gc" in (jvm.directory / "gc.log").read_text(), "it collects")
    with jvm.stopped():
        report = health.report(jvm)
    assert report["collections"]["in_interval"] == {
        "count": 0, "full": 0, "share": pytest.approx(1, abs=0.02)}
    assert "the one under way began" in findings.text(health.alarm(report, "gc_pressure", ""))


def test_a_snapshot_and_a_core_tell_of_thrashing(system_jdk, launch):
    jvm = thrashing(system_jdk, launch)
    with cores.scratch() as directory:
        snapshot = snapshots.take(jvm, directory / "snapshot")
        core = cores.kernel_core(jvm, directory / "core")
        for target in snapshot, core, snapshots.take(core, directory / "shrunk"):
            report = health.report(target)
            assert "was not watched" in findings.text(assert_full_heap(report))
            assert ("descriptors" in report["limits"]) == (target is snapshot)


def test_a_stripped_jvm_thrashes(system_jdk):
    with jdk_copies.temporary(system_jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        with Jvm(copy, "Pressures", *FULL_OF_LIVE_DATA, flags=[*SERIAL, *logging(copy)]) as jvm:
            await_log(jvm, "Full", 8)
            assert assert_full_heap(health.report(jvm))["severity"] == "problem"


def test_a_busy_jvm_that_allocates_fast_is_healthy(jdk, launch):
    jvm = launch(jdk, "Pressures", "allocate=100", flags=["-Xms256m", "-XX:+UseSerialGC"])
    report = health.report(jvm)
    assert report["collections"]["in_interval"]["count"] > 0
    assert health.alarms(report, "gc_pressure", "limit", "out_of_memory") == []


@mark.parametrize("collector", [
    "Parallel", param("ConcMarkSweep", marks=mark.jdks(until=13)),
    param("Z", marks=mark.jdks(since=11)), param("Shenandoah", marks=mark.jdks(since=17))])
def test_the_figures_of_a_quiet_jvm(jdk, launch, collector, tmp_path):
    began = time.monotonic()
    jvm = launch(jdk, "Pressures", "keep=40",
                 flags=["-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC"])
    jvm.ask("gc")
    jvm.ask("code")
    code = int(jvm.ask("code"))
    report = health.report(snapshots.take(jvm, tmp_path / "snapshot"))
    scale = 1.8 if collector == "Z" else 1  # its references are twice as wide
    for figure in "used", "after_collection":
        assert 40 * scale <= report["java_heap"][figure] / MIB < 60 * scale
    assert report["java_heap"]["max"] == 256 * MIB
    assert report["collections"]["since_start"]["count"] > 0
    assert 0 < report["uptime_us"] / 1e6 < time.monotonic() - began
    assert report["limits"]["code_cache"]["used"] == pytest.approx(code, rel=0.1)
