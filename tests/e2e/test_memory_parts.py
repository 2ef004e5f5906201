"""The parts of `memory`, against planted amounts, /proc and Native Memory Tracking."""
import re
from pathlib import Path

import pytest

from harness import cgroups, cores, debugger, findings, footprints, heaps, jdk_copies, procfs
from harness import snapshots
from harness.footprints import KIB, MIB, kernel_total, part, report, rows, unattributed
from harness.jvm import Jvm
from harness.privileges import needs_root
from harness.waiting import wait_until

COLLECTORS = heaps.HEAP_KINDS[:8]
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:-ExplicitGCInvokesConcurrent"]
PLANTS = ["heap", "classes", "workers", "native-threads", "file", "shared", "anonymous"]
FILE_PAGES = 128 * KIB  # of libjvm and the class archive, which any reader may have to map
CACHED = "(ended, and kept by glibc for new threads)"


def plant(jvm, *names):
    for name in names:
        assert jvm.ask(name) == "planted"


def near(size, slack):
    return pytest.approx(size + slack / 2, abs=slack / 2)


def assert_planted(found):
    assert part(found, "java_heap")["resident"] >= 48 * MIB
    assert 48 * MIB <= part(found, "java_heap")["used"] <= part(found, "java_heap")["committed"]
    assert part(found, "java_heap")["limit"] == 256 * MIB
    assert rows(found, "metaspace")["class space"]["resident"] >= 4000 * 400
    assert rows(found, "metaspace")["other metadata"]["resident"] >= 4000 * 400
    stacks = rows(found, "thread_stacks")
    assert (stacks["pool-*-worker-*"]["count"], stacks["pool-*-worker-*"]["resident"]) == (
        20, near(10 * MIB, MIB))
    assert part(found, "other_mmap")["rows"][0]["resident"] == near(40 * MIB, 64 * KIB)
    assert unattributed(found) == near(40 * MIB, MIB)


@pytest.fixture(scope="module")
def planted(jdk):
    with Jvm(jdk, "Footprint") as jvm:
        plant(jvm, *PLANTS)
        yield jvm


def test_planted_amounts(planted):
    with planted.stopped():
        found = report(planted)
        assert found["resident"] == pytest.approx(kernel_total(planted.pid), abs=FILE_PAGES)
        assert found["swapped"] == kernel_total(planted.pid, "Swap")
        assert part(found, "thread_stacks")["count"] == len(procfs.thread_ids(planted.pid))
    assert found["counts"] == "resident_pages" and not findings.alarms(found)
    assert_planted(found)
    codec = rows(found, "thread_stacks")["codec-*"]
    assert (codec["count"], codec["resident"]) == (4, near(4 * MIB, 128 * KIB))
    files = rows(found, "mapped_files")
    assert files[f"{planted.directory}/planted file.bin (deleted)"]["resident"] == 12 * MIB
    assert [row["resident"] for name, row in files.items() if "/dev/shm/" in name] == [8 * MIB]


def test_the_text_is_the_same_at_the_prompt(planted):
    for text in debugger.run("memory", planted.pid).stdout, debugger.commands(planted, "memory"):
        assert re.search(r"^Resident: [\d.]+ MiB, with .* in huge pages; .* in swap", text, re.M)
        assert re.search(r"%  Java heap: [\d.]+ MiB used, [\d.]+ MiB committed, 256 MiB at", text)
        assert re.search(r" 1[01][.\d]* MiB  20 x pool-\*-worker-\*\n", text)


def test_the_stacks_of_ended_threads(jdk, launch):
    jvm = launch(jdk, "Footprint", flags=["-Xint"])
    plant(jvm, "ended")
    wait_until(lambda: rows(report(jvm), "thread_stacks").get(CACHED, {}).get("count") == 5,
               "glibc keeps five stacks")


