"""A core that was cut short opens, says so, and gives what it still holds."""
from typing import NamedTuple

import pytest

from harness import core_checks, cores, debugger, native_tools, procfs, stacks
from harness.core_checks import assert_warns, dump_and_warnings
from harness.core_layout import HEADER_SIZE, CoreLayout


class Whole(NamedTuple):
    core: cores.Core
    layout: CoreLayout
    dump: dict
    libjvm: int  # its load address
    primordial_stack: int


def take(jdk, maker):
    with cores.scratch() as directory:
        with cores.small_jvm(jdk, "Parked") as jvm:
            libjvm = native_tools.module(jvm.pid, "libjvm.so").begin
            (stack,) = (each for each in procfs.mappings(jvm.pid) if each.path == "[stack]")
            core = maker(jvm, directory / "core")
        yield Whole(core, CoreLayout(core.path), debugger.dump(core), libjvm, stack.begin)


@pytest.fixture(scope="module")
def kernel(any_jdk):
    """Its notes come first, then memory by ascending address."""
    yield from take(any_jdk, cores.kernel_core)


@pytest.fixture(scope="module")
def gcore(any_jdk):
    """Its memory comes first, then the notes, then the section headers."""
    yield from take(any_jdk, cores.gcore)


@pytest.fixture
def cut():
    with cores.scratch() as directory:
        yield lambda whole, size: cores.copy(whole.core, directory / "cut", size)


def dump_of_truncated(core):
    dump, warnings = dump_and_warnings(core)
    assert_warns(warnings, "truncated")
    for thread in dump["threads"]:
        stacks.assert_complete_or_explained(thread)
    return dump


def innermost_frames(dump):
    return {thread["nid"]: (thread["frames"][0]["pc"], thread["frames"][0].get("module"))
            for thread in dump["threads"]}


def test_kernel_core_without_its_last_byte(kernel, cut):
    core_checks.assert_same_threads(dump_of_truncated(cut(kernel, kernel.layout.size - 1)),
                                    kernel.dump)


def test_kernel_core_without_the_first_threads_stack(kernel, cut):
    core = cut(kernel, kernel.layout.offset_of(kernel.primordial_stack))
    dump = dump_of_truncated(core)
    assert [thread["nid"] for thread in dump["threads"] if not thread["complete"]] == [dump["pid"]]
    assert core_checks.java_scene(dump) == core_checks.java_scene(kernel.dump)
    debugger.run("stack", *core.target, "--strict", status=3)


def test_kernel_core_with_only_its_notes_keeps_each_pc(kernel, cut):
    dump = dump_of_truncated(cut(kernel, kernel.layout.notes.end_offset))
    assert innermost_frames(dump) == innermost_frames(kernel.dump)
    assert not any(thread["complete"] for thread in dump["threads"])


def test_lost_memory_does_not_come_from_the_file(kernel, cut):
    """The file has a variable's first value, which would pass for its last."""
    (answer,) = debugger.commands(kernel.core, "findsym gHotSpotVMStructs").splitlines()
    address = answer.split()[0].rstrip(":")
    core = cut(kernel, kernel.layout.offset_of(int(address, 16)))
    result = debugger.run("attach", *core.target, "-c", f"examine {address}", status=None)
    assert_warns(result.stderr, "truncated")
    assert "0x" not in result.stdout.replace(address, "")


def test_gcore_without_its_section_headers(gcore, cut):
    core_checks.assert_same_threads(debugger.dump(cut(gcore, gcore.layout.notes.end_offset)),
                                    gcore.dump)


@pytest.mark.parametrize("part_kept", [0, 0.5, 0.999])
def test_gcore_cut_in_its_notes_keeps_java_stacks(gcore, cut, part_kept):
    notes = gcore.layout.notes
    dump = dump_of_truncated(cut(gcore, notes.offset + int(notes.file_size * part_kept)))
    assert core_checks.java_scene(dump) == core_checks.java_scene(gcore.dump)


@pytest.mark.parametrize("maker", cores.MAKERS)
def test_every_cut_is_called_truncated(request, maker, cut):
    whole = request.getfixturevalue(maker)
    notes = whole.layout.notes
    end = max(each.end_offset for each in whole.layout.segments)
    sizes = {20, HEADER_SIZE, HEADER_SIZE + 100, notes.offset + 7, notes.end_offset - 5,
             notes.offset + notes.file_size // 2, *(end * i // 16 for i in range(1, 16))}
    core = cut(whole, end)
    for size in sorted(sizes, reverse=True):
        with open(core.path, "r+b") as stream:
            stream.truncate(size)
        result = debugger.run("stack", *core.target, "--format", "json", status=None)
        assert "truncated" in result.stderr, f"cut at {size}: {result.stderr}"
        assert len(debugger.json_lines(result.stdout)) == (result.returncode == 0)
