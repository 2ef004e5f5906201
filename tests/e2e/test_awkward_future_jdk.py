"""A later JDK that has renamed a field of vmStructs: we name the field and print what we can."""
import itertools
import shutil

import pytest

from harness import apps, binaries, debugger, jdk_copies, procfs, stacks, thread_print
from harness.jvm import Jvm
from harness.stacks import describe, thread_named
from harness.thread_print import repeatable_frames_of

FLAGS = [*apps.SHAPES_FLAGS, *apps.COMPILERS["C1"]]


@pytest.fixture(scope="module")
def copy(system_jdk):
    with jdk_copies.temporary(system_jdk) as copy:
        yield copy


@pytest.fixture(scope="module")
def expected(system_jdk):
    with Jvm(system_jdk, "Shapes", flags=FLAGS) as jvm:
        return thread_named(debugger.dump(jvm), "mixed")


@pytest.fixture
def dump_without(launch, system_jdk, copy):
    """The warnings, and the thread "mixed", which is found by its id as its name may be lost."""
    def dump(field):
        libjvm, name = jdk_copies.libjvm(copy), field.split("::")[-1].encode() + b"\0"
        shutil.copyfile(jdk_copies.libjvm(system_jdk), libjvm)
        # Only its start, since the linker lets other strings share its tail.
        binaries.replace_bytes(libjvm, name, name[:2].upper() + name[2:])
        jvm = launch(copy, "Shapes", flags=FLAGS)
        nid = thread_print.read(jvm)["mixed"].nid
        with jvm.stopped():
            result = debugger.run("stack", jvm.pid, "--format", "json")
            ids = procfs.thread_ids(jvm.pid)
        jvm.assert_unharmed()
        threads = {each["nid"]: each for each in debugger.json_lines(result.stdout)[0]["threads"]}
        assert set(threads) == ids
        for thread in threads.values():
            stacks.assert_complete_or_explained(thread)
        return result.stderr, threads[nid]

    return dump


def innermost_native_names(thread):
    return stacks.names(list(itertools.takewhile(lambda frame: frame["kind"] == "native",
                                                 thread["frames"])))


@pytest.mark.parametrize("field", ["CodeHeap::_segmap", "JavaFrameAnchor::_last_Java_sp",
                                   "ConstMethod::_signature_index", "ThreadsList::_threads"])
def test_native_frames_remain_and_no_java_frame_is_wrong(dump_without, expected, field):
    warnings, thread = dump_without(field)
    assert field in warnings
    assert innermost_native_names(thread) == innermost_native_names(expected), describe(thread)
    assert set(repeatable_frames_of(thread)) <= set(repeatable_frames_of(expected))


def test_interpreted_frames_remain_without_a_field_of_compiled_code(dump_without, expected):
    def interpreted(thread):
        return repeatable_frames_of(
            {"frames": [frame for frame in thread["frames"] if frame["kind"] == "interpreted"]})

    warnings, thread = dump_without("PcDesc::_scope_decode_offset")
    assert "PcDesc::_scope_decode_offset" in warnings
    assert interpreted(thread) == interpreted(expected), describe(thread)


def test_every_frame_remains_without_the_thread_object(dump_without, expected):
    warnings, thread = dump_without("JavaThread::_threadObj")
    assert "JavaThread::_threadObj" in warnings
    stacks.assert_complete(thread)
    assert repeatable_frames_of(thread) == repeatable_frames_of(expected)
    assert "state" not in thread


def test_a_field_that_we_do_not_use_is_not_missed(dump_without, expected):
    warnings, thread = dump_without("InstanceKlass::_static_oop_field_count")
    assert warnings == ""
    assert repeatable_frames_of(thread) == repeatable_frames_of(expected)


def test_locks_that_cannot_be_read_are_not_taken_for_no_deadlock(launch, system_jdk, copy):
    libjvm = jdk_copies.libjvm(copy)
    shutil.copyfile(jdk_copies.libjvm(system_jdk), libjvm)
    binaries.replace_bytes(libjvm, b"_current_pending_monitor\0", b"_Current_pending_monitor\0")
    jvm = launch(copy, "Deadlocks")
    dump = debugger.dump(jvm)
    assert "deadlocks" not in dump and "locks cannot be read" in dump["deadlock_search_incomplete"]
    for text in (debugger.run("stack", jvm.pid).stdout, debugger.commands(jvm, "jstack"),
                 debugger.run("stack", jvm.pid, "--format", "jcmd").stdout):
        assert "The search for deadlocks was incomplete" in text and "No deadlocks" not in text
