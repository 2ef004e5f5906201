"""memory --nmt, against jcmd VM.native_memory."""
import os
import re
import struct

import pytest
from pytest import mark, param

from harness import (apps, binaries, core_layout, cores, debugger, findings, jdk_copies, jdks,
                     native_tools, nmt, procfs, source_lines)
from harness.effort import scaled
from harness.jvm import Jvm
from harness.waiting import wait_until

BUFFER_KB = 7 * 1024
SUMMARY = "-XX:NativeMemoryTracking=summary"
DETAIL = "-XX:NativeMemoryTracking=detail"
QUIET = ["-Xint", "-Xmx64m"]


def report(target, *args):
    result = debugger.run("memory", *target.target, "--nmt", *args)
    assert result.stderr == ""
    return result.stdout


def report_json(target):
    (record,) = debugger.json_lines(report(target, "--format", "json"))
    assert record["findings"] == [] and record["nmt"]["gaps"] == []
    return record["nmt"]


def both_reports(jvm, level):
    """Ours and then jcmd's, with no change of the JVM's own between them."""
    def steady(text):
        return {name: block for name, block in nmt.categories(text).items()
                if name not in ("Total", "Internal", "Serviceability", "Native Memory Tracking")}

    def attempt():
        ours, theirs = report(jvm), jvm.jcmd("VM.native_memory", level)
        return steady(ours) == steady(report(jvm)) and (ours, theirs)
    return wait_until(attempt, "the JVM is at rest")


def assert_same_summary(our_text, their_text):
    ours, theirs = nmt.categories(our_text), nmt.categories(their_text)
    assert list(ours) == list(theirs)
    for name in ours:
        if name not in ("Total", *nmt.PERTURBED):
            assert ours[name] == theirs[name]
        assert nmt.wording(ours[name]) == nmt.wording(theirs[name])

    def excess(name, before):
        return nmt.figure(theirs[name], before) - nmt.figure(ours[name], before)

    for before in ("(thread" + "s" * ("(threads" in ours["Thread"]) + " #", "stack: reserved=",
                   "committed="):
        assert excess("Thread", before) == 0
    assert abs(excess("Native Memory Tracking", "overhead=")) <= 1
    for before in ("reserved=", "committed="):
        of_jcmd = sum(excess(name, before) for name in nmt.PERTURBED if name in ours)
        assert abs(excess("Total", before) - of_jcmd) <= len(nmt.PERTURBED)


@pytest.fixture(scope="module")
def detailed(jdk):
    with Jvm(jdk, "Tracked", flags=[DETAIL, *QUIET]) as jvm:
        jvm.jcmd("VM.native_memory", "detail")  # it loads symbol tables to name frames
        yield jvm


@pytest.fixture(scope="module")
def details(detailed):
    return both_reports(detailed, "detail")


@mark.parametrize("flags", [
    param(["-XX:+UseG1GC"], id="G1"),
    param(["-XX:+UseSerialGC", "-Xshare:off", "-XX:-UseCompressedOops"], id="Serial-unshared"),
    param(apps.STILL_ZGC, id="ZGC", marks=mark.jdks(since=17)),
    param(["-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0"], id="read-only",
          marks=mark.jdks(since=21))])
def test_the_summary_is_jcmds(jdk, launch, flags):
    jvm = launch(jdk, "Tracked", flags=[SUMMARY, *QUIET, *flags])
    jvm.jcmd("VM.native_memory", "summary")
    ours, theirs = both_reports(jvm, "summary")
    assert ours == nmt.summary(ours)
    assert_same_summary(ours, theirs)


def test_stacks_are_measured_anew_as_jcmd_would(jdk, launch):
    def committed(text):
        return int(re.search(r"stack: reserved=\d+KB, committed=(\d+)", text)[1])

    jvm = launch(jdk, "Tracked", flags=[SUMMARY, *QUIET])
    before = committed(jvm.jcmd("VM.native_memory", "summary"))
    jvm.ask("deepen")
    wait_until(lambda: procfs.is_idle(jvm.pid), "the JVM is idle")
    ours, theirs = committed(report(jvm)), committed(jvm.jcmd("VM.native_memory", "summary"))
    assert abs(ours - theirs) <= 16
    # From JDK 26, stacks that lie end to end are one region, of which only the top is measured.
    assert ours > before + 150 or jdk.major >= 26


def test_the_summary_of_a_detailed_report_is_jcmds(details):
    assert_same_summary(*details)


def test_the_call_sites_are_jcmds(details):
    def steady(text):
        return [site for site in nmt.sites(text)
                if not re.search(r"=(Internal|Serviceability|Native Memory Tracking) #", site[1])]

    ours, theirs = map(steady, details)
    if "type=" not in details[1] and "tag=" not in details[1]:  # JDK 9 cannot tell jcmd's own
        assert len(set(theirs) - set(ours)) <= 3 and set(ours) <= set(theirs)
    else:
        assert sorted(ours) == sorted(theirs)
    assert len(ours) > 40
    sizes = [nmt.figure(line, "malloc=") for _, line in nmt.sites(details[0]) if "malloc=" in line]
    assert sizes == sorted(sizes, reverse=True)


