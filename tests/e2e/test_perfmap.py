"""`perfmap`, against the JVM's own lists of its code."""
import os
import re

import pytest

from harness import apps, debugger, perf_maps
from harness.jvm import Jvm
from harness.waiting import wait_until

METHOD = re.compile(r"\S+ [\w.$/]+\.[\w$<>]+\(")


@pytest.fixture(scope="module")
def jvm(jdk):
    with Jvm(jdk, "Shapes", flags=[*apps.SHAPES_FLAGS, *apps.COMPILERS["C2"]]) as jvm:
        yield jvm


def our_map(jvm):
    return perf_maps.parse(debugger.run("perfmap", jvm.pid, "-o", "/dev/stdout").stdout)


def test_it_names_what_findpc_names(jvm):
    entries = our_map(jvm)
    assert all(a.begin < a.end <= b.begin for a, b in zip(entries, entries[1:]))
    names = [entry.name for entry in entries]
    assert {"Interpreter", "int testapps.Shapes.outer(int)"} <= set(names)
    assert any("call_stub" in name for name in names) and any("arraycopy" in name for name in names)
    methods = [entry for entry in entries if METHOD.match(entry.name)]
    for entry, location in zip(methods, debugger.locations(jvm, *(each.begin for each in methods))):
        assert f" {location['name']}(" in entry.name


@pytest.mark.jdks(since=17)
def test_it_covers_what_jcmd_does_and_spells_methods_alike(jvm):
    def their_map():
        with perf_maps.usual_path(jvm.pid) as path:
            jvm.jcmd("Compiler.perfmap")
            return [entry for entry in perf_maps.parse(path.read_text()) if entry.end > entry.begin]

    def read_both():
        before, ours = their_map(), our_map(jvm)
        return their_map() == before and (before, ours)

    theirs, ours = wait_until(read_both, "the code cache stands still")
    assert len(theirs) > 100
    for entry in theirs:
        if re.match("[iv]table stub", entry.name):  # JDK 28 lists each, and we list their blob
            assert any(each.begin <= entry.begin < entry.end <= each.end for each in ours), entry
            continue
        parts = [each for each in ours if entry.begin <= each.begin < entry.end]
        assert sum(each.end - each.begin for each in parts) == entry.end - entry.begin, entry
        assert parts == [entry] or not METHOD.match(entry.name)
    # From JDK 27, jcmd leaves out what lies between the routines of a blob of stubs.
    extra = {each.name for each in ours
             if not any(entry.begin <= each.begin < entry.end for entry in theirs)}
    extra -= {"vtable chunks"} if jvm.jdk.major >= 28 else set()
    assert all("stub" in name for name in extra) if jvm.jdk.major >= 27 else not extra


@pytest.mark.jdks(named="system")
def test_a_planted_link_is_replaced_and_not_followed(jvm, tmp_path):
    victim = tmp_path / "victim"
    victim.write_text("precious")
    with perf_maps.usual_path(jvm.pid) as path:
        for plant in [path.symlink_to, lambda _: os.mkfifo(path)]:
            path.unlink(missing_ok=True)
            plant(victim)
            assert debugger.run("perfmap", jvm.pid).stdout == f"{path}\n"
            assert not path.is_symlink() and " Interpreter\n" in path.read_text()
    (tmp_path / "link").symlink_to(victim)
    assert "symbolic link" in debugger.run("perfmap", jvm.pid, "-o", tmp_path / "link",
                                           status=1).stderr
    assert victim.read_text() == "precious"
    debugger.run("perfmap", jvm.pid, "-o", victim)
    assert " Interpreter\n" in victim.read_text()
