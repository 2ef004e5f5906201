"""malloc's part of `memory`, against mallinfo from inside the JVM and against planted chunks."""
import contextlib
import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from harness import cores, debugger, effort, findings, holders, jdks, procfs
from harness.jvm import Jvm
from harness.paths import APPS
from harness.waiting import wait_until

MIB = 1 << 20
ROWS, ROW_CHUNK = 50_000, 3008
LIBRARIES = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH")

# Nothing but the app's commands calls malloc.
QUIET = ["-Xint", "-XX:+UseSerialGC", *cores.SMALL_FLAGS]

# What depends on glibc alone runs on the system's, and on the newest, which JDK 27 brings along.
EACH_LIBC = pytest.mark.jdks(named="system 27")


def start(jdk, *commands, java=None, flags=QUIET, **environment):
    settings = [f"{name}={value}" for name, value in environment.items()]
    launcher = ["nice", str(APPS / "no-guard-regions"), "env", *settings, java or jdk.tool("java")]
    with contextlib.ExitStack() as stack:
        jvm = stack.enter_context(Jvm(jdk, "Mallocs", flags=flags, launcher=launcher))
        for command in commands:
            jvm.ask(command)
        stack.pop_all()
    return jvm


def memory(target, *options):
    return json.loads(debugger.run("memory", *target.target, *options, "--format", "json").stdout)


def mallinfo(jvm):
    wait_until(lambda: procfs.is_idle(jvm.pid), "the JVM is idle")
    names = ["arenas", "used", "free", "fast", "mapped_count", "mapped"]
    return dict(zip(names, json.loads(jvm.ask("mallinfo"))))


def assert_agrees(malloc, info, unknown=0):
    """mallinfo takes a tcache to be in use, and so the records of arenas and heaps."""
    records = 2400 * sum(arena["heaps"] for arena in malloc["arenas"])
    mapped, cached = malloc["mapped"], malloc["tcache"]["bytes"]
    assert malloc["unknown"]["bytes"] == pytest.approx(unknown, abs=4096 if unknown else 0)
    assert malloc["mapped_by_own_count"] == {"count": info["mapped_count"], "bytes": info["mapped"]}
    assert mapped["count"] == info["mapped_count"]
    assert mapped["bytes"] == pytest.approx(info["mapped"], abs=16)  # glibc 2.43 miscounts realloc
    assert sum(arena["size"] for arena in malloc["arenas"]) == info["arenas"]
    assert malloc["free"]["bytes"] - cached == pytest.approx(info["free"], abs=4096)
    assert malloc["fastbins"]["bytes"] == pytest.approx(info["fast"], abs=4096)
    used = malloc["used"]["bytes"] - mapped["bytes"] + cached + unknown
    assert used == pytest.approx(info["used"], abs=records + 4096)


def assert_finds_what_was_planted(jvm, unknown=0):
    for command in "mallinfo", "mapped", "rows", "small":
        jvm.ask(command)
    info, report = mallinfo(jvm), memory(jvm)
    malloc = report["malloc"]
    assert_agrees(malloc, info, unknown)
    assert malloc["mapped"]["bytes"] > 196 * MIB > 40 * MIB > malloc["mapped"]["resident"]
    rows = malloc["groups"][0]
    assert rows["size"] == ROW_CHUNK and rows["count"] == pytest.approx(ROWS, abs=200)
    hint = rows["hint"]
    assert (hint.get("symbol"), hint["library"]) == ("close_planted_row", "libmallocs.so"), rows
    assert hint["field_offset"] == 8 and hint["function"]
    assert not any("corrupt" in arena for arena in malloc["arenas"]), findings.describe(report)
    return report


def test_planted_chunks_live_and_in_a_core(jdk):
    with start(jdk) as jvm, cores.scratch() as folder:
        report = assert_finds_what_was_planted(jvm)
        live = report["malloc"]
        fullest = max(live["arenas"], key=lambda arena: arena["size"])
        assert fullest["heaps"] == 3 and fullest["commonest"][0]["size"] == ROW_CHUNK
        assert live["tcache"]["count"] >= 7
        parts = {part["kind"]: part["resident"] for part in report["parts"]}
        assert parts["malloc_used"] == live["used"]["resident"] > ROWS * ROW_CHUNK
        assert parts["malloc_free"] == live["free"]["resident"]
        (finding,) = findings.alarms(report)
        assert "chunks of 3,008 bytes; a hint: " in finding["evidence"][0]
        text = debugger.run("memory", jvm.pid).stdout
        assert "x 3,008 bytes; a hint: " in text and "close_planted_row in libmallocs.so" in text

        info = mallinfo(jvm)
        dead = memory(cores.kernel_core(jvm, folder / "core"))["malloc"]
        assert_agrees(dead, info)
        assert dead["groups"][0]["hint"] == live["groups"][0]["hint"]


