"""Heap walks on a copy, and snapshots with a heap, against walks of the JVM itself."""
import re
import subprocess
from pathlib import Path

from pytest import mark

from harness import (apps, cgroups, cores, debugger, heaps, hprof, jdk_copies, procfs, retained,
                     snapshots)
from harness.effort import scaled
from harness.jvm import Jvm
from harness.privileges import needs_root
from harness.waiting import TIMEOUT, wait_until
from test_heap_walks import HEAPS

MIB = 1 << 20
ITEM = "testapps.Catalog$Item"
ITEMS = 100_000
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-Xmx400m"]


def answers(target):
    first = debugger.commands(target, "scanoops 0 ffffffffffffffff testapps.Retained$Twice")
    address = first.split()[0]
    text = debugger.commands(target, "jhisto", "classes", "sysprops", f"inspect {address}",
                             f"revptrs {address}", f"findpc {address}", "class testapps.Retained",
                             "jstack -l", "stack --locals --virtual", "universe",
                             "eval testapps.Retained.shelf")
    text += heaps.jmap(target, "--clstats", "--finalizerinfo", "--heap")
    return re.sub(r"(?m)^(JVM \d+ \(|\d{4}-\d\d-\d\d ).*| (cpu|elapsed)=\S+", "", text).split("\n")


@mark.parametrize("flags", HEAPS)
def test_a_snapshot_gives_the_live_answers_without_the_jdk(jdk, flags, tmp_path):
    with jdk_copies.temporary(jdk) as copy, retained.start(copy, flags) as jvm:
        cores.freeze(jvm)
        live = answers(jvm)
        heaps.jmap(jvm, "--binaryheap", "--dumpfile", tmp_path / "live")
        snapshot = snapshots.take(jvm, tmp_path / "snapshot.zst", "--heap")
    assert not copy.home.exists()
    assert answers(snapshot) == live
    heaps.jmap(snapshot, "--binaryheap", "--dumpfile", tmp_path / "saved")
    assert hprof.read(tmp_path / "saved").counts() == hprof.read(tmp_path / "live").counts()


def test_a_snapshot_of_a_core_and_of_a_held_jvm(any_jdk, tmp_path):
    with jdk_copies.temporary(any_jdk) as copy, retained.start(copy, ["-XX:+UseG1GC"]) as jvm:
        cores.freeze(jvm)
        live = answers(jvm)
        debugger.commands(jvm, "pause", f"snapshot --heap -o {tmp_path / 'held'}")
        core = cores.kernel_core(jvm, tmp_path / "core")
        snapshot = snapshots.take(core, tmp_path / "snapshot", "--heap")
        of_core = answers(core)
        core.path.unlink()
    assert answers(cores.Core(tmp_path / "held")) == live
    assert answers(snapshot) == of_core


@mark.parametrize("flags", HEAPS)
def test_one_copy_is_enough_and_gives_what_the_jvm_does(jdk, launch, flags):
    jvm = launch(jdk, "Catalog", str(ITEMS), flags=[*FLAGS, *flags])
    jvm.ask("gc")
    result = debugger.run("jmap", jvm.pid, "--histo", "--clstats", "--debug")
    assert "read into memory" in result.stderr and "lacks" not in result.stderr
    assert heaps.histogram(result.stdout)[ITEM] == \
        heaps.histogram(debugger.commands(jvm, "pause", "jhisto"))[ITEM]
    assert heaps.histogram(result.stdout)[ITEM][0] == ITEMS


def test_the_copy_has_the_records_of_classes_outside_the_archive(jdk, launch, tmp_path):
    jvm = launch(jdk, "Catalog", str(ITEMS), flags=[*FLAGS, "-Xshare:off", "-Xint"])
    for mode, option in ("jstack", "--locks"), ("jmap", "--histo"), ("heap", "--top=1"):
        log = debugger.run(mode, jvm.pid, option, "--debug").stderr
        assert "read into memory" in log and "lacks" not in log, mode
    debugger.run("snapshot", jvm.pid, "--heap", "-o", tmp_path / "snapshot")
    assert debugger.commands(cores.Core(tmp_path / "snapshot"), "printall") == \
        debugger.commands(jvm, "printall")


def test_a_snapshot_has_the_classes_that_took_the_place_of_unloaded_ones(system_jdk, launch,
                                                                         tmp_path):
    jvm = launch(system_jdk, "Catalog", "1000", flags=[*FLAGS, "-Xshare:off"])
    jvm.ask("replace-classes")
    for _ in range(scaled(4)):
        debugger.run("snapshot", jvm.pid, "--heap", "-o", tmp_path / "snapshot")
        assert "Catalog" in debugger.commands(cores.Core(tmp_path / "snapshot"), "jhisto", "heap",
                                              "printall")
        (tmp_path / "snapshot").unlink()


def virtual_threads_in_dump(target, path):
    result = debugger.run("jmap", *target.target, "--binaryheap", "--dumpfile", path, "--debug")
    return hprof.read(path).counts()["java/lang/VirtualThread"], result.stderr


@mark.jdks(since=21)
@mark.parametrize("collector", ["Parallel", "Epsilon", "Z"])
def test_compiled_frames_of_unmounted_virtual_threads(jdk, launch, collector, tmp_path):
    jvm = launch(jdk, "Virtuals", "waiting", "3000",
                 flags=[*FLAGS, f"-XX:+Use{collector}GC", apps.TWO_CARRIERS, "-Xbatch"])
    count, log = virtual_threads_in_dump(jvm, tmp_path / "live")
    assert count >= 3000
    assert "copy: it lacks the page" in log and "warning" not in log  # so it was taken again
    snapshot = snapshots.take(jvm, tmp_path / "snapshot", "--heap")
    assert virtual_threads_in_dump(snapshot, tmp_path / "saved")[0] == count
    debugger.commands(snapshot, "jhisto", "heap", "stack --virtual --locals")


