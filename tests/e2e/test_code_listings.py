"""dis, disassemble, livenmethods and dumpcodecache."""
import functools
import re
import struct

import pytest

from harness import cores, debugger, exhibits, listings, native_tools, stacks
from harness.core_layout import HEADER_SIZE, PAGE, PROGRAM_HEADER, CoreLayout, overwrite
from harness.machine import IS_AARCH64
from harness.paths import ROOT
from harness.waiting import wait_until

SOURCE = (ROOT / "testapps/java/testapps/ExhibitCode.java").read_text().split("\n")
CALLS = ("bl ", "blr ") if IS_AARCH64 else ("callq ",)


def line_of(text):
    (number,) = (number for number, line in enumerate(SOURCE, 1) if text in line)
    return number


@functools.cache
def threads_of(target):
    return debugger.dump(target)


def pc_of(target, name):
    frames = stacks.thread_named(threads_of(target), "coder")["frames"]
    return next(int(each["pc"], 16) for each in frames if name in each.get("name", ""))


@functools.cache
def code_cache(target):
    return listings.pages(debugger.commands(target, "dumpcodecache"))


def test_a_call_is_shown_with_its_callee_and_its_java_lines(exhibited):
    pc = pc_of(exhibited, "outlinedMixer")
    page, stack = exhibits.answers(exhibited, f"disassemble {pc:x}", "jstack -v")
    method = dict(re.findall(r"ExhibitCode\.(\w+)\(.*Method\*=(0x\w+)", stack))
    assert f"void outlinedMixer(long, boolean) @{method['outlinedMixer']} ]" in listings.title(page)
    lines = listings.lines(page)
    assert lines[0].marks == ["Entry Point", "Verified Entry Point"]
    (after,) = (index for index, line in enumerate(lines) if "Requested Address" in line.marks)
    call = lines[after - 1]
    assert lines[after].address == pc and call.text.startswith(CALLS)
    assert call.comment == (f"leads to {int(method['interpretedLeaf'], 16):#x} "
                            "<Method testapps.ExhibitCode.interpretedLeaf>")
    assert re.findall(r"(\w+)\(long, boolean\) @(\w+) .* @ bci = (\d+), line = (\d+)",
                      "\n".join(call.notes)) == [
        ("outlinedMixer", method["outlinedMixer"], "2", str(line_of("sink = inlinedStep"))),
        ("inlinedStep", method["inlinedStep"], "2", str(line_of("// line: step")))]

    size = lines[after + 2].address - call.address
    piece, = exhibits.answers(exhibited, f"dis {call.address:#x} {size}")
    lines[after].marks.remove("Requested Address")
    assert listings.lines(piece) == lines[after - 1:after + 2]


def test_instructions_are_those_that_objdump_finds(exhibited):
    places = ["outlinedMixer", "interpretedLeaf", "call_stub"]
    pages = exhibits.answers(exhibited, *(f"disassemble {pc_of(exhibited, each):#x}"
                                          for each in places))
    for place, page, start in zip(places, pages, ["Disassembly for compiled method",
                                                  "Interpreter codelet [", "Disassembly for code"]):
        assert listings.title(page).startswith(start)
        lines = listings.lines(page)
        assert [line.address for line in lines if "Requested Address" in line.marks] == \
            [pc_of(exhibited, place)]
        listings.assert_equal_objdump(exhibited, lines)


def test_a_native_function_is_shown_from_its_start_to_its_end(any_parked):
    mapping = native_tools.module(any_parked.pid, "libtestapps.so")
    symbol = max(native_tools.symbols(mapping.path, "Java_"), key=lambda each: each.size)
    begin = mapping.begin + symbol.offset
    page, = exhibits.answers(any_parked, f"disassemble {begin + 8:#x}")
    assert listings.title(page) == f"Disassembly for native function {symbol.name} @{begin:#018x}"
    lines = listings.lines(page)
    assert lines[0].address == begin and 0 < begin + symbol.size - lines[-1].address <= 8
    listings.assert_equal_objdump(any_parked, lines)


def test_livenmethods_shows_each_method_that_has_a_frame_once(exhibited):
    pcs = {int(frame["pc"], 16) for thread in threads_of(exhibited)["threads"]
           for frame in thread["frames"] if frame["kind"] == "compiled"}
    expected = {int(each["blob"]["range"]["begin"], 16)
                for each in debugger.locations(exhibited, *pcs)}
    pages = listings.pages(debugger.commands(exhibited, "livenmethods"))
    assert sorted(map(listings.blob_address, pages)) == sorted(expected)
    assert any("outlinedMixer" in listings.title(page) for page in pages)


