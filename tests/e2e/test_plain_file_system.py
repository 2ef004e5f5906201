"""Every file can be written where there is no O_TMPFILE, and no draft is left behind."""
import os
import stat
import subprocess
import sys

import pytest

from harness import debugger, hprof
from harness.jvm import Jvm
from harness.paths import APPS

PLAIN = [str(APPS / "plain-file-system")]


@pytest.fixture(scope="module")
def jvm(system_jdk):
    """The path to its Last is found only after more objects than a queue keeps in memory."""
    with Jvm(system_jdk, "Bulk", "1200000", flags=["-XX:+UseSerialGC", "-Xmx256m"]) as jvm:
        jvm.ask("gc")
        yield jvm


def run(folder, *arguments, **options):
    return debugger.run(*arguments, prefix=PLAIN, cwd=folder,
                        env=debugger.environment(TMPDIR=str(folder)), **options)


def test_the_filter_refuses_nameless_files(tmp_path):
    script = "import os; os.open('.', os.O_TMPFILE | os.O_RDWR)"
    result = subprocess.run([*PLAIN, sys.executable, "-c", script], cwd=tmp_path,
                            capture_output=True, text=True)
    assert "Operation not supported" in result.stderr


def test_scratch_files(jvm, tmp_path):
    last = debugger.commands(jvm, "scanoops 0 ffffffffffffffff testapps.Bulk$Last").split()[0]
    command = "attach", jvm.pid, "-c", f"revptrs {last}"
    assert "in static field testapps.Bulk.LISTS" in run(tmp_path, *command).stdout
    assert os.listdir(tmp_path) == []
    absent = debugger.environment(TMPDIR=str(tmp_path / "absent"))
    assert "temporary file" in debugger.run(*command, env=absent, status=1).stderr


def test_results(system_jdk, tmp_path):
    (tmp_path / "replaced").write_text("old\n")
    (tmp_path / "appended").write_text("old\n")
    with Jvm(system_jdk, "Bulk", "2000") as jvm:
        run(tmp_path, "attach", jvm.pid, "-c", "universe > new", "-c", "universe > replaced",
            "-c", "universe >> appended", "-c", "dumpheap heap", "-c", "dumpclass testapps.Bulk")
        run(tmp_path, "perfmap", jvm.pid, "-o", "map")
        assert "it exists" in run(tmp_path, "attach", jvm.pid, "-c", "dumpheap new",
                                  status=1).stderr
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")) == \
        ["appended", "heap", "map", "new", "replaced", "testapps", "testapps/Bulk.class"]
    text = (tmp_path / "new").read_text()
    assert text.startswith("Heap Parameters:") and (tmp_path / "replaced").read_text() == text
    assert (tmp_path / "appended").read_text() == "old\n" + text
    assert hprof.read(tmp_path / "heap").counts()["testapps/Bulk$Node"] == 1000
    assert stat.S_IMODE((tmp_path / "heap").stat().st_mode) == 0o600
    assert (tmp_path / "testapps/Bulk.class").read_bytes()[:4] == b"\xca\xfe\xba\xbe"
    assert "Interpreter" in (tmp_path / "map").read_text()