def resident_bytes(pid):
    return int(re.search(r"Rss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) << 10


def test_the_dump_is_of_the_instant_although_the_jvm_has_gone(system_jdk, launch, tmp_path):
    jvm = launch(system_jdk, "Catalog", str(ITEMS), flags=FLAGS)
    with debugger.start("jmap", jvm.pid, "--binaryheap", "--gz", 3, cwd=tmp_path,
                        stderr=subprocess.PIPE) as process:
        wait_until(lambda: any(procfs.sizes_of_open_files(process.pid, tmp_path)),
                   "the dump has begun")
        assert not procfs.is_traced(jvm.pid) and process.poll() is None
        jvm.process.kill()
        _, errors = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 0, errors
    assert hprof.read(tmp_path / "heap.bin.gz").counts()[ITEM.replace(".", "/")] == ITEMS


def test_native_memory_is_left_alone(system_jdk, launch, tmp_path):
    jvm = launch(system_jdk, "Catalog", str(ITEMS), flags=FLAGS)
    jvm.ask("take-native-memory")
    before = resident_bytes(jvm.pid)
    used = sum(size for _, size in heaps.histogram(heaps.jmap(jvm, "--histo")).values())
    assert resident_bytes(jvm.pid) < before + 2 * MIB
    snapshot = snapshots.take(jvm, tmp_path / "s", "--heap")
    assert used < snapshot.path.stat().st_size < used + 40 * MIB


def test_a_heap_whose_threads_are_mostly_allocating_is_walked_whole(jdk, launch):
    jvm = launch(jdk, "Catalog", "20000", "churn", flags=["-XX:+UseG1GC", "-Xmx200m"])
    results = [debugger.run("jmap", jvm.pid, "--histo", status=None) for _ in range(scaled(8))]
    whole = [result for result in results if result.returncode == 0]
    assert all(heaps.histogram(result.stdout)[ITEM][0] >= 20000 for result in whole)
    assert len(whole) >= len(results) * 7 / 8  # on a loaded machine, the tries can run out


@needs_root
def test_a_shared_cgroup_without_room_for_a_copy(system_jdk, tmp_path):
    with cgroups.temporary() as group, \
            Jvm(system_jdk, "Catalog", "400000", flags=FLAGS,
                launcher=[*group.prefix, system_jdk.tool("java")]) as jvm:
        limit = group.leave_room(90 * MIB)
        # AddressSanitizer would hold on to more freed memory than there is room for.
        prefix = [*group.prefix, "sh", "-c",
                  'ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=1 exec "$@"', "sh"]
        result = debugger.run("jmap", jvm.pid, "--histo", prefix=prefix)
        assert re.search(r"no memory to spare for a copy: about [\d.]+ s", result.stderr)
        assert heaps.histogram(result.stdout)[ITEM][0] == 400000
        debugger.run("jmap", jvm.pid, "--binaryheap", cwd=tmp_path, prefix=prefix)
        result = debugger.run("snapshot", jvm.pid, "--heap", "-o", tmp_path / "s", prefix=prefix)
        assert "into a file" in result.stderr
        for command in ["jmap", "--binaryheap", "--dumpfile"], ["snapshot", "--heap", "-o"]:
            result = debugger.run(*command, f"/dev/shm/{group.parent.name}", jvm.pid,
                                  prefix=prefix, status=1)
            assert "is in memory" in result.stderr
        assert group.kills() == 0 and jvm.ask("ping") == "pong"
    snapshot = cores.Core(tmp_path / "s")
    assert heaps.histogram(heaps.jmap(snapshot, "--histo"))[ITEM][0] == 400000
    assert re.search(rf"memory limit +{limit} bytes", debugger.commands(snapshot, "process"))


@needs_root
def test_the_tightest_ancestor_in_version_2(system_jdk, launch, tmp_path):
    """A controller is in only one version at a time, so these files are stand-ins."""
    jvm = launch(system_jdk, "Catalog", "1")
    for name, text in {
            "member": "0::/pod/box\n", "pod/memory.max": "9000\n", "pod/memory.high": "8000\n",
            "pod/memory.current": "7000\n", "pod/memory.stat": "file 500\ninactive_file 200\n",
            "pod/box/memory.max": "6000\n", "pod/box/memory.high": "max\n",
            "pod/box/memory.current": "1000\n", "pod/cpu.max": "max 100000\n",
            "pod/box/cpu.max": "50000 100000\n", "pod/pids.max": "40\n", "pod/pids.current": "30\n",
            "pod/box/cpu.stat": "nr_periods 9\nnr_throttled 4\nthrottled_usec 77\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    script = (f'mount --bind "$0/member" /proc/{jvm.pid}/cgroup && '
              'mount --bind "$0" "$(findmnt -nft cgroup2 -o TARGET)" && exec "$@"')
    result = debugger.run("process", jvm.pid, "--format", "json",
                          prefix=["unshare", "--mount", "sh", "-c", script, str(tmp_path)])
    assert debugger.json_lines(result.stdout)[0]["cgroup"] == {
        "memory_limit": 8000, "memory_used": 7000, "page_cache": 500, "inactive_page_cache": 200,
        "cpu_quota_us": 50000, "cpu_period_us": 100000, "cpu_periods": 9, "throttled_periods": 4,
        "throttled_us": 77, "pids_limit": 40, "pids_used": 30}