@pytest.mark.x86_64
@pytest.mark.jdks(until=8)
@pytest.mark.parametrize("version", ["2.17", "2.28"])
def test_an_old_glibc(jdk, version, tmp_path):
    libraries = jdks.CACHE / f"glibc-{version}/x86_64-conda-linux-gnu/sysroot/lib64"
    (tmp_path / "bin").mkdir()
    java = shutil.copy(jdk.tool("java"), tmp_path / "bin")
    for name in "jre", "lib":
        (tmp_path / name).symlink_to(jdk.home / name)
    subprocess.run(["patchelf", "--set-interpreter", libraries / f"ld-{version}.so", java],
                   check=True)
    stripped = tmp_path / "libc.so.6"
    subprocess.run(["strip", "-o", stripped, libraries / f"libc-{version}.so"], check=True)
    with start(jdk, java=java, LD_LIBRARY_PATH=f"{tmp_path}:{libraries}") as jvm:
        assert str(stripped) in Path(f"/proc/{jvm.pid}/maps").read_text()
        malloc = assert_finds_what_was_planted(jvm)["malloc"]
        assert malloc["fastbins"]["count"] > 19_000
        assert (malloc["tcache"]["count"] > 0) == (version == "2.28")


@EACH_LIBC
@pytest.mark.parametrize("tunables", ["hugetlb=1", "hugetlb=2"])
def test_tunables(jdk, tunables):
    with start(jdk, GLIBC_TUNABLES=f"glibc.malloc.{tunables}") as jvm:
        jvm.ask("rows")
        jvm.ask("mallinfo")
        info = mallinfo(jvm)
        assert_agrees(memory(jvm)["malloc"], info)


@EACH_LIBC
def test_a_main_arena_that_is_not_contiguous(jdk):
    with start(jdk, "block-brk", MALLOC_ARENA_MAX=1) as jvm:
        (arena,) = assert_finds_what_was_planted(jvm)["malloc"]["arenas"]
        assert arena["heaps"] > 100


def test_another_caller_of_sbrk(system_jdk):
    with start(system_jdk, "sbrk", MALLOC_ARENA_MAX=1) as jvm:
        assert_finds_what_was_planted(jvm, unknown=MIB)


def test_chunks_of_various_sizes(system_jdk):
    with start(system_jdk, "various") as jvm:
        (finding,) = findings.alarms(memory(jvm))
        assert re.fullmatch(r"1[45]\d MiB in 3,2\d\d chunks of various sizes from 32 KiB to 64 KiB",
                            finding["evidence"][0])


def test_hints_tell_vtables_and_constants_from_code(system_jdk):
    with start(system_jdk, "objects") as jvm:
        hints = {group["size"]: group.get("hint") for group in memory(jvm)["malloc"]["groups"]}
    assert [(hints[size].get("symbol"), hints[size]["field_offset"], hints[size].get("function"))
            for size in (1008, 1408)] == [("vtable for Session", 0, None), (None, 16, None)]


def test_untouched_streams_hide_no_leak_and_a_baseline_tells_both(system_jdk, tmp_path):
    earlier = tmp_path / "earlier.json"
    with start(system_jdk, flags=[*QUIET, "-XX:NativeMemoryTracking=summary"]) as jvm:
        debugger.run("memory", jvm.pid, "-o", earlier)
        jvm.ask("deflaters")
        (finding,) = findings.alarms(memory(jvm))
        assert finding["summary"].startswith("1,000 Deflaters")
        jvm.ask("rows")
        report = memory(jvm, "--heap", "--baseline", earlier)
    leak = holders.alarm(report, "that no known holder accounts for")
    assert int(leak["summary"].split()[2]) == pytest.approx(ROWS * ROW_CHUNK / MIB, abs=12)
    assert "Native Memory Tracking has " in findings.text(leak)
    growth = findings.text(holders.alarm(report, "malloc's memory in use grew by"))
    assert re.search(r"25\d MiB more is held by Deflaters", growth)
    assert re.search(r"chunks of 3,008 bytes grew by at least 143 MiB; a hint: .* close_pl", growth)


def test_a_library_that_maps_its_own_memory(system_jdk):
    with start(system_jdk, "mmap") as jvm:
        (finding,) = findings.alarms(memory(jvm))
    assert re.match("anonymous mappings outside malloc .* hold 150 MiB", finding["summary"])


