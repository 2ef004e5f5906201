"""Heap dumps in VisualVM's reader and in ours, and one that passes the limit of a record."""
import mmap
import re
import struct
import subprocess
from pathlib import Path

from harness import cores, debugger, jdks, retained
from harness.waiting import TIMEOUT

LIBRARY = (jdks.CACHE.parent / "visualvm/usr/share/visualvm/visualvm/modules" /
           "org-graalvm-visualvm-lib-jfluid-heap.jar")


def ask_visualvm(jdk, classes, program, *args):
    if not (classes / f"{program}.class").exists():
        subprocess.run([jdk.tool("javac"), "-Xlint:all,-path", "-Werror", "-cp", LIBRARY,
                        "-d", classes, Path(__file__).with_name(f"{program}.java")], check=True)
    return subprocess.run([jdk.tool("java"), "-cp", f"{LIBRARY}:{classes}", program, *args],
                          check=True, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT).stdout


def describe(jdk, classes, path):
    """The lines, by their first word."""
    output = ask_visualvm(jdk, classes, "DescribeHeap", path)
    lines = {}
    # The JVM plugs gaps with arrays of ints.
    for line in re.sub(r"[+/]0x\w+|count int\[\] .*\n|<unresolved string 0x0>|Unknown Source", "",
                       output).splitlines():
        kind, rest = line.split(" ", 1)
        lines.setdefault(kind, set()).add(rest)
    return lines


def test_visualvm_reads_what_it_reads_in_the_jvms_own_dump(jdk, tmp_path):
    with retained.start(jdk) as jvm:
        jvm.jcmd("GC.heap_dump", "-all", str(tmp_path / "own"))  # first, since it starts a thread
        debugger.run("jmap", jvm.pid, "--binaryheap", "--dumpfile", tmp_path / "ours")
    ours, own = (describe(jdk, tmp_path, tmp_path / name) for name in ("ours", "own"))
    assert "testapps.Retained$Link 2000" in ours["count"]
    assert "pair=3.141592653589793" in min(ours["values"])
    for kind in ("count", "values", "properties", "nearest"):
        assert ours[kind] == own[kind]
    assert ours["root"] >= own["root"] and len(own["root"]) >= 3
    assert own["stack"] - ours["stack"] == set() and len(own["stack"]) > 5


def test_retained_sizes_of_a_dump_are_visualvms(jdk, tmp_path):
    with cores.small_jvm(jdk, "Dumped") as jvm:
        jvm.jcmd("GC.heap_dump", str(tmp_path / "dump"))
    # No instance of these retains another, and the VM adds no fields to them.
    theirs = ask_visualvm(jdk, tmp_path, "RetainedSizes", tmp_path / "dump",
                          r"testapps.Dumped.(Order|Local|Arrays|ThenMixed|LongAndReference)")
    report, = debugger.json_lines(
        debugger.run("heap", "--hprof", tmp_path / "dump", "--format", "json").stdout)
    ours = {"{name} {instances} {shallow} {retained}".format(**row) for row in report["classes"]}
    assert len(theirs.splitlines()) == 5 and set(theirs.splitlines()) - ours == set()


def test_array_of_more_than_4_gb_is_cut(jdk):
    head = 18
    with retained.start(jdk, ["-Xmx5g", "-XX:+UseG1GC"]) as jvm, cores.scratch() as directory:
        assert jvm.ask("huge-array") == "true"
        result = debugger.run("jmap", jvm.pid, "--binaryheap", cwd=directory)
        with open(directory / "heap.bin", "rb") as file, \
                mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            at, largest = 31, (0, 0)
            while at < len(data):
                tag, size = struct.unpack_from(">B4xI", data, at)
                at, largest = at + 9 + size, max(largest, (size, at + 9))
            assert (at, tag) == (len(data), 0x2c)
            tag, length, kind = struct.unpack_from(">B12xIB", data, largest[1])
    # HotSpot's own dump keeps the same number of elements.
    assert (tag, length, kind, largest[0]) == (0x23, 536_870_909, 11, head + 8 * length)
    assert "1 array was cut short" in result.stderr
