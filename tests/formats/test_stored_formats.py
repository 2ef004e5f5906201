"""What each version of a stored format's writer has written still opens, whole."""
import os
import re
import subprocess

import pytest

from harness import apps, binaries, cores, debugger, snapshots
from harness.paths import ROOT

HEADER = "src/target/snapshot/snapshot.h"
LATEST = int(re.search(r"#define SNAPSHOT_VERSION (\d+)", (ROOT / HEADER).read_text())[1])


@pytest.fixture(scope="module", params=range(1, LATEST + 1))
def writer(request, tmp_path_factory):
    """The program as of the commit that brought that version. No core is kept in the repository."""
    commit = binaries.tool("git", "-C", ROOT, "log", "--format=%H", "--reverse", "-S",
                           f"#define SNAPSHOT_VERSION {request.param}", "--", HEADER).split()[0]
    source = tmp_path_factory.mktemp("source")
    binaries.tool("git", "-C", ROOT, "archive", "--output", source / "all.tar", commit)
    binaries.tool("tar", "-xf", source / "all.tar", "-C", source)
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0", "build/jhsdb-c"],
                   cwd=source, check=True, env={"PATH": os.environ["PATH"]})
    return source / "build/jhsdb-c"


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