def present_pages(pid):
    """Anonymous ones. Unlike Rss, this also counts those that were only read."""
    count, page = 0, os.sysconf("SC_PAGESIZE")
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            begin, end = (int(word, 16) // page for word in line.split()[0].split("-"))
            if " rw-p 00000000 00:00 " in line:
                entries = os.pread(pagemap.fileno(), 8 * (end - begin), 8 * begin)
                count += sum(byte >> 7 for byte in entries[7::8])
    return count


def memory_without_faults(jvm):
    with jvm.stopped():
        before = present_pages(jvm.pid)
        report = memory(jvm)
        assert present_pages(jvm.pid) == before
    return report


def test_headers_that_are_not_resident_are_left_alone(system_jdk):
    with start(system_jdk, "discard", "rows") as jvm:
        report = memory_without_faults(jvm)
        malloc = report["malloc"]
        assert malloc["unknown"]["bytes"] == pytest.approx(MIB, abs=2 * ROW_CHUNK)
        assert malloc["groups"][0]["count"] == pytest.approx(ROWS + 4000 - MIB / ROW_CHUNK, abs=50)
        assert not any("corrupt" in arena for arena in malloc["arenas"])


def test_fragmentation_and_trimming(jdk):
    with start(jdk, "untouched", "fragment") as jvm:
        report = memory(jvm)
        (finding,) = findings.alarms(report)
        assert "fragmentation across" in finding["summary"]
        assert "MALLOC_ARENA_MAX=2" in finding["next"]
        assert report["malloc"]["free"]["resident"] == pytest.approx(156e6, rel=0.1)
        assert ("System.trim_native_heap" in finding["next"]) == (
            "System.trim_native_heap" in jvm.jcmd("help"))
        assert ("TrimNativeHeapInterval" in finding["next"]) == (
            "TrimNativeHeapInterval" in jvm.jcmd("VM.flags -all"))

        jvm.ask("trim")
        report = memory_without_faults(jvm)
        free = report["malloc"]["free"]
        assert free["bytes"] > 150e6 and free["resident"] < 30e6
        assert not findings.alarms(report)


@EACH_LIBC
@pytest.mark.parametrize("command, field", [("overflow", "size"), ("write-after-free", "fd"),
                                            ("write-after-small-free", "next")])
def test_a_corrupt_arena(jdk, command, field):
    with start(jdk) as jvm, cores.scratch() as folder:
        chunk = int(jvm.ask(command)) - 16
        bad = chunk + 5008 if command == "overflow" else chunk
        for report in memory(jvm), memory(cores.kernel_core(jvm, folder / "core")):
            (finding,) = findings.alarms(report)
            assert finding["severity"] == "problem"
            assert finding["summary"].endswith(f"the first bad chunk is at {bad:#018x}")
            assert f"its {field} field holds 0x4141414141414141" in findings.text(finding)
            assert (f"before it is at {chunk:#018x}" in findings.text(finding)) == (bad != chunk)
            (arena,) = [each for each in report["malloc"]["arenas"] if "corrupt" in each]
            assert arena["unknown"]["bytes"] < 20_000


@EACH_LIBC
@pytest.mark.parametrize("arenas", [1, 8])
def test_a_busy_jvm_has_only_notes(jdk, arenas):
    with start(jdk, "churn", flags=[], MALLOC_ARENA_MAX=arenas) as jvm:
        for _ in range(effort.scaled(10)):
            report = memory(jvm)
            assert report["malloc"]["used"]["count"] > 1000
            assert not findings.alarms(report), findings.describe(report)
        jvm.assert_unharmed()


@pytest.mark.x86_64
@pytest.mark.parametrize("name, library", [("jemalloc", "libjemalloc.so.2"),
                                           ("tcmalloc", "libtcmalloc_minimal.so.4")])
def test_a_replacement(system_jdk, name, library):
    with start(system_jdk, "mapped", LD_PRELOAD=LIBRARIES / library) as jvm:
        before = memory(jvm)["malloc"]["replacement"]
        jvm.ask("rows")
        report = memory(jvm)
        after = report["malloc"]["replacement"]
        assert after["name"] == name
        assert after["resident"] - before["resident"] == pytest.approx(ROWS * 3072, rel=0.1)
        parts = {part["kind"]: part["resident"] for part in report["parts"]}
        assert parts["malloc_used"] == pytest.approx(after["resident"], rel=0.01)
        assert parts["other_mmap"] >= 6 * MIB  # what the app has mapped by itself
        assert f"{name} is loaded" in debugger.run("memory", jvm.pid).stdout


def test_a_c_library_that_is_not_glibc_is_named(system_jdk, tmp_path):
    """No JDK for musl is at hand, so glibc is mapped under musl's name."""
    (tmp_path / "libc.so.6").symlink_to(shutil.copy(LIBRARIES / "libc.so.6",
                                                    tmp_path / "ld-musl-x86_64.so.1"))
    with start(system_jdk, LD_LIBRARY_PATH=tmp_path) as jvm:
        result = debugger.run("memory", jvm.pid)
        assert "malloc cannot be read, since the C library is musl" in result.stdout + result.stderr
