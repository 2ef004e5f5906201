"""The options, outputs and endings of `sample`."""
import gzip
import os
import re
import signal

import pexpect
import pytest

from harness import debugger, profiles
from harness.jvm import Jvm
from harness.waiting import TIMEOUT

BRIEF = ["--duration", "100ms", "--mode", "wall", "--thread", "idle"]


@pytest.fixture(scope="module")
def jvm(system_jdk):
    with Jvm(system_jdk, "Burn", "jni", flags=["-XX:TieredStopAtLevel=1"]) as jvm:
        yield jvm


def section(text, heading):
    return [(row.share, row.samples, row.text.split()) for row in profiles.table(text, heading)]


def test_text_is_the_default(jvm):
    with profiles.endless(jvm, "--thread", "burner") as process:
        profiles.await_work(jvm, 0.5)
        process.send_signal(signal.SIGINT)
        output, messages = process.communicate(timeout=TIMEOUT)
    text, summary = output.decode(), profiles.summary_in(output.decode())
    assert (process.returncode, messages) == (0, b"")
    assert text.startswith(f"JVM {jvm.pid} (") and summary.taken >= 30
    assert "Engine: perf (the kernel allows perf events)" in text and summary.stops == 0
    total = summary.taken + summary.missed
    kinds = {words[0]: samples for _, samples, words in section(text, "By kind")}
    assert list(kinds)[:5] == ["interpreted", "compiled", "stub", "native", "VM"]
    assert sum(kinds.values()) == total and kinds["native"] > 0.8 * total
    assert section(text, "By thread") == [(100, total, ["burner"])]
    assert section(text, "By self")[0][2] == ["native", "burn_in_c"]
    assert section(text, "By total")[0][2] == ["interpreted", "java.lang.Thread.run"]


@pytest.mark.parametrize("name", ["p.txt", "p.html", "p.pb.gz"])
def test_the_summary_names_the_engine(jvm, tmp_path, name):
    result = debugger.run("sample", jvm.pid, "--duration", 0.1, "--thread", "idle",
                          "--engine", "ptrace", "-o", tmp_path / name)
    written = (tmp_path / name).read_bytes()
    line = "Engine: ptrace (as asked); no thread was stopped"
    assert line in result.stderr.splitlines()
    assert line.encode() in (gzip.decompress(written) if name.endswith("gz") else written)


def test_the_vm_is_credited_with_what_libc_does_for_it(jvm):
    text = debugger.run("sample", jvm.pid, *BRIEF).stdout
    assert [words for share, _, words in section(text, "By kind") if share] == [["VM"]]
    assert section(text, "By self")[0][2][1].endswith("Unsafe.park")


@pytest.mark.parametrize("name, starts", [
    ("a b.TXT", b"JVM "), ("plain", b"JVM "), ("out.4242", b"JVM "), ("p.Html", b"<!DOCTYPE html>"),
    ("x.y.folded", b"clone|thread_start|libc"), ("cpu.pb.gz", b"\x1f\x8b"),
    ("cpu.pprof", b"\x1f\x8b")])
def test_the_extension_chooses_the_format(jvm, tmp_path, name, starts):
    (tmp_path / name).write_text("old " * 100_000)
    result = debugger.run("sample", jvm.pid, *BRIEF, "-o", tmp_path / name)
    written = (tmp_path / name).read_bytes()
    assert result.stdout == "" and profiles.summary_in(result.stderr).taken > 0
    assert re.match(starts, written) and b"old old" not in written
    assert b"parkForever" in (gzip.decompress(written) if "cpu" in name else written)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_still_writes_what_was_gathered(jvm, tmp_path, ending):
    with profiles.endless(jvm, "-o", tmp_path / "p.txt", "--format", "folded") as process:
        process.send_signal(ending)
        messages = process.communicate(timeout=TIMEOUT)[1].decode()
    assert process.returncode == (0 if ending == signal.SIGINT else -ending)
    profile = profiles.Profile().add((tmp_path / "p.txt").read_text(), messages)
    assert profile.samples_in("burn_in_c")
    jvm.assert_unharmed()


