"""universe, g1regiondetails, pmap and jmap, and the walk of the heap, under each collector."""
import mmap
import re
from collections import Counter

import pytest
from pytest import mark, param

from harness import cores, exhibits, heaps, procfs
from harness.heaps import jmap

HEAPS = [
    param("G1", [], id="G1"),
    param("Serial", [], id="Serial", marks=mark.jdks(since=26)),
    param("Serial", ["-XX:-UseCompressedClassPointers"], id="Serial-wide-classes",
          marks=mark.jdks(until=25)),
    param("Parallel", ["-XX:-UseCompressedOops"], id="Parallel-wide-oops",
          marks=mark.jdks(until=23)),
    param("Parallel", ["-XX:+UseCompactObjectHeaders"], id="Parallel-compact-headers",
          marks=mark.jdks(since=24)),
    param("ConcMarkSweep", [], id="CMS", marks=mark.jdks(until=13)),
    param("Epsilon", [], id="Epsilon", marks=mark.jdks(since=11)),
    param("Shenandoah", [], id="Shenandoah", marks=mark.jdks(since=17)),
    param("Z", ["-XX:-ZProactive"], id="Z", marks=mark.jdks(since=11)),
    param("Z", ["-XX:-ZProactive", "-XX:+ZGenerational"], id="generational-Z",
          marks=mark.jdks(since=21, until=22)),
]

MIB = 1 << 20

# The titles in jmap --heap, by the end of a memory pool's name.
POOL_TITLES = {
    "G1 Old Gen": "G1 Old Generation:",
    "G1 Survivor Space": "Survivor Space:",
    "PS Old Gen": "PS Old Generation",
    "CMS Old Gen": "concurrent mark-sweep generation:",
    "Tenured Gen": "tenured generation:",
    "Survivor Space": "From Space:",
    "Eden Space": "Eden Space:",
    "Epsilon Heap": "Heap Usage:",
}

# What the JVM plugs gaps with.
FILLER = re.compile(r"^int\[\]$|^java\.lang\.Object$|Filler")


def sections(report):
    return {title: {name: int(value) for name, value in re.findall(r"(\w[\w ]*?) += (\d+)", body)}
            for title, body in re.findall(r"^(\S.*)\n((?:   .*\n)+)", report, re.M)}


def addresses(text):
    return [int(word, 16) for word in re.findall(r"0x[0-9a-f]+", text)]


def check_pools(pools, usage):
    checked = 0
    for name, used, committed in (pool.split(",") for pool in pools.split(";")[:-1]):
        if title := next((POOL_TITLES[end] for end in POOL_TITLES if name.endswith(end)), None):
            checked += 1
            assert usage[title]["capacity"] == int(committed), name
            # Answering took some memory.
            slack = MIB if re.search("Eden|Epsilon", name) else 0
            assert 0 <= usage[title]["used"] - int(used) <= slack, name
    assert checked == (1 if "Epsilon" in pools else 3)


def check_g1(info, universe, regions):
    assert addresses(universe) == [addresses(info)[0], addresses(info)[-1]]
    types = Counter(re.findall(r"^Region: \S+:(\w+)$", regions, re.M))
    young = sum(map(int, re.findall(r"(\d+) (?:young|eden|survivor) ", info)))
    assert types["Eden"] + types["Survivor"] == young > 0
    assert types["StartsHumongous"] >= 1 and types["ContinuesHumongous"] >= 2 and types["Old"]
    bounds = addresses(regions)
    assert all(bottom <= top <= end == bottom + MIB
               for bottom, top, end in zip(bounds[::3], bounds[1::3], bounds[2::3]))