def test_dumpcodecache_names_stubs_and_the_targets_of_calls(dead_exhibits):
    pages = code_cache(dead_exhibits)

    def page_of(name):
        return [page for page in pages if name in listings.title(page)]

    assert re.search(r"\n\[.*call_stub.*\]\n", "".join(page_of("StubRoutines")))
    assert "\n[invokestatic]\n" in page_of("Interpreter")[0]
    assert re.search(r"\n\[vtable stub for index \d+\]\n", "".join(page_of("vtable chunks")))
    (countdown,) = (page for page in page_of(" outlinedCountdown(") if "tier 4" in page)
    callees = [re.sub(r".*<(C1|C2|Method) ", "", line.comment)
               for line in listings.lines(countdown) if line.text.startswith(CALLS)]
    assert {"testapps.ExhibitCode.outlinedCountdown>", "testapps.ExhibitCode$Gear.outlinedTeeth>",
            "testapps.ExhibitCode$Spur.outlinedTeeth>"} <= set(callees)


def test_patched_methods_are_divided_into_their_true_instructions(dead_exhibits):
    pages = [page for page in code_cache(dead_exhibits)
             if "compiled method" in listings.title(page)]
    for page in pages:
        assert "cannot be decoded" not in page and "; not decoded" not in page
        assert not listings.stray_branches(listings.lines(page))
    (unresolved,) = (page for page in pages if " outlinedUnresolved(" in listings.title(page))
    # A jump of five bytes lies over a move of ten. AArch64 deoptimises instead.
    assert [line.text.count("0x") for line in listings.lines(unresolved)
            if "overwritten" in line.comment] == ([] if IS_AARCH64 else [5])


@pytest.mark.jdks(since=9)
def test_dumpcodecache_shows_what_jcmd_lists(live_exhibits):
    def listed():
        rows = re.findall(r"(?m)^(\d+) .*\[(0x\w+), (0x\w+) - ",
                          live_exhibits.jcmd("Compiler.codelist"))
        total = re.findall(r"blobs=(\d+)", live_exhibits.jcmd("Compiler.codecache"))[0]
        return {(int(number), int(blob, 16), int(code, 16)) for number, blob, code in rows}, \
            int(total)

    def between_changes():
        before, pages = listed(), listings.pages(debugger.commands(live_exhibits, "dumpcodecache"))
        return before == listed() and (*before, pages)

    nmethods, total, pages = wait_until(between_changes, "the code cache stays the same")
    assert len(pages) == len(set(map(listings.blob_address, pages)))
    # The VM's count misses a blob whose unused end it has freed, and before JDK 11 it never falls.
    assert len(pages) - total in (0, 1) or live_exhibits.jdk.major < 11
    assert nmethods == {
        (int(found[1]), listings.blob_address(page), listings.lines(page)[0].address)
        for page in pages if (found := re.search(r"compile id (\d+)(?!.*dead)\b", page[:2000]))}


def test_each_mistake_gets_one_line(any_parked):
    stack = int(re.findall(r"(?m)^r?sp: (\w+)", debugger.commands(any_parked,
                                                                  "threadcontext main"))[0], 16)
    mistakes = {
        "dis": "usage", "dis 1 2 3": "usage", "dis xyz": "not an address",
        "dis 1000 0": "from 1 to 1048576", "dis 1000 1048577": "from 1 to 1048576",
        "dis 1000": "0x0000000000001000 cannot be read", "dis fffffffffffffffc": "not mapped",
        "disassemble": "usage", "disassemble 0": "not mapped",
        f"disassemble {stack:#x}": "not in code", "livenmethods now": "usage",
        "dumpcodecache now": "usage",
        **({f"dis {stack + 1:#x}": "not a multiple of 4"} if IS_AARCH64 else {}),
    }
    answers = exhibits.own_answers(any_parked, *mistakes)
    for (line, reason), answer in zip(mistakes.items(), answers):
        assert reason in answer and answer.count("\n") == 1, (line, answer)


@pytest.mark.jdks(since=17, until=17)
def test_code_that_was_not_dumped_is_not_shown_as_zeros(dead_exhibits):
    pc = pc_of(dead_exhibits, "outlinedMixer")
    end = pc - pc % PAGE
    with cores.scratch() as directory:
        core = cores.copy(dead_exhibits, directory / "core")
        for index, segment in enumerate(CoreLayout(core.path).segments):
            if 0 <= pc - segment.address < segment.file_size:
                overwrite(core.path, HEADER_SIZE + index * PROGRAM_HEADER.size + 32,
                          struct.pack("<Q", end - segment.address))
        piece, whole, found = exhibits.answers(core, f"dis {end - 4:#x} 64", f"disassemble {pc:#x}",
                                               "search codecache 5eed")
    assert piece.endswith(f"the memory at {end:#018x} cannot be read\n")
    assert all(line.address < end for line in listings.lines(piece) + listings.lines(whole))
    assert re.search("unreadable|cannot be read", whole) and "cannot be read" in found


def test_only_disassembly_needs_capstone(any_parked, tmp_path):
    for major in (4, 5, 6):
        (tmp_path / f"libcapstone.so.{major}").touch()
    broken = debugger.environment(LD_LIBRARY_PATH=str(tmp_path))
    debugger.run("attach", any_parked.pid, "-c", "where main", env=broken)
    result = debugger.run("attach", any_parked.pid, "-c", "livenmethods", env=broken, status=1)
    assert re.fullmatch(r"jhsdb-c: disassembly needs capstone \d: .*\n", result.stderr)
    any_parked.assert_unharmed()
