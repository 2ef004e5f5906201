"""The pprof format, as `go tool pprof` reads it."""
import re

import pytest

from harness import binaries, debugger, profiles
from harness.jvm import Jvm


@pytest.fixture(scope="module")
def jvm(jdk):
    with Jvm(jdk, "Burn", "jni") as jvm:
        yield jvm


def record(jvm, path, *args):
    result = debugger.run("sample", jvm.pid, "--duration", 1, "--rate", 500, "-o", path, *args)
    summary = profiles.summary_in(result.stderr)
    assert summary.taken
    return int(summary.taken + summary.missed)


def pprof(*args):
    return binaries.tool("go", "tool", "pprof", *args)


def test_cpu_profile(jvm, tmp_path):
    path = tmp_path / "cpu.pb.gz"
    samples = record(jvm, path, "--thread", "burner")
    top = pprof("-top", "-unit=ms", path)
    assert "Type: cpu" in top and f"Total samples = {2 * samples}ms" in top
    assert re.search(r"cum%\n.* burn_in_c\n", top)
    assert f"Total samples = {samples} " in pprof("-top", "-sample_index=samples", path)
    lines = pprof("-top", "-lines", path)
    assert re.search(r"testapps.Burn.throughJni Burn.java:\d+", lines)
    assert re.search(r"burn_in_c \S*burn.[ch]:\d+", lines)
    assert re.search(r"burn_in_c\n +Java_testapps_Burn_inC\n +testapps.Burn.inC\n",
                     pprof("-traces", path))
    assert "Period: 2000000" in pprof("-raw", path)


def test_wall_profile_has_threads_as_labels_and_merges(jvm, tmp_path):
    paths = [tmp_path / "a.pprof", tmp_path / "b.pprof"]
    samples = sum(record(jvm, path, "--mode", "wall") for path in paths)
    assert "Type: wall" in pprof("-top", *paths)
    assert f"Total samples = {samples} " in pprof("-top", "-sample_index=samples", *paths)
    assert re.search(r"thread: Total.*: idle\n", pprof("-tags", *paths), re.S)
    idle = pprof("-top", "-tagfocus=thread=idle", *paths)
    assert "testapps.App.parkForever" in idle and "burn_in_c" not in idle
