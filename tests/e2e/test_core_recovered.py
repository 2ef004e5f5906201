"""A core that has lost libjvm's variables still gives Java frames, and only those of the whole."""
import contextlib
import os

import pytest

from harness import apps, binaries, core_checks, cores, debugger, procfs, stacks
from harness.core_checks import assert_warns, dump_and_warnings
from harness.core_layout import CoreLayout

THREAD_KEYS = ["name", "java_id", "state", "priority", "daemon", "tid", "vm_state"]
FRAME_KEYS = ["kind", "name", "signature", "line", "bci", "module", "module_offset"]

# Each has another coding of references or classes. A JDK ignores what it does not know.
SETTINGS = {
    "wide": ["-XX:+UseSerialGC", "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"],
    "based": ["-XX:+UseParallelGC", "-XX:HeapBaseMinAddress=41g"],
    "aligned": ["-XX:HeapBaseMinAddress=33g", "-XX:ObjectAlignmentInBytes=16", "-Xshare:off"],
    "compact": ["-XX:+UseCompactObjectHeaders", "-XX:ReservedCodeCacheSize=240m"],
}


@contextlib.contextmanager
def taken(jdk, app, maker=cores.kernel_core, flags=()):
    """The whole core, and a copy without libjvm. What else a real cut takes varies by run."""
    flags = ["-XX:+IgnoreUnrecognizedVMOptions", *flags]
    with cores.scratch() as directory:
        with cores.small_jvm(jdk, app, flags=flags) as jvm:
            libjvm = next(each for each in procfs.mappings(jvm.pid) if "/libjvm.so" in each.path)
            core = maker(jvm, directory / "core")
        cut = cores.copy(core, directory / "cut")
        CoreLayout(cut.path).lose(range(libjvm.begin, libjvm.begin + image_size(libjvm.path)))
        yield core, cut


def image_size(path):
    rows = map(str.split, binaries.tool("readelf", "--segments", "--wide", path).splitlines())
    return max(int(row[2], 16) + int(row[5], 16) for row in rows if row[:1] == ["LOAD"])


@pytest.fixture(scope="module", params=cores.MAKERS)
def parked(request, jdk):
    with taken(jdk, "Parked", cores.MAKERS[request.param]) as both:
        yield both


def known_frames(thread):
    return [[frame.get(key) for key in FRAME_KEYS] for frame in thread["frames"]
            if frame["kind"] != "unknown"]


def assert_nothing_new(dump, whole):
    originals = {thread["nid"]: thread for thread in whole["threads"]}
    for thread in dump["threads"]:
        original = originals[thread["nid"]]
        remaining = iter(known_frames(original))
        assert all(frame in remaining for frame in known_frames(thread)), \
            f"{stacks.describe(thread)}\n{stacks.describe(original)}"
        stacks.assert_complete_or_explained(thread)
        if "java_id" in thread:
            assert all(thread[key] == original[key] for key in THREAD_KEYS if key in thread)


def assert_recovered(whole_core, cut):
    whole = debugger.dump(whole_core)
    dump, warnings = dump_and_warnings(cut)
    assert_warns(warnings, "lost libjvm's variables, and with them the VM's flags")
    assert_nothing_new(dump, whole)
    assert ({thread["name"] for thread in dump["threads"] if thread["java"]}
            == {thread["name"] for thread in whole["threads"] if thread["java"]})
    assert core_checks.java_scene(dump) == core_checks.java_scene(whole) != {}
    return dump


def test_java_stacks_without_the_vms_variables(parked):
    assert_recovered(*parked)


def test_no_cut_gives_a_frame_that_the_whole_lacks(parked):
    core, _ = parked
    whole, cut = debugger.dump(core), cores.copy(core, core.path.with_name("shorter"))
    for percent in 99.9, 99, 95, 90, 50:
        os.truncate(cut.path, int(core.path.stat().st_size * percent / 100))
        result = debugger.run("stack", *cut.target, "--format", "json", status=None)
        assert_warns(result.stderr, "truncated")
        assert result.returncode == 0 or percent <= 90
        for dump in debugger.json_lines(result.stdout):
            assert_nothing_new(dump, whole)
            assert any(map(stacks.java_frames, dump["threads"])) or percent < 99


def test_without_the_map_of_the_code_heap_too(parked):
    core, cut = parked
    fields = {(row[1], row[2]): row[-2:] for row in map(
        str.split, debugger.commands(core, "field").splitlines()) if row[:1] == ["field"]}
    layout = CoreLayout(core.path)

    def follow(address, *members):
        return layout.words(address + sum(int(fields[each][0]) for each in members), 1)[0]

    if ("CodeCache", "_heap") in fields:
        heap = follow(int(fields["CodeCache", "_heap"][1], 16))
    else:
        heaps = follow(int(fields["CodeCache", "_heaps"][1], 16))
        heap = follow(follow(heaps, ("GrowableArray<int>", "_data")))
    segment_map = follow(heap, ("CodeHeap", "_segmap"), ("VirtualSpace", "_low"))
    worse = cores.copy(cut, cut.path.with_name("worse"))
    CoreLayout(worse.path).lose(range(segment_map, segment_map + 1))
    assert_recovered(core, worse)


def test_tables_from_the_file_are_those_of_the_process(parked):
    """But for the constants that the VM may compute as it starts."""
    whole, cut = (set(debugger.run("attach", *core.target, "-c", "vmstructsdump", "-c",
                                   "intConstant", "-c", "longConstant").stdout.splitlines())
                  for core in parked)
    assert cut <= whole and len(cut) > 1000
    assert all("Constant" in line for line in whole - cut) and len(whole - cut) < 60


def test_what_is_lost_is_refused(parked):
    _, cut = parked
    for command in ["jinfo", "--flags"], ["jmap", "--histo"], ["jmap", "--heap"]:
        assert "-XX:" not in debugger.run(*command, *cut.target, status=1).stdout


@pytest.mark.parametrize("setting", SETTINGS)
def test_codings_of_objects(jdk, setting):
    with taken(jdk, "Parked", flags=SETTINGS[setting]) as both:
        assert_recovered(*both)


def test_compiled_frames(jdk):
    with taken(jdk, "Shapes", flags=apps.SHAPES_FLAGS) as both:
        dump = assert_recovered(*both)
    assert {"compiled", "inlined"} <= {frame["kind"] for thread in dump["threads"]
                                       for frame in thread["frames"]}


def test_cause_of_a_crash(jdk):
    def cause(core):
        (finding,) = (each for each in debugger.dump(core)["findings"] if each["kind"] == "crash")
        return finding["summary"]

    with taken(jdk, "Crash", lambda jvm, path: cores.crash_core(jvm, "jni", path)[0]) as both:
        assert_recovered(*both)
        assert cause(both[1]) == cause(both[0])


def test_deadlocks(jdk):
    def deadlocks(core):
        lines = debugger.run("stack", *core.target).stdout.splitlines()
        return sorted(line for line in lines if "Deadlock: a cycle" in line)

    with taken(jdk, "Deadlocks") as (core, cut):
        assert deadlocks(cut) == deadlocks(core) != []