def check_summary(jvm, collector):
    pools = jvm.ask("pools")
    info = jvm.jcmd("GC.heap_info").split("Metaspace")[0]
    universe, regions = exhibits.answers(jvm, "universe", "g1regiondetails")
    report = jmap(jvm, "--heap")
    usage = sections(report)
    assert usage["Heap Configuration:"]["MaxHeapSize"] == 1024 * MIB
    assert (regions == "This command is valid only for G1GC.\n") == (collector != "G1")
    if collector == "Z":
        figures = re.search(r"used \d+M, capacity \d+M, max capacity 1024M", info)[0]
        assert figures in universe and figures in report
    elif collector == "Shenandoah":
        ours = usage["Shenandoah Heap:"]
        assert f"{ours['committed'] // 1024}K committed, {ours['used'] // 1024}K used" in info
        assert re.search(f"{ours['regions']} x {ours['region size'] // 1024} ?K regions", info)
        assert addresses(universe) == addresses(info)[:2]
    else:
        check_pools(pools, usage)
        if collector == "G1":
            check_g1(info, universe, regions)
        else:
            spaces = re.findall(r"^ *(?:eden|from|to|object)? *space .*", info, re.M)
            assert spaces and set(addresses("".join(spaces))) <= set(addresses(universe))


def check_walk(jvm, collector):
    totals, ours = heaps.walk_totals(jvm), heaps.histogram(jmap(jvm, "--histo"))
    own = heaps.own_histogram(jvm)
    assert totals["sought"] > 0 and totals["wrong"] == 0
    assert (ours["testapps.Heaps$Old"][0], ours["testapps.Heaps$Young"][0]) == (5000, 300)
    assert "jdk.internal.vm.StackChunk" in ours or jvm.jdk.major < 21
    # Both then count what is reachable, and the JVM knows more of its own roots.
    is_traced = collector in ("Shenandoah", "Z")
    names = [name for name in ours | own
             if ("testapps" in name if is_traced else not FILLER.search(name))]
    assert {name: ours.get(name) for name in names} == {name: own.get(name) for name in names}
    if is_traced:
        assert 0.95 < sum(count for count, _ in ours.values()) / \
            sum(count for count, _ in own.values()) < 1.05
        return
    assert totals["dead"] or collector != "G1" or jvm.jdk.major >= 20
    assert totals["unused"]
    assert (totals["skipped"], totals["missed"]) == (0, 0)


@pytest.mark.parametrize("collector, flags", HEAPS)
def test_summary_and_walk(jdk, collector, flags):
    def everything(target):
        return (exhibits.answers(target, "universe", "g1regiondetails"), heaps.walk_totals(target),
                jmap(target, "--histo"))

    with heaps.start(jdk, [f"-XX:+Use{collector}GC", *flags]) as jvm:
        check_summary(jvm, collector)
        check_walk(jvm, collector)
        if collector not in ("G1", "Z"):  # of their heaps, a part or all is a mapped file
            return
        cores.freeze(jvm)
        live = everything(jvm)
        with cores.scratch() as directory:
            assert everything(cores.kernel_core(jvm, directory / "core", None)) == live


def test_memory_map(live_exhibits):
    files = {}
    with open(f"/proc/{live_exhibits.pid}/maps") as maps:
        for begin, end, access, path in re.findall(r"^(\w+)-(\w+) (\S+) .*? (/.*)$", maps.read(),
                                                   re.M):
            files.setdefault(path, []).append((int(begin, 16), int(end, 16), access))
    code = {path: parts for path, parts in files.items() if any("x" in each[2] for each in parts)}
    table = jmap(live_exhibits)
    assert exhibits.answers(live_exhibits, "pmap") == [table]
    rows = [line.split("\t") for line in table.splitlines()]
    assert [path for _, _, path in rows] == [path for path in code if not path.endswith(".jsa")]
    for bounds, size, path in rows:
        begin, end = addresses(bounds)
        assert begin == code[path][0][0] and end > code[path][-1][1] - mmap.PAGESIZE
        assert size == f"{(end - begin) // 1024}K"


def test_summary_of_a_jvm_that_keeps_collecting(any_jdk, launch):
    jvm = launch(any_jdk, "Relocking", flags=["-XX:+UseG1GC"])
    jvm.ask("collect-constantly")
    for answer in exhibits.answers(jvm, "resume", *["universe"] * 20)[1:]:
        usage = sections(answer)
        assert 0 < usage["G1 Heap:"]["used"] <= usage["G1 Heap:"]["capacity"] == 256 * MIB
    assert procfs.is_free(jvm.pid)
