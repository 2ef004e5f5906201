"""Answers about JVMs with thousands of loaders, frames and libraries."""
import re
from pathlib import Path

import pytest

from harness import cores, debugger, heaps, hprof, multitudes, stacks

LOADERS = 3000  # enough for their records to be read by a second thread
LINK = f"{multitudes.LINK}000000"


@pytest.fixture(scope="module")
def loaders(any_jdk):
    with multitudes.start(any_jdk, "loaders", LOADERS, flags=["-Xint"]) as jvm:
        yield jvm


def test_dump_has_each_loaders_own_class(loaders, tmp_path):
    debugger.commands(loaders, f"dumpheap {tmp_path}/ours")
    loaders.jcmd("GC.heap_dump", "-all", f"{tmp_path}/theirs")
    ours, theirs = hprof.read(tmp_path / "ours"), hprof.read(tmp_path / "theirs")

    def links(dump):
        classes = {address: dump.classes[dump.objects[address][1]]
                   for address in dump.instances(LINK)}
        return sorted((each.statics["number"][1], each.loader, address, dump.values(address))
                      for address, each in classes.items())

    def sticky_classes(dump):
        return {dump.class_names[root.object] for root in dump.roots if root.kind == "sticky class"}

    assert [number for number, *_ in links(ours)] == list(range(1, LOADERS + 1))
    assert links(ours) == links(theirs)
    assert "java/lang/String" in sticky_classes(ours) and LINK not in sticky_classes(ours)


def test_every_loader_and_class_is_listed(loaders):
    assert len(set(debugger.commands(loaders, f"class {LINK}").splitlines())) == LOADERS
    rows = re.findall(r"^\w+\t(\d+)\t\d+\t\w+\t(\w+)\t\S+CopyLoader@",
                      heaps.jmap(loaders, "--clstats"), re.M)
    assert rows == [("1", "live")] * LOADERS
    name = LINK.replace("/", ".")
    assert heaps.histogram(heaps.jmap(loaders, "--histo"))[name] == \
        heaps.own_histogram(loaders)[name]


def test_search_places_a_hit_in_each_frame_of_a_deep_stack(any_jdk):
    depth = 2000
    with multitudes.start(any_jdk, "locks", 2 * depth, flags=["-Xint"]) as jvm:
        frames = stacks.thread_named(debugger.dump(jvm, "--thread", "deep"), "deep")["frames"]
        numbers = [number for number, frame in enumerate(frames)
                   if frame.get("name") == "testapps.MultitudeLocks.hold"]
        found = debugger.commands(jvm, f"search threads {frames[numbers[-1]]['pc']}")
    assert len(numbers) == depth + 1
    # A return address lies in the frame that will return to it.
    placed = {int(number) for number in re.findall(r"frame (\d+).*MultitudeLocks.hold", found)}
    assert placed >= set(numbers[:-1])


def test_many_libraries_are_those_of_the_kernels_map(any_jdk):
    count = 300
    with multitudes.start(any_jdk, "libraries", count, flags=cores.SMALL_FLAGS) as jvm, \
            cores.scratch() as scratch:
        mapped = re.findall(r"^(\w+)-\w+ \S+ 0+ .*/(libcopy\d+\.so)$",
                            Path(f"/proc/{jvm.pid}/maps").read_text(), re.M)
        expected = {name: int(begin, 16) for begin, name in reversed(mapped)}
        assert len(expected) == count
        main = stacks.thread_named(debugger.dump(jvm), "main")
        by_libunwind = stacks.thread_named(debugger.dump(jvm, "--unwinder", "libunwind"), "main")
        assert stacks.names(by_libunwind["frames"]) == stacks.names(main["frames"])
        live = debugger.commands(jvm, "pmap", "pmap")
        dead = debugger.commands(cores.kernel_core(jvm, scratch / "core"), "pmap", "pmap")
    for text in live, dead:
        listed = re.findall(r"^0x(\w+)-.*/(libcopy\d+\.so)$", text, re.M)
        assert sorted((name, int(begin, 16)) for begin, name in listed) == \
            sorted([*expected.items()] * 2)


def test_a_place_in_each_threads_record_is_that_threads(any_jdk):
    with multitudes.start(any_jdk, "threads", 300, flags=["-Xint"]) as jvm:
        records = dict(re.findall(r'^"(worker-\d+)".* tid=(0x\w+)', jvm.jcmd("Thread.print"), re.M))
        answers = debugger.findpc(jvm, *(int(each, 16) + 0x100 for each in records.values()))
    assert len(records) == 300
    for (name, address), answer in zip(records.items(), answers):
        assert f"JavaThread@{address} + 0x100" in answer and f'of "{name}"' in answer
