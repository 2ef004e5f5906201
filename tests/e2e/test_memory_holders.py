"""Whose native memory is, against what Holders.java plants and what the JVM itself reports."""
import re
from pathlib import Path

import pytest

from harness import cores, debugger, findings
from harness.holders import MIB, alarm, alarms, amount, holder, memory, owners

APP = "testapps.Holders"
# Nothing is collected while the young generation has room.
UNCOLLECTED = ["-XX:+UseSerialGC", "-Xms256m", "-Xmn128m", "-XX:MetaspaceSize=128m"]
DEFLATER = 256 * 1024


def pool(jvm, name):
    return tuple(map(int, jvm.ask(name).split()))


def held(field):
    return f"static {APP}.{field}"


def check_totals(report, direct, mapped):
    assert amount(holder(report, "direct_buffers")) == direct
    assert holder(report, "direct_buffers")["limit"] == 100 * MIB
    assert amount(holder(report, "mapped_buffers")) == mapped == (3, 15 * MIB)
    assert holder(report, "deflaters")["count"] == 30
    assert 30 * DEFLATER < holder(report, "deflaters")["bytes"] < 31 * DEFLATER
    # The JDK may have a few of its own.
    assert 107 <= holder(report, "inflaters")["count"] < 112
    assert 40 * 32768 + 100 * 7000 < holder(report, "inflaters")["bytes"] < 46 * 32768 + 112 * 7300
    assert holder(report, "class_loaders", f"{APP}$PluginLoader")["count"] == 50
    assert not alarms(report)


def check_owners(report):
    direct = holder(report, "direct_buffers")
    assert owners(direct)[held("FRAMES")] == (20, 20 * MIB)
    assert owners(direct)[held("SLICES")] == (4, 8 * MIB)
    assert sum(each["bytes"] for each in direct["owners"]) == direct["bytes"]
    assert direct["owners"][0]["path"][0] == held("FRAMES")
    assert owners(holder(report, "mapped_buffers")) == {held("MAPPED"): (3, 15 * MIB)}
    inflaters = owners(holder(report, "inflaters"))
    assert (inflaters[held("INFLATERS")][0], inflaters[held("ENTRIES")][0]) == (100, 7)
    (codecs,) = holder(report, "deflaters")["owners"]
    assert (codecs["owner"], codecs["path"][0]) == (f"{APP}$Codec.deflater", held("CODECS"))


def check_arenas(report, plain):
    assert amount(holder(plain, "ffm_arenas", "auto")) == (3, 9 * MIB)
    assert "--heap" in holder(plain, "ffm_arenas")["missing"]
    for size, name in enumerate(["confined", "shared", "auto", "global"], 1):
        assert owners(holder(report, "ffm_arenas", name))[held(name.upper())] == (3, 3 * size * MIB)
    assert holder(report, "ffm_arenas", "confined")["count"] == 3


@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_totals_and_owners(jdk, launch, collector):
    # ZGC came with JDK 11.
    flag = "Parallel" if collector == "Z" and jdk.major < 11 else collector
    has_arenas = jdk.major >= 22
    jvm = launch(jdk, "Holders", "buffers", "streams", "loaders", *["arenas"] * has_arenas,
                 flags=["-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{flag}GC", "-Xmx64m",
                        "-XX:MaxDirectMemorySize=100m"])
    jvm.jcmd("GC.run")
    direct, mapped = pool(jvm, "direct"), pool(jvm, "mapped")

    def check(target):
        plain, walked = memory(target), memory(target, "--heap")
        check_totals(plain, direct, mapped)
        check_totals(walked, direct, mapped)
        check_owners(walked)
        assert "owners" not in holder(plain, "direct_buffers")
        assert not [each for each in walked["holders"] if each.get("size", 0) > MIB]  # no hints
        if has_arenas:
            check_arenas(walked, plain)

    check(jvm)
    text = debugger.run("memory", jvm.pid, "--heap").stdout
    assert re.search(rf"20 MiB  20: {held('FRAMES')}\n +such as {held('FRAMES')}\.", text)
    if collector == "G1":
        with cores.scratch() as directory:
            check(cores.kernel_core(jvm, directory / "core", None))


def loader_stats(jvm):
    """The loaders and the bytes in use of each class of loaders."""
    sums = {}
    for line in jvm.jcmd("VM.classloader_stats").splitlines():
        if row := re.fullmatch(r"(?:0x\w+ +){2}(0x\w+) +\d+ +\d+ +(\d+) +(.+?) *", line):
            name = row[3].replace("<boot class loader>", "<bootstrap>")
            count, used = sums.get(name, (0, 0))
            sums[name] = count + bool(int(row[1], 16)), used + int(row[2])
        elif row := re.fullmatch(r" +\d+ +\d+ +(\d+) +\+ .*", line):
            sums[name] = sums[name][0], sums[name][1] + int(row[1])
    return sums


