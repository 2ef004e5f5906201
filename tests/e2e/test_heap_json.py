"""The heap's commands in JSON, against their text, and several reports of one jmap."""
import re
from pathlib import Path

import pytest
from pytest import mark, param

from harness import apps, cores, debugger, heaps, hprof, retained
from harness.core_layout import CoreLayout, overwrite
from harness.jvm import Jvm


def reports(target, *options, status=0):
    result = debugger.run("jmap", *target.target, *options, "--format", "json", status=status)
    return {record["report"]: record for record in debugger.json_lines(result.stdout)}


def both(target, command):
    (record,) = debugger.json_lines(debugger.commands(target, f"{command} --format json"))
    return debugger.commands(target, command), record


@pytest.fixture(scope="module")
def core(system_jdk):
    with retained.start(system_jdk, ["-XX:+UseG1GC"]) as jvm, cores.scratch() as directory:
        yield cores.kernel_core(jvm, directory / "core", None)


def test_histogram(core):
    text, record = both(core, "jhisto")
    assert record == reports(core, "--histo")["histogram"] and record["complete"]
    assert [(str(row["instances"]), str(row["bytes"]), row["name"]) for row in record["classes"]] \
        == re.findall(r"^\d+:\t\t(\d+)\t(\d+)\t(.*)$", text, re.M)
    assert f"Total : \t{record['objects']}\t{record['bytes']}\n" in text
    counts = {row["name"]: row["instances"] for row in record["classes"]}
    assert {name: counts[retained.PREFIX + name] for name in retained.COUNTS} == retained.COUNTS


@mark.parametrize("pattern, wanted", [
    ("retained$in", r".*Retained\$In.*"), ("java.util.*Map", r"java\.util\..*Map"),
    ("java/lang/Strin?", r"java\.lang\.String"), ("byte[]", r".*[Bb]yte\[\].*"), ("absent", "-")])
def test_patterns_and_limits(core, pattern, wanted):
    def listed(command, key):
        return [row for record in debugger.json_lines(debugger.commands(
            core, f"{command} --format json")) for row in (record[key] if key else [record])]

    for command, key, name in [("jhisto", "classes", "name"), ("classes", None, "name"),
                               (f"scanoops {retained.EVERYWHERE}", "objects", "class")]:
        expected = [row for row in listed(command, key) if re.fullmatch(wanted, row[name])]
        typed = f"*{pattern}*" if key == "objects" and not set(pattern) & set("*?") else pattern
        assert bool(expected) == (pattern != "absent")
        assert listed(f"{command} {typed}", key) == expected
        assert listed(f"{command} {typed} --top 2", key) == expected[:2]


def test_a_limited_histogram_keeps_the_totals_of_all_that_match(core):
    whole = heaps.jmap(core, "--histo", "--match", "testapps.").splitlines()
    assert heaps.jmap(core, "--histo", "--match", "testapps.", "--top", "1").splitlines() == \
        [*whole[:5], whole[-1]]
    assert len(whole) > 6 and all("testapps." in line for line in whole[4:-1])


def test_loaders_are_summed_by_their_class(core):
    rows = [row for row in reports(core, "--clstats")["loaders"]["loaders"]
            if row.get("class") == retained.PREFIX + "Loader"]
    expected = {"class": rows[0]["class"], "loaders": 3, "alive": 2,
                **{key: sum(row[key] for row in rows) for key in ("classes", "bytes")}}
    assert expected in reports(core, "--clstats", "--by-class")["loader_classes"]["loader_classes"]
    assert "3\t2\t{classes}\t{bytes}\t{class}\n".format_map(expected) in \
        heaps.jmap(core, "--clstats", "--by-class")


def test_loaders_finalizers_and_dump(core, tmp_path):
    path = tmp_path / 'a "heap"'
    found = reports(core, "--binaryheap", "--dumpfile", path, "--finalizerinfo", "--clstats")
    assert list(found) == ["loaders", "finalizers", "dump"]
    assert found["dump"] == {"schema": 1, "report": "dump", "complete": True, "path": str(path)}
    assert hprof.read(path).counts()["testapps/Retained$Link"] == 2000
    assert found["finalizers"]["pending"] == 3
    assert [(row["name"], row["instances"]) for row in found["finalizers"]["classes"]] == \
        [(retained.PREFIX + "Finalizable", 3)]
    loaders = found["loaders"]["loaders"]
    assert [[row.get("address", "<bootstrap>"), str(row["classes"]), str(row["bytes"]),
             row.get("parent", "  null  "), "live" if row["alive"] else "dead"]
            for row in loaders] == \
        [line.split("\t")[:5] for line in heaps.jmap(core, "--clstats").splitlines()[2:-2]]
    assert loaders[0]["boot"] and sorted(
        row["alive"] for row in loaders if row.get("class") == retained.PREFIX + "Loader") == \
        [False, True, True]


