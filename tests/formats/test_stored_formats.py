"""What each version of a stored format's writer has written still opens, whole."""
import json
import os
import re
import subprocess

import pytest

from harness import apps, binaries, cores, debugger, footprints, jdks, snapshots
from harness.jvm import Jvm
from harness.paths import ROOT

SNAPSHOT = "src/target/snapshot/snapshot.h", "#define SNAPSHOT_VERSION"
HEAP_RESULT = "src/analysis/growth/growth.h", "#define HEAP_RESULT_VERSION"
MEMORY_RESULT = "src/analysis/native_memory/memory_report.h", "#define MEMORY_RESULT_VERSION"


def versions(header: str, definition: str) -> list[tuple[str, str]]:
    latest = int(re.search(rf"{definition} (\d+)", (ROOT / header).read_text())[1])
    return [(header, f"{definition} {version}") for version in range(1, latest + 1)]


@pytest.fixture(scope="module")
def jdk():
    return jdks.find_jdk("system")


@pytest.fixture(scope="module")
def writer(request, tmp_path_factory):
    """The program as of the commit that brought that version. No file is kept in the repository."""
    header, definition = request.param
    commit = binaries.tool("git", "-C", ROOT, "log", "--format=%H", "--reverse", "-S", definition,
                           "--", header).split()[0]
    source = tmp_path_factory.mktemp("source")
    binaries.tool("git", "-C", ROOT, "archive", "--output", source / "all.tar", commit)
    binaries.tool("tar", "-xf", source / "all.tar", "-C", source)
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0", "build/jhsdb-c"],
                   cwd=source, check=True, env={"PATH": os.environ["PATH"]})
    return source / "build/jhsdb-c"


@pytest.mark.parametrize("writer", versions(*SNAPSHOT), indirect=True)
def test_an_earlier_snapshot_gives_the_live_answers(jdk, writer, tmp_path):
    with cores.small_jvm(jdk, "Shapes", flags=apps.SHAPES_FLAGS) as jvm:
        cores.freeze(jvm)
        live = debugger.dump(jvm)
        locations = debugger.locations(jvm, *snapshots.pcs(live))
        binaries.tool(writer, "snapshot", jvm.pid, "-o", tmp_path / "earlier")
    earlier = cores.Core(tmp_path / "earlier")
    snapshots.assert_same(debugger.dump(earlier), live)
    assert debugger.locations(earlier, *snapshots.pcs(live)) == locations
    debugger.commands(earlier, *snapshots.COMMANDS)  # none lacks anything


@pytest.mark.parametrize("writer", versions(*HEAP_RESULT), indirect=True)
def test_an_earlier_result_of_heap_is_a_baseline(jdk, writer, tmp_path):
    with Jvm(jdk, "Growing") as jvm:
        binaries.tool(writer, "heap", jvm.pid, "-o", tmp_path / "earlier.json")
        jvm.ask("cache")
        growth = json.loads(debugger.run("heap", jvm.pid, "--baseline", tmp_path / "earlier.json",
                                         "--format", "json").stdout)["growth"]
    [cache] = [row for row in growth["paths"] if row["grown"] > 1 << 18]
    assert cache["path"] == "static testapps.Growing.CACHE"
    assert cache["objects"] - cache["before"]["objects"] == 3 * 8192
    assert growth["classes"][0]["name"] == "byte[]" and growth["caveats"] == []


@pytest.mark.parametrize("writer", versions(*MEMORY_RESULT), indirect=True)
def test_an_earlier_result_of_memory_is_a_baseline(jdk, writer, tmp_path):
    with Jvm(jdk, "Footprint") as jvm:
        binaries.tool(writer, "memory", jvm.pid, "-o", tmp_path / "earlier.json")
        jvm.ask("anonymous")
        growth = footprints.report(jvm, "--baseline", tmp_path / "earlier.json")["growth"]
    large = [row for row in growth["parts"] + growth["holders"] if abs(row["grown"]) > 1 << 21]
    assert [(row["kind"], row["grown"] >> 20) for row in large] == [("other_mmap", 40)] * 2