def test_metaspace_is_as_jcmd_has_it(jdk, launch):
    jvm = launch(jdk, "Holders", "manyLoaders", flags=["-Xint", *UNCOLLECTED])
    loader_stats(jvm)  # which may load classes
    expected, report = loader_stats(jvm), memory(jvm)
    found = {each["name"]: (each["count"], each["used"]) for each in report["holders"]
             if each["kind"] == "class_loaders" and "used" in each}
    # JDK 17's jcmd gives words where it means bytes (ClassLoaderMetaspace::calculate_jfr_stats).
    units = [1, 8] if 16 <= jdk.major <= 21 else [1]
    assert found in [{name: (count, used * unit) for name, (count, used) in expected.items()
                      if used} for unit in units]
    plugins = holder(report, "class_loaders", f"{APP}$PluginLoader")
    assert plugins["classes"] == 5000 and plugins["bytes"] >= plugins["used"]
    assert alarm(report, f"5,000 class loaders of {APP}$PluginLoader")["kind"] == "native_memory"


@pytest.mark.parametrize("explicit_gc", ["-", "+"])
def test_garbage_near_the_limit(jdk, launch, explicit_gc):
    jvm = launch(jdk, "Holders", "buffers", flags=[
        *UNCOLLECTED, "-XX:MaxDirectMemorySize=64m", f"-XX:{explicit_gc}DisableExplicitGC"])
    jvm.ask("drop")
    finding = alarm(memory(jvm), "of the 64 MiB")
    assert finding["kind"] == "limit" and "--heap" in finding["next"]
    report = memory(jvm, "--heap")
    assert owners(holder(report, "direct_buffers"))["garbage"] == (33, 33 * MIB)
    if explicit_gc == "+":
        assert "ExplicitGCInvokesConcurrent" in alarm(report, "of the 64 MiB")["next"]
    else:
        assert not alarms(report)


def test_known_leaks_are_named(jdk, launch):
    has_arenas = jdk.major >= 22
    jvm = launch(jdk, "Holders", "temporary", "manyStreams", *["lostArenas"] * has_arenas,
                 flags=UNCOLLECTED)
    for report in memory(jvm), memory(jvm, "--heap"):
        temporary = holder(report, "temporary_buffers")
        assert 36 * MIB <= temporary["bytes"] < 37 * MIB and 4 <= temporary["threads"] <= 5
        assert "maxCachedBufferSize" in alarm(report, "temporary direct buffers")["next"]
        assert "end()" in alarm(report, "300 Deflaters")["next"]
    assert held("CODECS") in findings.text(alarm(report, "300 Deflaters"))
    if has_arenas:
        assert owners(holder(report, "ffm_arenas", "confined")) == {"lost": (5, 20 * MIB)}
        assert alarm(report, "20 MiB of FFM's confined arenas were dropped without close()")


def test_a_long_that_points_at_chunks_is_a_hint(system_jdk, launch):
    report = memory(launch(system_jdk, "Holders", "images"), "--heap")
    (chunks,) = [each for each in report["holders"]
                 if each["kind"] == "malloc_chunks" and 50_000 < each["size"] < 50_100]
    (owner,) = chunks["owners"]
    assert chunks["hint"] and chunks["count"] == 800 and owner["count"] == chunks["samples"]
    assert (owner["owner"], owner["path"][0]) == (f"{APP}$Image.pixels", held("IMAGES"))
    assert f"{APP}$Image.pixels points at" in findings.one(report, "native_memory")["summary"]


@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_totals_hold_while_objects_move(system_jdk, launch, collector):
    jvm = launch(system_jdk, "Holders", "buffers", "streams", "churn",
                 flags=[f"-XX:+Use{collector}GC", "-Xmx64m"])
    direct = pool(jvm, "direct")
    whole_readings = 0
    for _ in range(10):
        result = debugger.run("memory", jvm.pid, "--format", "json")
        (report,) = debugger.json_lines(result.stdout)
        if "left out" not in result.stderr:
            assert amount(holder(report, "direct_buffers")) == direct
            assert holder(report, "deflaters")["count"] == 30
            assert 107 <= holder(report, "inflaters")["count"] < 117
            whole_readings += 1
    assert whole_readings >= 5


def test_reading_holders_touches_no_page(jdk, launch):
    collector = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"] if jdk.major >= 11 else []
    jvm = launch(jdk, "Holders", "buffers", "streams", "loaders", flags=["-Xint", *collector])

    def resident_kib():
        return int(re.search(r"Rss: +(\d+)", Path(f"/proc/{jvm.pid}/smaps_rollup").read_text())[1])

    jvm.jcmd("GC.run")
    before = resident_kib()
    assert holder(memory(jvm), "deflaters")["count"] == 30
    assert resident_kib() - before < 256  # an idle JVM still touches a page now and then