def test_objects_and_roots(core):
    found = retained.objects(core)
    _, links = both(core, f"scanoops {retained.EVERYWHERE} testapps.Retained$Link")
    assert links["objects"] == [{"address": f"{link:#018x}", "class": retained.PREFIX + "Link"}
                                for link in found["Link"]]
    assert both(core, "scanoops 8 8") == ("", {"schema": 1, "complete": True, "objects": []})
    text, holders = both(core, f"search heap {found['Twice'][0]:x}")
    assert [(hit["address"], str(int(hit["offset"], 16))) for hit in holders["objects"]] == \
        re.findall(r"found in (\w+)\n.* at offset (\d+)", text) and len(holders["objects"]) == 2
    _, held = both(core, f"revptrs {found['InCompiled'][0]:x}")
    (root,) = held["roots"]
    assert held["path"] == {"links": [], "root": root}
    assert (root["kind"], root["thread"]["name"], root["frame"]["name"]) == \
        ("frame", "compiled", "testapps.Retained.holdCompiled")
    _, operand = both(core, f"revptrs -c {found['AsOperand'][0]:x}")
    assert operand["path"]["root"]["guess"] and "referrers" not in operand


def test_regions(core):
    text, record = both(core, "g1regiondetails")
    assert [(region["range"]["begin"], region["top"], region["range"]["end"],
             region["type"].title().replace("_", "")) for region in record["regions"]] == \
        re.findall(r"^Region: (\w+),(\w+),(\w+):(\w+)", text, re.M) != []


def test_what_was_skipped_is_in_the_record(core, tmp_path):
    damaged = cores.copy(core, tmp_path / "core")
    link = retained.objects(core)["Link"][1000]
    overwrite(damaged.path, CoreLayout(damaged.path).offset_of(link), b"\xff" * 16)
    record = reports(damaged, "--histo", status=1)["histogram"]
    assert not record["complete"] and record["skipped_bytes"] >= 16
    assert record["skip_reason"] == "an object has no valid header"


@mark.parametrize("flags, collector, spaces", [
    param(["-XX:+UseSerialGC"], "serial", ["eden", "from", "to", "old"], id="Serial"),
    param(["-XX:+UseG1GC"], "g1", ["eden", "survivor", "old"], id="G1"),
    param(apps.STILL_ZGC, "zgc", [], id="Z")])
def test_summaries(system_jdk, flags, collector, spaces):
    with heaps.start(system_jdk, [*flags, "-Xmx256m"]) as jvm:
        cores.freeze(jvm)
        _, universe = both(jvm, "universe")
        report, text = reports(jvm, "--heap")["heap"], heaps.jmap(jvm, "--heap")
        modules = reports(jvm)["modules"]["modules"]
        regions = debugger.run("attach", jvm.pid, "-c", "g1regiondetails --format json",
                               status=int(collector != "g1"))
        libjvm = next(module for module in modules if module["path"].endswith("/libjvm.so"))
        assert re.search(f"^{int(libjvm['range']['begin'], 16):x}-.* {libjvm['path']}$",
                         Path(f"/proc/{jvm.pid}/maps").read_text(), re.M)
    assert universe.items() <= report.items() and universe["collector"] == collector
    assert report["settings"]["MaxHeapSize"] == 256 << 20
    assert [space["name"] for space in universe["spaces"]] == spaces
    for space in universe["spaces"]:
        assert re.search(rf"capacity = {space['capacity']} .*\n   used     = {space['used']} ",
                         text)
    if collector == "zgc":
        assert f"used {universe['used'] >> 20}M, capacity {universe['committed'] >> 20}M" in text
    assert (regions.stdout == "" and "not G1" in regions.stderr) == (collector != "g1")


@mark.parametrize("flags", [param(["-XX:+UseSerialGC"], id="Serial"),
                            param(["-XX:+UseG1GC"], id="G1")])
def test_the_reports_of_one_jmap_are_of_one_instant(system_jdk, flags, tmp_path):
    with Jvm(system_jdk, "Bulk", "2000", "churn", flags=[*flags, "-Xmx32m"]) as jvm:
        for run in range(3):
            path = tmp_path / str(run)
            result = debugger.run("jmap", jvm.pid, "--heap", "--histo", "--finalizerinfo",
                                  "--binaryheap", "--dumpfile", path)
            counted, dumped = heaps.histogram(result.stdout), hprof.read(path).counts()
            assert [counted[name][0] for name in ("int[]", "byte[]", "java.lang.Long")] == \
                [dumped[name] for name in ("[I", "[B", "java/lang/Long")]
            assert result.stderr.count("is stopped until") == 1
        jvm.assert_unharmed()