def test_the_map_is_jcmds(details):
    ours, theirs = map(nmt.regions, details)
    assert len(ours) > 15
    for mine, other in zip(ours, theirs, strict=True):
        assert mine == other


@mark.jdks(since=9)  # the jcmd of JDK 8 may name no function of libjvm
def test_frames_have_the_offsets_that_jcmd_gives(details):
    ours, theirs = map(nmt.frames, details)
    offsets = [(re.search(r"\+0x\w+", ours[pc]), re.search(r"\+0x\w+", theirs[pc]))
               for pc in ours.keys() & theirs.keys()
               if not re.search(r" in (?!libjvm)\S+\+", ours[pc])]
    named = [(mine and mine[0], other[0]) for mine, other in offsets if other]
    assert len(named) > 100 and all(mine == other for mine, other in named)


@mark.jdks(since=23)
def test_the_file_behind_zgcs_heap_is_jcmds(jdk, launch):
    jvm = launch(jdk, "Tracked", flags=[DETAIL, *QUIET, *apps.STILL_ZGC])
    ours, theirs = ([each for each in nmt.regions(text) if " allocated " in each.heading]
                    for text in both_reports(jvm, "detail"))
    assert ours and ours == theirs


def test_json_has_the_figures_of_the_text_and_the_planted_buffer(detailed):
    with detailed.stopped():
        text, record = report(detailed), report_json(detailed)
    blocks = nmt.categories(text)
    for each in [record | {"name": "Total"}, *record["categories"]]:
        for key in ("reserved", "committed"):
            assert (each[key] + 512) // 1024 == \
                nmt.figure(blocks.get(each["name"], f"{key}=0"), f"{key}=")
    assert record["committed"] == sum(each["committed"] for each in record["categories"])
    assert len(record["regions"]) == len(nmt.regions(text))
    assert len(record["malloc_sites"] + record["mmap_sites"]) == len(nmt.sites(text))
    (planted,) = (site for site in record["malloc_sites"]
                  if site["malloc"]["bytes"] // 1024 in range(BUFFER_KB, BUFFER_KB + 16))
    assert planted["frames"] and planted.get("category") in ("Other", "Internal", None)


def test_the_prompt_gives_the_same_and_nothing_is_stopped(detailed):
    with detailed.stopped():
        assert debugger.commands(detailed, "memory --nmt") == report(detailed)
    log = debugger.run("memory", detailed.pid, "--nmt", "--debug").stderr
    assert "NMT has" in log and "stop: " not in log
    assert "stop: " in debugger.run("stack", detailed.pid, "--debug").stderr


def test_threads_that_come_and_go_spoil_nothing(jdk, launch):
    def lasting(record):
        return [each["range"] for each in record["regions"] if each["category"] == "Java Heap"]

    jvm = launch(jdk, "Tracked", flags=[DETAIL, *QUIET])
    heap = lasting(report_json(jvm))
    jvm.ask("churn")
    for _ in range(scaled(20)):
        assert lasting(report_json(jvm)) == heap != []


def test_a_jvm_that_cannot_reach_a_safepoint(jdk, launch):
    jvm = launch(jdk, "Stall", flags=[SUMMARY, "-XX:+UseSerialGC", "-Xbatch",
                                      "-XX:-TieredCompilation"])
    try:
        before = nmt.categories(jvm.jcmd("VM.native_memory", "summary"))
        jvm.ask("spin")
        wait_until(lambda: "testapps.Stall.count" in debugger.run("stack", jvm.pid).stdout,
                   "the loop runs")
        jvm.tell("gc")
        wait_until(lambda: findings.about(debugger.dump(jvm), "safepoint_blocked", "counter"),
                   "the VM waits for the loop")
        after = nmt.categories(report(jvm))
    finally:
        jvm.process.kill()
        jvm.process.wait()
    assert after["Java Heap"] == before["Java Heap"]
    assert nmt.figure(after["Thread"], " #") == nmt.figure(before["Thread"], " #") + 1


@pytest.fixture(scope="module")
def dumped(jdk):
    """A core, the report of that instant from the process, and two addresses in libjvm."""
    with cores.scratch() as directory, cores.small_jvm(jdk, "Tracked", flags=[DETAIL]) as jvm:
        cores.freeze(jvm)
        record = report_json(jvm)
        places = [native_tools.address_of(jvm.pid, "libjvm.so", name)
                  for name in ("MallocMemorySummary::_snapshot", "MallocSiteTable::_table")]
        yield cores.kernel_core(jvm, directory / "core"), record, places


def test_a_core_gives_what_the_stopped_process_gave(dumped):
    def without_stacks(record):
        return ([each for each in record["categories"] if each["name"] != "Thread"],
                [each for each in record["regions"] if each["category"] != "Thread Stack"],
                record["reserved"], record["malloc"], record["malloc_sites"])

    core, live, _ = dumped
    dead = report_json(core)
    assert without_stacks(dead) == without_stacks(live)
    assert abs(dead["committed"] - live["committed"]) < 1024 * 1024


def damaged(core, address, word):
    copy = cores.copy(core, core.path.with_name("damaged"))
    core_layout.overwrite(copy.path, core_layout.CoreLayout(copy.path).offset_of(address),
                          struct.pack("<Q", word))
    return copy


def test_counters_that_disagree_are_refused(dumped):
    core, _, (counters, _) = dumped
    result = debugger.run("memory", *damaged(core, counters, 1 << 30).target, "--nmt", status=1)
    assert result.stdout == "" and "counters of Native Memory Tracking are damaged" in result.stderr


def test_a_damaged_table_loses_only_the_call_sites(dumped):
    core, _, (_, table) = dumped
    result = debugger.run("memory", *damaged(core, table, 8).target, "--nmt")
    assert "the call sites of malloc" in result.stderr
    assert nmt.summary(result.stdout) == nmt.summary(report(core))
    assert not any("malloc=" in line for _, line in nmt.sites(result.stdout))


def test_memory_tells_the_vms_malloc_from_that_of_libraries(jdk, launch):
    def tracked():
        text = debugger.run("memory", jvm.pid, "--format", "json").stdout
        return debugger.json_lines(text)[0]["tracked_malloc"]

    jvm = launch(jdk, "Tracked", flags=[SUMMARY, *QUIET])
    theirs = nmt.categories(jvm.jcmd("VM.native_memory", "summary"))
    before = tracked()
    sizes = {each["name"]: each["bytes"] for each in before["categories"]}
    assert (sizes["Symbol"] + 512) // 1024 == nmt.figure(theirs["Symbol"], "committed=")
    assert sum(sizes.values()) == before["bytes"] > BUFFER_KB * 1024
    assert before["untracked"] < 2 * 1024 * 1024

    # zconf.h gives 256 KiB and a few more for a stream, and newer versions may take 80 KiB more.
    streams = int(jvm.ask("deflate"))
    after = tracked()
    assert 256 <= (after["untracked"] - before["untracked"]) / streams / 1024 <= 350
    assert abs(after["bytes"] - before["bytes"]) < 2 * 1024 * 1024
    assert re.search(r"The VM's own malloc: .*\n( .*\n)+About \d\d(\.\d)? MiB more is in use",
                     debugger.run("memory", jvm.pid).stdout)


def test_tracking_that_is_off_is_explained(parked):
    result = debugger.run("memory", parked.pid, "--nmt", status=1)
    assert result.stdout == ""
    assert "-XX:NativeMemoryTracking=summary" in result.stderr and "no restart" in result.stderr
    assert "tracked_malloc" not in debugger.run("memory", parked.pid, "--format", "json").stdout


@mark.parametrize("option", [["--heap"], ["--baseline", os.devnull]])
def test_options_of_the_other_report_are_refused(option):
    assert f"--nmt has no place for {option[0]}" in \
        debugger.run("memory", os.getpid(), "--nmt", *option, status=2).stderr


def test_a_stripped_libjvm_is_explained(system_jdk):
    with jdk_copies.temporary(system_jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        for flags, advice in (([SUMMARY], "debug package"), ([], "is off in this JVM")):
            with Jvm(copy, "Tracked", flags=flags) as jvm:
                assert advice in debugger.run("memory", jvm.pid, "--nmt", status=1).stderr


@mark.jdks(named="17-dbg")
def test_a_debug_file_gives_the_variables_and_lines_and_inlined_frames(jdk):
    path = binaries.build_id_path(jdk_copies.libjvm(jdk))
    debug_file = jdks.CACHE / "17-dbg" / "root" / path.removeprefix("/")
    with jdk_copies.temporary(jdk) as copy:
        libjvm = jdk_copies.libjvm(copy)
        libjvm.with_name(binaries.debuglink(libjvm)).symlink_to(debug_file)
        binaries.tool("objcopy", "--strip-all", libjvm)
        assert ".symtab" not in binaries.sections(libjvm)
        with Jvm(copy, "Tracked", flags=[DETAIL, *QUIET]) as jvm:
            record, text = report_json(jvm), report(jvm)
    callers = {}
    # The tracker makes up the stack of its own entries, from the addresses of functions.
    (own,) = (site for site in record["malloc_sites"] if site["frames"][-1].get("offset") == "0x0")
    assert all("MallocSiteTable::" in frame["name"] for frame in own["frames"]
               if not frame.get("inlined"))
    record["malloc_sites"].remove(own)
    for site in record["malloc_sites"]:
        callers |= source_lines.callers_in({"frames": [{}, *site["frames"]]}, "libjvm.so")
    assert len(callers) > 100 and max(map(len, callers.values())) >= 3
    source_lines.assert_equal_addr2line(callers, debug_file)
    assert re.search(r"Unsafe_AllocateMemory0\+0x\w+   \(unsafe.cpp:\d+\)\n", text)
    assert re.search(r"   \(\w+\.\w+\.hpp:\d+\) inlined\n", text)
