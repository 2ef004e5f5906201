"""`perfmap` and `annotate`, on what perf records."""
import re

import pytest

from harness import binaries, debugger, perf_maps, procfs
from harness.jvm import Jvm
from harness.waiting import wait_until

WORK = "testapps.Burn.work"


@pytest.fixture(scope="module")
def jvm(jdk):
    flags = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,testapps/Burn.work"]
    with Jvm(jdk, "Burn", "methods", flags=flags) as jvm:
        wait_until(lambda: re.search(rf" 4 0 {WORK}", jvm.jcmd("Compiler.codelist")),
                   "it is compiled")
        yield jvm


@pytest.fixture(scope="module")
def recording(jvm, tmp_path_factory):
    path = tmp_path_factory.mktemp("perf") / "perf.data"
    binaries.tool("perf", "record", "--quiet", "--no-buildid-cache", "-e", "cpu-clock:u",
                  "-F", 1000, "-t", procfs.thread_named(jvm.pid, "burner"), "-o", path, "sleep", 1)
    return path


def share_of(pattern, text):
    lines = text.splitlines()
    assert len(lines) > 20
    return sum(bool(re.search(pattern, line)) for line in lines) / len(lines)


def test_perf_finds_the_map_and_names_the_method(jvm, recording):
    with perf_maps.usual_path(jvm.pid):
        assert share_of("Burn", binaries.tool("perf", "script", "-i", recording)) == 0
        debugger.run("perfmap", jvm.pid)
        script = binaries.tool("perf", "script", "-i", recording)
    assert share_of(rf" long {WORK}\(int\)\+0x", script) > 0.95


def test_annotate_names_what_perf_could_not(jvm, recording):
    script = binaries.tool("perf", "script", "-i", recording)
    text = debugger.run("annotate", jvm.pid, stdin=script).stdout
    assert share_of(rf" [0-9a-f]+ <C[12] {WORK} \(Burn.java:\d+\).*> \[unknown\]", text) > 0.9
    assert re.sub(r" <.*>", "", text) == script
