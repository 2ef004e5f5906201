"""JHSDB_C_LOG, which tells what was probed, chosen and retried."""
import re
import subprocess

import pytest

from harness import debugger, procfs
from harness.waiting import TIMEOUT, wait_until


def test_it_names_the_jvm_its_layout_and_the_stop(parked):
    result = debugger.run("stack", parked.pid, "--format", "json",
                          env=debugger.environment(JHSDB_C_LOG="1"))
    (dump,) = debugger.json_lines(result.stdout)
    assert all(line.startswith("jhsdb-c: debug: ") for line in result.stderr.splitlines())
    assert f"layout: JVM {dump['jvm']['version']}," in result.stderr
    assert f"sweeper={int(parked.jdk.major < 20)} " in result.stderr
    absent = "CodeCache::_heaps" if parked.jdk.major == 8 else "CodeCache::_heap"
    assert re.search(rf"(there is no {absent}|{absent} is found as \S+)$", result.stderr, re.M)
    assert re.findall(r"stop: of (\d+) threads", result.stderr)[-1] == str(len(dump["threads"]))


@pytest.mark.parametrize("setting", ["", "0"])
def test_it_is_off_otherwise(any_parked, setting):
    environment = debugger.environment(JHSDB_C_LOG=setting)
    assert debugger.run("stack", any_parked.pid, env=environment).stderr == ""


def test_nothing_is_written_while_the_jvm_is_stopped(any_parked, tmp_path):
    """A reader that is slow would otherwise prolong the stop."""
    log = tmp_path / "log"
    with log.open("wb") as errors, \
            debugger.start("attach", any_parked.pid, "--debug", stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE, stderr=errors) as process:
        process.stdin.write(b"pause\nflags UseG1GC\n")
        process.stdin.flush()
        assert b"UseG1GC" in process.stdout.readline()
        assert procfs.is_held(any_parked.pid)
        assert "stop: of" not in log.read_text()
        process.stdin.write(b"resume\n")
        process.stdin.flush()
        wait_until(lambda: "stop: released" in log.read_text(), "the log has caught up")
        assert "stop: of" in log.read_text()
        process.communicate(timeout=TIMEOUT)
