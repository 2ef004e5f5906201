"""watch's command line, its folder, and being killed."""
import random
import subprocess
import time
from pathlib import Path

import pytest

from harness import debugger, procfs
from harness.jvm import Jvm
from harness.privileges import needs_root
from harness.waiting import wait_until
from harness.watches import frames_in, report_of, watching

AT_ONCE = ["--when", "threads>1", "--count", "1"]


@pytest.fixture(scope="module")
def jvm(any_jdk):
    with Jvm(any_jdk, "Spikes", "0") as jvm:
        yield jvm


def fire(jvm, folder, *args, status=0):
    result = debugger.run("watch", jvm.pid, "-o", folder, "--format", "json", *AT_ONCE, *args,
                          status=status)
    return debugger.json_lines(result.stdout)[0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def size_of(folder):
    return sum(path.stat().st_size for path in folder.glob("2*"))


@pytest.mark.parametrize("words, fired", [
    ([" Threads  >=  2 "], ["threads>=2"]), (["threads", ">", "1"], ["threads>1"]),
    (["THREADS<2K\r\n"], ["threads<2k"]),
    (["rss>6g, rss>6GB or rss > 6 GiB 'threads>1' rss>1.5mb"], ["threads>1", "rss>1.5mb"]),
    (["safepoint>0.5s cpu>99 gc > 99 % heap>2g", "--when", "blocked<1"], ["blocked<1"])])
def test_conditions_as_they_are_typed(jvm, tmp_path, words, fired):
    result = debugger.run("watch", jvm.pid, "-o", tmp_path / "a b/c", "--format", "json",
                          "--count", "1", "--when", *words)
    (event,) = debugger.json_lines(result.stdout)
    assert [each["condition"] for each in event["conditions"]] == fired


@pytest.mark.parametrize("condition, cause", [
    ("blokced>4", "no condition"), ("blocked=4", "compare blocked with >"), ("rss>6", "'rss>6g'"),
    ("cpu>150%", "cores"), ("safepoint>500", "500ms"), ("threads>2,000", "no value for threads"),
    ("threads>-1", "no value"), ("heap>1.2.3%", "no value"), ("gc>5g", "no value"),
    ("deadlock and cpu>5", "any one"), ("", "needs --when")])
def test_wrong_conditions(jvm, tmp_path, condition, cause):
    result = debugger.run("watch", jvm.pid, "-o", tmp_path / "out", "--when", condition, status=2)
    assert cause in result.stderr and not list(tmp_path.iterdir())


def test_a_comparison_that_the_shell_took(jvm, tmp_path):
    result = debugger.run("watch", jvm.pid, "-o", "out", status=2, cwd=tmp_path,
                          prefix=["sh", "-c", '"$@" --when blocked>=4', "sh"])
    assert "redirection" in result.stderr and "--when 'blocked>=4'" in result.stderr


def test_a_folder_that_cannot_be_made_is_refused_at_once(jvm, tmp_path):
    (tmp_path / "file").touch()
    result = debugger.run("watch", jvm.pid, "-o", tmp_path / "file", "--when", "deadlock", status=1)
    assert "Not a directory" in result.stderr


def test_the_limit_keeps_the_first_and_the_latest_and_what_is_not_ours(jvm, tmp_path):
    first = fire(jvm, tmp_path)
    limit = size_of(tmp_path) * 7 // 2
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    foreign = {"notes.txt": b"mine", "a.snapshot": bytes(limit)}
    for name, content in foreign.items():
        (tmp_path / name).write_bytes(content)
    events = []
    for _ in range(5):
        events.append(fire(jvm, tmp_path, "--max-size", f"{limit}b"))
        assert size_of(tmp_path) <= limit
    assert set(contents(tmp_path)) == set(foreign) | {
        Path(event[key]).name for event in [first, *events[-2:]]
        for key in ["snapshot", "text_report", "json_report", "html_report"]}


def test_what_does_not_fit_is_left_out_and_said(jvm, tmp_path):
    event = fire(jvm, tmp_path, "--max-size", "40k", status=1)
    assert "snapshot" not in event and "--max-size" in event["omissions"][0]
    assert report_of(event)["report_of"] == "snapshot" and size_of(tmp_path) <= 40 << 10
    jvm.ask("fill")
    event = fire(jvm, tmp_path, "--max-size", "20m", "--heap")
    assert "heap was left out" in event["omissions"][0] and frames_in(event, "main")


@needs_root
def test_a_full_disk_loses_nothing(jvm, tmp_path):
    script = 'mount -t tmpfs -o size=4m none "$0" && echo mounted && cat'
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, tmp_path],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mount:
        assert mount.stdout.readline() == b"mounted\n"
        disk = Path(f"/proc/{mount.pid}/root{tmp_path}")
        for _ in range(3):
            fire(jvm, disk)
        subprocess.run(["cp", "/dev/zero", disk / "filler"], stderr=subprocess.DEVNULL)
        before = contents(disk)
        event = fire(jvm, disk, "--max-size", f"{size_of(disk)}b", status=1)
        assert contents(disk) == before
        assert "No space left" in event["omissions"][-1] and "findings" in event
        (disk / "filler").unlink()
        assert not fire(jvm, disk)["omissions"]


def test_two_watches_share_a_jvm_and_a_folder_that_is_removed(jvm, tmp_path):
    folder, args = tmp_path / "shared", ["--when", "blocked>=5", "--count", "1"]
    with watching(jvm, folder, *args) as one, watching(jvm, folder, *args) as other:
        folder.rmdir()
        jvm.ask("hold-monitor")
        statuses = one.status(), other.status()
        jvm.ask("calm")
        assert statuses == (0, 0), one.messages() + other.messages()
    assert len(contents(folder)) == 8


def test_killing_it_at_any_moment_leaves_the_jvm_running_and_files_whole(jvm, tmp_path):
    chance = random.Random(1)
    began = time.monotonic()
    fire(jvm, tmp_path)
    whole_run = time.monotonic() - began
    for _ in range(15):
        with debugger.start("watch", jvm.pid, "-o", tmp_path, *AT_ONCE, stderr=subprocess.DEVNULL):
            time.sleep(chance.uniform(0, whole_run))
        wait_until(lambda: procfs.is_free(jvm.pid), "the JVM is free")
    jvm.assert_unharmed()
    for path in tmp_path.iterdir():
        if path.suffix == ".snapshot":
            assert frames_in({"snapshot": path}, "main")
        elif path.suffix == ".html":
            assert path.read_text().endswith("</script>\n")
        elif path.suffix == ".json":
            assert report_of({"json_report": path})["measures"]
        else:
            assert path.suffix == ".txt" and "The minute before" in path.read_text()
