"""What diagnose says of limits, errors and the compiler, each beside a healthy twin."""
import os
import re
from pathlib import Path

import pytest
from pytest import mark, param

from harness import cgroups, debugger, findings, health, snapshots
from harness.jvm import Jvm
from harness.privileges import needs_root
from harness.waiting import wait_until

TRAPPING = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=dontinline,*::applyAsInt"]


def limited(jdk, *prefix):
    return {"launcher": [*prefix, jdk.tool("java")]}


@pytest.fixture
def instant(tmp_path):
    """What needs no interval is quicker to ask of a snapshot, which must then have kept it."""
    return lambda jvm: health.report(snapshots.take(jvm, tmp_path / f"snapshot-{jvm.pid}"))


@mark.parametrize("what, flags, message, command", [
    ("heap", ["-Xmx32m"], "Java heap space", "heap"),
    ("classes", ["-XX:MaxMetaspaceSize=12m"], "Metaspace", "memory")])
def test_an_error_that_was_survived(jdk, launch, instant, what, flags, message, command):
    report = instant(launch(jdk, "Pressures", f"{what}=1000000", flags=flags))
    finding = health.alarm(report, "out_of_memory", f"OutOfMemoryError: {message}")
    assert finding["severity"] == "problem" and f"jhsdb-c {command}" in finding["next"]


def test_direct_memory_has_run_out(system_jdk, launch):
    jvm = launch(system_jdk, "Pressures", "exhaust-direct", flags=["-XX:MaxDirectMemorySize=4m"])
    assert health.alarm(health.report(jvm), "out_of_memory", "direct")["threads"] == ["presser"]


def test_a_full_code_cache(jdk, launch, instant):
    jvm = launch(jdk, "Pressures", "compile", flags=[
        "-XX:ReservedCodeCacheSize=2560k", "-XX:-UseCodeCacheFlushing", "-Xbatch",
        "-XX:TieredStopAtLevel=3"])
    wait_until(lambda: "CodeCache is full" in jvm.log(), "the VM warns", 0.05)
    finding = health.alarm(instant(jvm), "limit", "code cache")
    assert finding["severity"] == "problem" and "switched off" in finding["summary"]
    assert re.search(r"found it full \d times?$", findings.text(finding))


@mark.jdks(since=20)
def test_a_code_cache_that_is_flushed_all_the_time(jdk, launch):
    jvm = launch(jdk, "Pressures", "compile", flags=[
        "-XX:ReservedCodeCacheSize=3m", "-Xcomp", "-XX:TieredStopAtLevel=3",
        "-Xlog:gc:file=gc.log"])
    wait_until(lambda: (jvm.directory / "gc.log").read_text().count("CodeCache GC") > 10,
               "the VM collects code", 0.05)
    health.alarm(health.report(jvm), "limit", "code cache")


def test_a_storm_of_deoptimisation(jdk, launch):
    jvm = launch(jdk, "Pressures", "trap", flags=[*TRAPPING, "-XX:PerMethodRecompilationCutoff=4"])
    health.alarm(health.report(jvm), "hot_thread",
                 "interpreter in testapps.Pressures$Branches.applyAsInt")


def test_ordinary_deoptimisation_is_no_storm(system_jdk, launch):
    report = health.report(launch(system_jdk, "Pressures", "trap", flags=TRAPPING))
    assert "deoptimisation" in report["checked"]
    assert "deoptimisation" not in findings.describe(report)


@mark.parametrize("what, most", [("files", "for the file .*/vm.log"),
                                 ("sockets", "sockets in CLOSE_WAIT to 127.0.0.1:{port}")])
def test_descriptors_run_out(system_jdk, launch, instant, what, most):
    options = limited(system_jdk, "prlimit", "--nofile=200")
    twin = instant(launch(system_jdk, "Pressures", f"{what}=100", **options))
    assert health.alarms(twin, "limit") == []
    jvm = launch(system_jdk, "Pressures", f"{what}=1000", **options)
    report = instant(jvm)
    finding = health.alarm(report, "limit", "has run out of descriptors")
    assert re.search("most are " + most.format(port=jvm.ask("port")), finding["summary"])
    assert report["limits"]["descriptors"] == {
        "used": len(os.listdir(f"/proc/{jvm.pid}/fd")), "limit": 200}


def test_mappings_run_out(system_jdk, launch):
    limit = int(Path("/proc/sys/vm/max_map_count").read_text())
    jvm = launch(system_jdk, "Pressures", f"mappings={limit * 87 // 100}")
    report = health.report(jvm)
    assert health.alarm(report, "limit", "vm.max_map_count")["severity"] == "suspect"
    assert report["limits"]["mappings"] == {
        "used": pytest.approx(Path(f"/proc/{jvm.pid}/maps").read_text().count("\n"), abs=20),
        "limit": limit}


def assert_out_of_threads(jvm, limit):
    report = health.report(jvm)
    finding = health.alarm(report, "limit", f"of the 80 that {limit} allows")
    leaked = sum(name.startswith("leaked-") for name in names_of_threads(jvm))
    assert f'{leaked} are threads named "leaked-*"' in finding["evidence"]
    health.alarm(report, "out_of_memory", "native thread")


def names_of_threads(jvm):
    return [path.read_text() for path in Path(f"/proc/{jvm.pid}/task").glob("*/comm")]


@needs_root
def test_the_cgroup_has_no_more_pids(system_jdk):
    with cgroups.temporary("pids") as group:
        (group.parent / "pids.max").write_text("80")
        with Jvm(system_jdk, "Pressures", "threads=200",
                 **limited(system_jdk, *group.prefix)) as jvm:
            assert_out_of_threads(jvm, "its cgroup's pids.max")


@needs_root
def test_diagnose_names_a_frozen_cgroup(system_jdk):
    with cgroups.temporary("freezer") as group, \
            Jvm(system_jdk, "Slowdowns", "busy", **limited(system_jdk, *group.prefix)) as jvm:
        with group.frozen():
            text = debugger.run("diagnose", jvm.pid, "--strict", status=3).stdout
        assert jvm.ask("ping") == "pong"
    assert text.startswith("PROBLEM (limit): the JVM has been frozen with its cgroup")


@needs_root
def test_the_user_has_no_more_threads(system_jdk, launch):
    user = 61000 + os.getpid() % 4000
    prefix = ["prlimit", "--nproc=80", "setpriv", f"--reuid={user}", "--inh-caps=+dac_override",
              "--ambient-caps=+dac_override"]
    jvm = launch(system_jdk, "Pressures", "threads=200", flags=["-XX:-UsePerfData"],
                 **limited(system_jdk, *prefix))
    assert_out_of_threads(jvm, "its user's `ulimit -u`")


@needs_root
@mark.parametrize("args", [param(["spin"], id="busy"), param([], id="idle")])
def test_throttling(system_jdk, args):
    with cgroups.temporary("cpu") as group, \
            Jvm(system_jdk, "Pressures", *args, **limited(system_jdk, *group.prefix)) as jvm:
        group.limit_cpu(0.1)
        report = health.report(jvm)
    assert report["cpu"]["allowed"] == 0.1
    assert report["cpu"]["used"] == pytest.approx(0.1 if args else 0, abs=0.03)
    assert [each["severity"] for each in health.alarms(report, "limit")] == ["problem"] * len(args)