def assert_as_tracked(jvm, is_zgc=False):
    plant(jvm, "heap")
    jvm.ask("gc")
    tracked = footprints.tracked_ranges(jvm)
    with jvm.stopped():
        before = kernel_total(jvm.pid)
        found = report(jvm)
        counted = found["resident"] + found.get("counted_again", 0)
        assert counted == pytest.approx(before, abs=FILE_PAGES)
        if is_zgc:  # the proportional size divides each page among its mappings
            smaps = Path(f"/proc/{jvm.pid}/smaps").read_text()
            shares = re.findall(r"java_heap.*\n(?:.*\n)+?Pss: +(\d+)", smaps)
            assert part(found, "java_heap")["resident"] == pytest.approx(
                sum(map(int, shares)) * KIB, abs=256 * KIB)
        for kind in ["metaspace", "code_cache", "gc"] + ["java_heap"] * (not is_zgc):
            expected = sum(footprints.present_bytes(jvm.pid, *each) for each in tracked[kind])
            assert part(found, kind)["resident"] == pytest.approx(expected, abs=64 * KIB), kind
    assert 48 * MIB <= part(found, "java_heap")["used"] <= 64 * MIB
    assert unattributed(found) < 512 * KIB and not findings.alarms(found)


@pytest.mark.parametrize("collector", COLLECTORS)
def test_each_collector_against_tracking(jdk, launch, collector):
    flags = [*FLAGS, *collector, "-XX:NativeMemoryTracking=detail"]
    assert_as_tracked(launch(jdk, "Footprint", flags=flags), "-XX:+UseZGC" in collector)


