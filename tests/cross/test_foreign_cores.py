"""This machine and the AArch64 guest each read their own cores and the other's."""
import json
import platform
import subprocess

import pytest

from harness import core_exchange, cores, crash_reports, stacks
from harness.paths import BUILD, ROOT

HOST, GUEST = platform.machine(), "aarch64"


@pytest.fixture(scope="module")
def shared():
    with cores.scratch() as shared:
        core_exchange.export(shared / "host")
        subprocess.run([
            ROOT / "tests/guest/run", "--share", shared, "--share", BUILD,
            "env", f"JHSDB_BUILD={BUILD / 'aarch64'}", "JHSDB_JDKS=25", "PYTHONPATH=tests",
            "JHSDB_JAVA_FLAGS=-XX:UseBranchProtection=pac-ret", "JHSDB_TIMEOUT=300",
            "python3", "-m", "harness.core_exchange", shared / "guest", shared / "host"],
            check=True)
        yield shared


@pytest.fixture(scope="module")
def answers(shared):
    """By the machine that read, and the one that dumped."""
    return {("host", maker): core_exchange.answers(shared / maker)
            for maker in ("host", "guest")} | \
        {("guest", maker): json.loads((shared / maker / "answers.json").read_text())
         for maker in ("host", "guest")}


@pytest.fixture(params=[("host", "guest"), ("guest", "host")], ids="-reads-".join)
def direction(request):
    return request.param


@pytest.mark.parametrize("core", ["shapes", "crash", "snapshot"])
def test_a_foreign_read_equals_the_native_one(answers, direction, core):
    reader, maker = direction
    foreign, native = answers[reader, maker][core], answers[maker, maker][core]
    assert native["dump"]["jvm"]["arch"] == {"host": HOST, "guest": GUEST}[maker]
    for thread in native["dump"]["threads"]:
        stacks.assert_complete(thread)
    kinds = {frame["kind"] for thread in native["dump"]["threads"] for frame in thread["frames"]}
    assert kinds >= {"native", "interpreted", "stub", "signal" if core == "crash" else "inlined"}
    for key in ("dump", "locations", "text"):
        assert foreign[key] == native[key]


@pytest.mark.skipif(HOST == GUEST, reason="no core is foreign on an AArch64 host")
def test_libunwind_refuses_a_foreign_core(answers, direction):
    reader, maker = direction
    assert answers[maker, maker]["shapes"]["libunwind"] == {"status": 0, "errors": ""}
    refusal = answers[reader, maker]["shapes"]["libunwind"]
    assert refusal["status"] == 1
    assert all(word in refusal["errors"] for word in (HOST, GUEST, "--unwinder libdw"))


def test_the_guests_hs_err_file_is_read_here(shared):
    reading = crash_reports.read(shared / "guest/hs_err.log", "--sysroot", shared / "guest/sysroot")
    assert reading.dump["jvm"]["arch"] == GUEST
    assert "`strb " in reading.text and f"x0 holds {cores.UNMAPPED:#018x}" in reading.text
    assert reading.names_in("libtestapps.so")[:2] == ["crash_store", "Java_testapps_Crash_storeInC"]
    assert reading.frames[0]["file"] == "crash.c"
