"""Very deep stacks and very many threads, live and in a core."""
import struct

import pytest

from harness import core_checks, cores, debugger, procfs, stacks
from harness.core_layout import HEADER_SIZE, PAGE, PROGRAM_HEADER, PT_LOAD, CoreLayout, overwrite
from harness.effort import scaled

DEPTH = scaled(100_000)
THREADS = scaled(3_000)


def dump_of(jvm, source):
    if source == "live":
        return debugger.dump(jvm)
    with cores.scratch() as directory:
        return debugger.dump(cores.kernel_core(jvm, directory / "core"))


def depth_of(thread):
    return stacks.names(thread["frames"]).count("testapps.Parked.recurse")


@pytest.mark.parametrize("source", ["live", "core"])
@pytest.mark.parametrize("mode", ["-Xint", "-Xbatch"])
def test_deep_stack(any_jdk, source, mode):
    with cores.small_jvm(any_jdk, "Crowd", "1", str(DEPTH), flags=("-Xss16m", mode)) as jvm:
        thread = stacks.thread_named(dump_of(jvm, source), "worker-0")
    stacks.assert_complete(thread)
    assert depth_of(thread) == DEPTH


@pytest.mark.parametrize("source", ["live", "core"])
def test_many_threads(any_jdk, source):
    with cores.small_jvm(any_jdk, "Crowd", str(THREADS), "2", flags=["-Xint"]) as jvm:
        cores.freeze(jvm)
        thread_ids = procfs.thread_ids(jvm.pid)
        dump = dump_of(jvm, source)
    assert sorted(thread["nid"] for thread in dump["threads"]) == sorted(thread_ids)
    workers = [each for each in dump["threads"] if each.get("name", "").startswith("worker-")]
    assert {each["name"] for each in workers} == {f"worker-{i}" for i in range(THREADS)}
    for worker in workers:
        stacks.assert_complete(worker)
        assert depth_of(worker) == 2


def test_core_with_more_segments_than_the_elf_header_can_count(any_jdk):
    """33,000 threads make one. The kernel then puts the count in a section header, as this does."""
    with cores.scratch() as directory:
        with cores.small_jvm(any_jdk, "Parked") as jvm:
            core = cores.kernel_core(jvm, directory / "core")
        expected, layout = debugger.dump(core), CoreLayout(core.path)
        free = layout.unmapped_range(70_000 * PAGE)
        guard_pages = [PROGRAM_HEADER.pack(PT_LOAD, 0, layout.size, address, 0, 0, PAGE, PAGE)
                       for address in free[::PAGE]]
        rows = [PROGRAM_HEADER.pack(*each) for each in layout.segments]
        rows[1:1] = guard_pages
        section = struct.pack("<44xI16x", len(rows))
        overwrite(core.path, layout.size, section + b"".join(rows))
        overwrite(core.path, 32, struct.pack("<QQ", layout.size + len(section), layout.size))
        overwrite(core.path, 56, struct.pack("<HHH", 0xffff, len(section), 1))
        core_checks.assert_same_threads(debugger.dump(core), expected)


def test_core_with_fifty_thousand_threads(any_jdk):
    """A default kernel has too few ids for that many, so one real thread's note is repeated."""
    ids = range(1_000_000, 1_000_000 + scaled(50_000))
    with cores.scratch() as directory:
        with cores.small_jvm(any_jdk, "Parked") as jvm:
            core = cores.kernel_core(jvm, directory / "core")
        expected, layout = debugger.dump(core), CoreLayout(core.path)
        model = next(each for each in expected["threads"] if each["nid"] == expected["pid"])
        notes = layout.bytes_at(layout.notes.offset, layout.notes.file_size)
        before_id, status = next(
            (notes[at:at + 52], notes[at + 56:at + 20 + size]) for at in range(0, len(notes), 4)
            for _, size, kind, owner in [struct.unpack_from("<III8s", notes, at)]
            if (kind, owner) == (1, b"CORE\0\0\0\0")
            and struct.unpack_from("<i", notes, at + 52)[0] == model["nid"])
        notes += b"".join(before_id + struct.pack("<i", nid) + status for nid in ids)
        overwrite(core.path, layout.size, notes)
        row = layout.segments.index(layout.notes)
        overwrite(core.path, HEADER_SIZE + PROGRAM_HEADER.size * row,
                  PROGRAM_HEADER.pack(*layout.notes._replace(offset=layout.size,
                                                             file_size=len(notes))))
        groups = debugger.dump(core, "--group")["threads"]
    assert {member["nid"] for member in groups[0]["members"]} >= set(ids)
    assert groups[0]["frames"] == model["frames"]
    assert sum(group["count"] for group in groups) == len(expected["threads"]) + len(ids)