def test_a_stripped_libjvm(system_jdk):
    with jdk_copies.temporary(system_jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        for collector in "-XX:+UseG1GC", "-XX:+UseParallelGC":
            flags = [collector, "-XX:NativeMemoryTracking=detail"]
            with Jvm(copy, "Footprint", flags=flags) as jvm:
                assert_as_tracked(jvm)


def test_a_jvm_that_keeps_changing(system_jdk, launch):
    jvm = launch(system_jdk, "Footprint")
    for _ in range(2):
        for name in "classes", "ended", "workers", "heap":
            jvm.tell(name)
        for _ in range(4):
            found = report(jvm)
            assert unattributed(found) < found["resident"] / 20 and part(found, "gc")["resident"]
        assert {jvm.answer() for _ in range(4)} == {"planted"}


@pytest.mark.parametrize("collector", ["-XX:+UseG1GC", "-XX:+UseShenandoahGC"])
def test_huge_pages(system_jdk, launch, collector):
    jvm = launch(system_jdk, "Footprint", flags=[collector, "-XX:+UseTransparentHugePages"])
    plant(jvm, "heap")
    with jvm.stopped():
        found = report(jvm)
        assert found["resident"] == pytest.approx(kernel_total(jvm.pid), abs=FILE_PAGES)
        assert unattributed(found) < MIB
        assert found["huge_pages"] == sum(kernel_total(jvm.pid, key) for key in (
            "AnonHugePages", "ShmemPmdMapped", "FilePmdMapped"))


def test_reading_makes_nothing_resident(jdk, launch):
    jvm = launch(jdk, "Footprint")
    plant(jvm, "anonymous", "workers")
    with jvm.stopped():
        before = kernel_total(jvm.pid, "Anonymous"), kernel_total(jvm.pid)
        report(jvm)
        assert kernel_total(jvm.pid, "Anonymous") == before[0]
        assert kernel_total(jvm.pid) <= before[1] + FILE_PAGES


def assert_core_is_planted(jdk, dump, counts):
    flags = ["-Xint", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m"]
    with cores.scratch() as directory, \
            Jvm(jdk, "Footprint", flags=flags,
                launcher=["env", "MALLOC_ARENA_MAX=1", jdk.tool("java")]) as jvm:
        plant(jvm, "heap", "classes", "workers", "anonymous")
        core = dump(jvm, directory / "core")
        found = report(core)
        assert found["counts"] == counts and "cgroup" not in found and "swapped" not in found
        assert_planted(found)
        assert part(found, "mapped_files")["resident"] < 8 * MIB  # the JVM has `modules` dumped
        assert "A core has no residency" in debugger.run("memory", *core.target).stdout


def test_a_kernel_core(jdk):
    assert_core_is_planted(jdk, cores.kernel_core, "dumped_pages")


def test_a_core_without_holes(system_jdk):
    assert_core_is_planted(system_jdk, cores.gcore, "nonzero_pages")


@pytest.mark.parametrize("options", [[], ["--heap"]])
def test_a_snapshot_says_what_it_lacks(any_jdk, tmp_path, options):
    with Jvm(any_jdk, "Footprint") as jvm:
        snapshot = snapshots.take(jvm, tmp_path / "snapshot", *options)
    result = debugger.run("memory", *snapshot.target, status=1)
    assert not result.stdout and "use the live JVM, or a full core" in result.stderr


def test_a_baseline_shows_what_grew(any_jdk, launch, tmp_path):
    jvm = launch(any_jdk, "Footprint")
    earlier = tmp_path / "earlier result.json"
    debugger.run("memory", jvm.pid, "-o", earlier)
    assert not report(jvm, "--baseline", earlier)["findings"]
    plant(jvm, "anonymous", "workers")
    found = report(jvm, "--baseline", earlier)
    grown = {(row["kind"], row.get("name")): row["grown"] for row in found["growth"]["parts"]}
    assert grown["other_mmap", None] == near(40 * MIB, 64 * KIB)
    assert grown["thread_stacks", "pool-*-worker-*"] == near(10 * MIB, MIB)
    assert sum(size for (_, name), size in grown.items() if not name) == found["growth"]["grown"]
    assert [each["summary"].split(" since")[0] for each in findings.alarms(found)] == [
        "other anonymous mappings grew by 40 MiB"]
    text = debugger.run("memory", jvm.pid, "--baseline", earlier).stdout
    assert re.search(r"\+40 MiB .* other anonymous mappings\n", text)

    debugger.run("heap", jvm.pid, "-o", earlier)
    result = debugger.run("memory", jvm.pid, "--baseline", earlier, status=None)
    assert result.returncode and "heap" in result.stderr and not result.stdout


def test_thousands_of_threads(system_jdk, launch):
    jvm = launch(system_jdk, "Footprint")
    plant(jvm, "crowd")
    assert findings.one(report(jvm), "native_memory")["severity"] == "note"
    plant(jvm, "crowd")
    (alarm,) = findings.alarms(report(jvm))
    assert re.match(r"2,0\d\d threads have", alarm["summary"])
    assert alarm["evidence"][0].startswith('2,000 are named "pool-*-worker-*"')


def limits(jvm):
    return [each["summary"] for each in findings.alarms(report(jvm)) if each["kind"] == "limit"]


def test_metaspace_near_its_limit(system_jdk, launch):
    roomy = launch(system_jdk, "Footprint", flags=["-XX:MaxMetaspaceSize=200m"])
    plant(roomy, "classes")
    assert not limits(roomy)
    committed = part(report(roomy), "metaspace")["committed"]
    tight = launch(system_jdk, "Footprint", flags=[f"-XX:MaxMetaspaceSize={committed + MIB // 4}"])
    plant(tight, "classes")
    assert [each for each in limits(tight) if each.startswith("metaspace has committed")]


def test_the_code_cache_near_its_limit(system_jdk, launch):
    def used(jvm):
        return int(re.search(r" used=(\d+)Kb", jvm.jcmd("Compiler.codecache"))[1]) * KIB

    flags = ["-Xint", "-XX:InitialCodeCacheSize=400k"]
    roomy = launch(system_jdk, "Footprint", flags=[*flags, "-XX:ReservedCodeCacheSize=8m"])
    assert not limits(roomy)
    tight = launch(system_jdk, "Footprint",
                   flags=[*flags, f"-XX:ReservedCodeCacheSize={used(roomy) * 108 // 100}"])
    expected = used(tight)  # first, since attaching may add adapters
    assert part(report(tight), "code_cache")["used"] == pytest.approx(expected, rel=0.03)
    assert [each.split(" holds")[0] for each in limits(tight)] == ["the code cache"]


@needs_root
def test_a_container_that_fills_up(any_jdk):
    with cgroups.temporary() as group, \
            Jvm(any_jdk, "Footprint", launcher=[*group.prefix, any_jdk.tool("java")]) as jvm:
        plant(jvm, "heap", "anonymous")
        limit = group.leave_room(512 * MIB)
        found = report(jvm)
        assert found["cgroup"]["memory_limit"] == limit and not findings.alarms(found)
        assert 88 * MIB < found["cgroup"]["memory_used"] < limit - 500 * MIB
        group.leave_room(64 * MIB)
        (summary,) = limits(jvm)
        assert summary.startswith("the heap may grow to 256 MiB, which leaves no room")
        group.leave_room(4 * MIB)
        assert [each for each in limits(jvm) if each.startswith("the container uses")]
