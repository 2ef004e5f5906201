"""What surrounds the commands: redirection, source, history and suggestions."""
import os
import subprocess

import pytest

from harness import debugger, procfs
from harness.exhibits import answers
from harness.waiting import TIMEOUT

pytestmark = pytest.mark.usefixtures("system_jdk")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def without_jvm(*lines, status=0):
    return debugger.run("clhsdb", *(f"-c{line}" for line in lines), status=status)


def test_redirection_replaces_or_appends(any_parked, tmp_path):
    (tmp_path / "a b").write_text("old\n" * 1000)
    output = debugger.commands(any_parked, "thread waiter > 'a b'", "thread sleeper >>a\\ b # why",
                               "threads >c", "thread waiter > c", "echo true > empty", "echo")
    assert output == "+ echo\necho is true\n"
    waiter, sleeper = (debugger.commands(any_parked, f"thread {name}")
                       for name in ("waiter", "sleeper"))
    assert (tmp_path / "a b").read_text() == waiter + sleeper
    assert (tmp_path / "c").read_text() == waiter
    assert (tmp_path / "empty").read_text() == ""


@pytest.mark.parametrize("name", ["'a<b'", '"<"', "a'<'b", "operator<", "A::operator<<", "A<int>",
                                  "'>' A<B<C> >", "a->b A<B<C> >"])
def test_only_an_open_template_hides_a_redirection(any_parked, tmp_path, name):
    result = debugger.run("clhsdb", any_parked.pid, "-c", f"findsym no such {name} > out", status=1)
    assert (tmp_path / "out").read_text() == "Symbol not found\n"
    assert "Symbol" not in result.stdout


def test_a_driver_may_read_the_file_once_it_sees_the_prompt(any_parked, tmp_path):
    with debugger.start("clhsdb", any_parked.pid, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        bufsize=0) as process:
        process.stdin.write(b"jstack > out\n")
        seen = b""
        while seen.count(b"hsdb> ") < 2:
            seen += process.stdout.read(1) or pytest.fail(seen)
        assert (tmp_path / "out").read_text().count("testapps.Parked.recurse") > 300
        assert procfs.is_held(any_parked.pid)


def test_a_pipe_that_nobody_drains_does_not_keep_the_jvm_held(any_parked):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb"), \
            debugger.start("clhsdb", any_parked.pid, stdin=subprocess.PIPE,
                           stderr=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"pstack -v > pipe\n" * 10)
        assert b"released the JVM" in process.stderr.readline()
        any_parked.assert_unharmed()
        process.terminate()
        process.wait(TIMEOUT)


@pytest.mark.parametrize("line, complaint", [
    ("help > none/out", "cannot write none/out: No such file"),
    ("help > /dev/full", "cannot write /dev/full: No space left"),
    ("help > pipe", "cannot write pipe: nothing is reading it"),
    ("help >", "take one file"), ("help > a b", "take one file"),
    ("> kept", "need a command"), ("bogus > kept", "unrecognized command"),
    ("help '>' kept", "usage: help"), ("help A<B<C> > kept", "usage: help"),
    ("source none", "cannot open none"), ("source pipe", "pipe is not a regular file"),
    ("source", "usage: source"), ("history 3", "usage: history"), ("!7", "event not found"),
    ("jstak", "did you mean jstack?"), ("thraeds", "did you mean threads?"),
    ("disass", "did you mean disassemble?"), ("xyzzy", "'xyzzy'; try help"),
    ("dumpcfg -a", "dumpcfg is not supported"), ("help jseval", "jseval is not supported"),
])
def test_a_mistake_is_one_line_and_harms_no_file(any_parked, tmp_path, line, complaint):
    os.mkfifo("pipe")
    (tmp_path / "kept").write_text("kept")
    result = debugger.run("attach", any_parked.pid, "-c", line, "-c", "echo", status=1)
    assert result.stderr.count("\n") == 1 and complaint in result.stderr
    assert "echo is false" in result.stdout
    assert (tmp_path / "kept").read_text() == "kept"


def test_a_mistyped_mode_suggests_the_right_one():
    assert "did you mean stack?" in debugger.run("stakc", 1, status=2).stderr


def test_source_reads_scripts_from_any_editor_and_names_the_line_that_fails(tmp_path):
    (tmp_path / "my script").write_bytes(
        b"\xef\xbb\xbf# first\r\n\r\n  ECHO \r\nsource inner > out\r\nhelp >\r\nverbose")
    (tmp_path / "inner").write_text("pager # comment\nversioncheck false\nversioncheck\n")
    result = without_jvm("source my script", "history", status=1)
    assert result.stdout == ("hsdb> echo is false\nError: my script:5: > and >> take one file, at "
                             "the end of the line\nverbose is false\n"
                             "hsdb> 0 source my script\n1 history\nhsdb> ")
    assert (tmp_path / "out").read_text() == "pager is false\nversioncheck is false\n"


def test_a_script_that_sources_itself_is_given_up_at_once(tmp_path):
    (tmp_path / "loop").write_text("source loop\n" * 4)
    result = without_jvm("source loop", "echo", status=1)
    assert result.stdout == ("hsdb> Error: loop:1: scripts are nested more than 16 deep\n"
                             "hsdb> echo is false\nhsdb> ")


@pytest.mark.parametrize("lines, own_stops", [
    (["source one"], [True]), (["source two"], [False] * 2),
    (["source one", "source one"], [False] * 2), (["source one", "echo true", "!!"], [False]),
])
def test_sourced_commands_share_the_stop_of_their_batch(any_parked, tmp_path, lines, own_stops):
    for name, count in ("one", 1), ("two", 2):
        (tmp_path / name).write_text("stack --thread waiter --format json\n" * count)
    output = debugger.commands(any_parked, *lines).splitlines()
    assert ["pause_us" in line for line in output if line.startswith("{")] == own_stops


def test_a_script_written_during_a_hold_can_be_sourced_in_it(any_parked):
    result = debugger.run("attach", any_parked.pid, "-cthread waiter", "-cthread sleeper > script",
                          "-csource script", status=1)
    assert "script:1: no thread" in result.stderr


def test_history_is_numbered_and_expanded_as_in_jhsdb(any_parked):
    lines = ["thread waiter", "verbose", "!0", "where !$", "!verb", "!-2", "!!-", "thread !x",
             "thread '!!'", r"assert \!0 \!! a\!b", "history"]
    *found, history = answers(any_parked, *lines)
    assert found[2] == "thread waiter\n" + found[0]
    assert history.splitlines() == [f"{number} {line}" for number, line in enumerate([
        "thread waiter", "verbose", "thread waiter", "where waiter", "verbose", "where waiter",
        "where", "thread !x", "thread '!!'", "assert !0 !! a!b", "history"])]
    assert without_jvm("echo", "history -h").stdout.endswith("> echo\nhistory -h\nhsdb> ")


@pytest.mark.parametrize("line", ["attach --core ~/none", "attach java ~/none", "source ~/none"])
def test_a_tilde_is_the_home_folder(tmp_path, line):
    result = debugger.run("clhsdb", "-c", line, status=1,
                          env=debugger.environment(HOME=str(tmp_path)))
    assert f" {tmp_path}/none" in result.stdout