def test_the_exit_of_the_jvm_does_too(system_jdk, launch):
    jvm = launch(system_jdk, "Burn", "jni")
    with profiles.endless(jvm, "--format", "folded", "--rate", "1000Hz") as process:
        jvm.process.kill()
        jvm.process.wait(TIMEOUT)
        output, messages = (each.decode() for each in process.communicate(timeout=TIMEOUT))
    assert process.returncode == 0 and "has exited" in messages
    profile = profiles.Profile().add(output, messages)
    assert profile.samples_in("burn_in_c") and not profile.summary.incomplete


def test_an_unwritable_output_fails_at_once(jvm, tmp_path):
    for path in [tmp_path / "missing/p.html", tmp_path]:
        result = debugger.run("sample", jvm.pid, "--duration", "1h", "--format=html", "-o", path,
                              status=1)
        assert f"cannot write {path}" in result.stderr
    assert "closed" in debugger.run("sample", jvm.pid, "--duration", "1h", status=1,
                                    preexec_fn=lambda: os.close(1)).stderr
    assert "No space" in debugger.run("sample", jvm.pid, *BRIEF, "-o", "/dev/full", status=1).stderr


def test_a_failure_to_attach_leaves_files_as_they_were(system_jdk, tmp_path):
    (tmp_path / "old.txt").write_text("kept")
    for name in ["old.txt", "new.txt"]:
        debugger.run("sample", os.getpid(), "-o", tmp_path / name, status=1)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.txt": "kept"}


def test_a_thread_that_never_appears_is_an_error(jvm):
    result = debugger.run("sample", jvm.pid, "--duration", 0.3, "--thread", "absent", status=1)
    assert "'absent' yet" in result.stderr and profiles.summary_in(result.stdout).stops == 0


def test_an_idle_thread_gets_a_hint(jvm):
    result = debugger.run("sample", jvm.pid, "--duration", 0.1, "--thread", "idle")
    assert "--mode wall" in result.stderr and profiles.summary_in(result.stdout).taken == 0


@pytest.mark.parametrize("args, cause", [
    ([], "no target"), ([1, 2], "one target"), (["--core", "c"], "running JVM"),
    ([1, "--rate", 0], "1 to 10000"), ([1, "--rate", 10001], "1 to 10000"),
    ([1, "--duration", 0], "more than 0"), ([1, "--duration", "soon"], "not a duration"),
    ([1, "--mode", "alloc"], "cpu|wall"), ([1, "--format", "svg"], "pprof"),
    ([1, "--top", 0], "not a number of rows"),
    ([1, "--engine", "bpf"], "auto|perf|ptrace"), ([1, "-o", "flames.svg"], "extension .svg")])
def test_wrong_usage(system_jdk, args, cause):
    assert cause in debugger.run("sample", *args, status=2).stderr


def on_terminal(*args):
    program, *words = debugger.command_line("sample", *args)
    return pexpect.spawn(program, words, encoding="utf-8", timeout=TIMEOUT,
                         env=debugger.environment(TERM="xterm"))


def test_a_terminal_shows_progress_and_gets_no_binary(jvm):
    with on_terminal(jvm.pid, "--duration", "1h") as terminal:
        terminal.expect(r"\rSampling: \d+ of 3600 s, [1-9]\d* samples")
        terminal.sendintr()
        terminal.expect_exact("\r\x1b[KJVM")
        terminal.expect_exact("burn_in_c")
    with on_terminal(jvm.pid, "--format", "pprof") as terminal:
        terminal.expect_exact("give -o FILE")


def test_names_stay_text(system_jdk, launch):
    jvm = launch(system_jdk, "Names")
    threads = profiles.sample(jvm, "--mode", "wall", seconds=0.1).by_thread()
    assert {"line\\nbreak\\ttab", "escape \\x1b[31mred\\x1b[0m", "semi:colon", "renamed",
            "emoji \U0001f680 rocket"} <= set(threads)
