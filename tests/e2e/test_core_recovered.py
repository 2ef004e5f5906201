"""A core that has lost libjvm's variables still gives Java frames, and only those of the whole."""
import contextlib
import os

import pytest

from harness import apps, core_checks, cores, debugger, native_tools, stacks
from harness.core_checks import assert_warns, dump_and_warnings
from harness.core_layout import CoreLayout

PAGE = os.sysconf("SC_PAGE_SIZE")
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
    """The whole core, and a copy that ends after libjvm's first page."""
    flags = ["-XX:+IgnoreUnrecognizedVMOptions", *flags]
    with cores.scratch() as directory:
        with cores.small_jvm(jdk, app, flags=flags) as jvm:
            libjvm = native_tools.module(jvm.pid, "libjvm.so").begin
            core = maker(jvm, directory / "core")
        size = CoreLayout(core.path).offset_of(libjvm) + PAGE
        yield core, cores.copy(core, directory / "cut", size)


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
    """A stack that was mapped above libjvm is lost with it."""
    whole = debugger.dump(whole_core)
    dump, warnings = dump_and_warnings(cut)
    assert_warns(warnings, "lost libjvm's variables, and with them the VM's flags")
    assert_nothing_new(dump, whole)
    assert ({thread["name"] for thread in dump["threads"] if thread["java"]}
            == {thread["name"] for thread in whole["threads"] if thread["java"]})
    expected, found = core_checks.java_scene(whole), core_checks.java_scene(dump)
    different = [name for name in expected if found.get(name) != expected[name]]
    assert len(different) <= 2 and len(expected) > 5, different
    return dump, whole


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


def test_tables_from_the_file_are_those_of_the_process(parked):
    """But for the few constants that the VM computes as it starts."""
    whole, cut = (set(debugger.run("attach", *core.target, "-c", "vmstructsdump", "-c",
                                   "intConstant", "-c", "longConstant").stdout.splitlines())
                  for core in parked)
    assert cut <= whole and len(cut) > 1000
    assert all("Constant" in line for line in whole - cut) and len(whole - cut) < 16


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
        dump, _ = assert_recovered(*both)
    assert {"compiled", "inlined"} <= {frame["kind"] for thread in dump["threads"]
                                       for frame in thread["frames"]}


def test_deadlocks(jdk):
    def deadlocks(core):
        lines = debugger.run("stack", *core.target).stdout.splitlines()
        return sorted(line for line in lines if "Deadlock: a cycle" in line)

    with taken(jdk, "Deadlocks") as (core, cut):
        assert deadlocks(cut) == deadlocks(core) != []
