"""What makes a dump easier to read: groups, filters, times, waits and the changes in a series."""
import datetime
import re
import signal
import subprocess
import time

import pytest

from harness import cores, debugger, findings, stacks
from harness.stacks import JAVA_KINDS, frame_named, thread_named
from harness.waiting import TIMEOUT, wait_until

POOL = {f"pool-1-thread-{i}" for i in range(1, 5)}


def start(jdk):
    return cores.small_jvm(jdk, "Assorted", flags=["-Xbatch"])


@pytest.fixture(scope="module")
def live(jdk):
    with start(jdk) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def dead(jdk):
    with cores.scratch() as directory, start(jdk) as jvm:
        burn(jvm)
        yield cores.kernel_core(jvm, directory / "core")


@pytest.fixture(params=["live", "dead"])
def target(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def on_each_jdk(jdk):
    """A fixture that is asked for by name cannot bring its parameters along."""


def burn(jvm):
    """Returns the spinner's CPU time in microseconds, as the JVM itself measures it."""
    def spin_briefly():
        jvm.ask("spin")
        used_us = int(jvm.ask("rest")) // 1000
        return used_us if used_us > 100_000 else None

    return wait_until(spin_briefly, "the spinner has used some time")


def text(target, *options):
    return debugger.run("stack", *target.target, *options).stdout


def names(dump):
    return [thread["name"] for thread in dump["threads"]]


@pytest.mark.parametrize("options", [[], ["--java"]])
@pytest.mark.parametrize("role", ["borrower", "entrant"])
def test_a_group_ignores_compilation_and_shows_only_what_is_shared(target, role, options):
    members = debugger.dump(target, f"--thread={role}-*")["threads"]
    serving = [frame_named(member, "testapps.Assorted.serve") for member in members]
    assert len({(frame["kind"], frame.get("compiler")) for frame in serving}) == 3

    (group,) = debugger.dump(target, f"--thread={role}-*", "--group", *options)["threads"]
    assert names({"threads": group["members"]}) == names({"threads": members})
    assert "cpu_us" not in group
    java = [frame for frame in group["frames"] if "signature" in frame]
    for member in members:
        for shared, own in zip(java, stacks.java_frames(member), strict=True):
            if (own["name"], own["kind"]) == ("testapps.Assorted.enter", "interpreted"):
                own["line"] -= 1  # the interpreter has stepped past the monitorenter
            assert (shared["name"], shared.get("line")) == (own["name"], own.get("line"))
            assert all(own[key] == value for key, value in shared.items()
                       if key != "locks" and (key, value) != ("kind", "java"))
        for frame in group["frames"]:
            if "signature" not in frame and "note" not in frame:
                assert any(frame.items() <= own.items() for own in member["frames"])
    assert frame_named(group, "testapps.Assorted.serve")["kind"] == "java"
    (lock,) = (lock for lock in stacks.locks(group) if lock["class"] == "java.lang.Object")
    assert lock.get("owner") == ("owner" if role == "entrant" else None)
    assert re.search(r"\n  java        testapps.Assorted.serve \(Assorted.java:\d+\) bci=\d+\n",
                     text(target, f"--thread={role}-*", "--group", *options))


def test_a_group_keeps_lines_apart(target):
    groups = debugger.dump(target, "--thread=line*", "--group")["threads"]
    assert [sorted(member["name"] for member in group["members"]) for group in groups] == \
        [["line2", "line[12]"], ["line1"]]


def test_java_keeps_the_java_frames_and_counts_the_threads_without(target):
    whole, java = debugger.dump(target), debugger.dump(target, "--java")
    expected = {thread["name"]: stacks.java_frames(thread) for thread in whole["threads"]
                if stacks.java_frames(thread)}
    assert {thread["name"]: thread["frames"] for thread in java["threads"]} == expected
    assert "VM Thread" not in expected and java["hidden_without_java"] >= 5
    shown = text(target, "--java")
    assert "threads without Java frames\n" in shown
    assert set(re.findall(r"^  (\w+) +\S+ \(.*:\d+\)", shown, re.M)) <= {*JAVA_KINDS}
    assert text(target, "--java", "--thread=owner", "--format=folded") == \
        ";".join(stacks.names(expected["owner"][::-1])) + " 1\n"


def test_java_keeps_the_numbers_of_frames(target):
    def numbered(*options):
        shown = text(target, "--thread=owner", "--locals", *options)
        return re.findall(r"^  #\d+ +(?:interpreted|compiled|inlined) .*", shown, re.M)

    assert numbered("--java") == numbered() != []


def test_hide_idle_leaves_the_threads_that_have_work(target):
    whole, shown = debugger.dump(target), debugger.dump(target, "--hide-idle")
    hidden = set(names(whole)) - set(names(shown))
    crashed = {whole["crash"]["thread"]} if "crash" in whole else set()  # it may be any of them
    assert hidden >= {*POOL, "VM Thread", "Finalizer", "Signal Dispatcher"} - crashed
    assert not hidden & {*crashed, "main", "owner", "upgrader", "borrower-0", "entrant-2"}
    assert not hidden & {name for each in findings.of(shown) for name in each["threads"]}
    assert "getTask" in text(target, "--format=folded")
    assert ("getTask" in text(target, "--format=folded", "--hide-idle")) == bool(POOL & crashed)
    pool = debugger.commands(target, "stack --thread 'pool-*' --hide-idle --java --group")
    assert f"\nNot shown: {len(POOL - crashed)} idle threads\n" in pool
    assert set(re.findall(r'^"(.*)" #', pool, re.M)) == POOL & crashed
    assert debugger.dump(target, "--thread=pool-*", "--hide-idle")["hidden_idle"] == \
        len(POOL - crashed)


@pytest.mark.parametrize("selectors, expected", [
    (["line?"], ["line1", "line2"]),
    (["line[12]"], ["line[12]"]),
    (["line[21]"], ["line1", "line2"]),
    (["line[12]", "*e2"], ["line[12]", "line2"]),
    ([r"line\[*"], ["line[12]"]),
])
def test_an_exact_name_wins_over_a_pattern(live, selectors, expected):
    options = [f"--thread={selector}" for selector in selectors]
    assert names(debugger.dump(live, *options)) == expected
    profile = debugger.run("sample", live.pid, *options, "--mode=wall", "--duration=100ms",
                           "--by-thread", "--format=folded").stdout
    assert {line.split(";")[0] for line in profile.splitlines()} == {f"[{n}]" for n in expected}


def test_a_pattern_that_fits_nothing_is_an_error(live):
    assert "'nobody-*'" in debugger.run("stack", live.pid, "--thread=nobody-*", status=1).stderr


def test_time_and_cpu_time(live):
    used_us = burn(live)
    before = time.time()
    dump = debugger.dump(live)
    taken = datetime.datetime.strptime(dump["time"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
    assert before - 0.001 <= taken <= time.time() and "time_of_file" not in dump
    assert all(thread["cpu_us"] > 0 for thread in dump["threads"])
    (held,) = debugger.json_lines(debugger.commands(live, "stack --format json"))
    for each in dump, held:
        assert 0 <= thread_named(each, "spinner")["cpu_us"] - used_us < 20_000
    shown = text(live, "--thread=spinner")
    assert re.match(r"JVM \d+ \(.*\): 1 thread, paused for \S+ ms, at \d{4}-\S+Z\n", shown)
    assert 0 <= float(re.findall(r" cpu=(\S+)ms WAITING", shown)[0]) + 0.01 - used_us / 1000 < 20


def test_a_core_has_the_times_that_were_recorded(dead):
    dump = debugger.dump(dead)
    written = time.strftime("%FT%TZ", time.gmtime(int(dead.path.stat().st_mtime)))
    assert (dump["time"], dump["time_of_file"]) == (written, True)
    assert f", core file written at {written}\n" in text(dead)
    assert 10_000 < thread_named(dump, "spinner")["cpu_us"] < 1_000_000
    (first,) = (thread for thread in dump["threads"] if thread["nid"] == dump["pid"])
    assert "cpu_us" not in first  # the kernel records the whole process's there
    assert "What changed" not in text(dead, "--count=2", "--interval=0")


def test_a_wait_is_told_once_and_only_if_it_is_shared(target):
    dump = debugger.dump(target)
    wait = thread_named(dump, "upgrader")["waits_for"]
    assert "write lock" in wait["name"]
    assert [holder["name"] for holder in wait["holders"]] == ["upgrader"]
    assert re.search(r'\n"upgrader" .*\n  waiting for the write lock .*"upgrader" #\d+\n',
                     text(target, "--thread=upgrader"))
    assert "waits_for" not in thread_named(dump, "entrant-0")
    assert "waits_for" in thread_named(dump, "own-0")
    groups = debugger.dump(target, "--group")["threads"]
    by_member = {member["name"]: group for group in groups for member in group["members"]}
    assert "Semaphore" in by_member["borrower-0"]["waits_for"]["name"]
    own = by_member["own-0"]
    assert own["count"] == 2 and "waits_for" not in own


@pytest.mark.parametrize("command", ["jstack", "pstack", "stack --format jcmd"])
def test_the_jdks_formats_keep_their_shape_for_a_lock_upgrade(target, command):
    output = debugger.commands(target, command)
    assert re.search(r'Found one Java-level deadlock:\n=+\n+"upgrader":\n'
                     r' +waiting for ownable synchronizer 0x\w+, \(a \S+\),\n'
                     r' +which is held by "upgrader"\n\n', output)
    assert "PROBLEM" not in output


def test_a_series_ends_with_what_changed(live):
    live.ask("spin")
    try:
        output = text(live, "--count=3", "--interval=100ms", "--java", "--group", "-v")
    finally:
        live.ask("rest")
    still, busy = re.fullmatch(
        rf"(?s).*\nWhat changed in JVM {live.pid} over 3 dumps and \S+ s:\n"
        r"  Never moved:\n(.*)  Burned CPU:\n(.*)  Others: [^\n]*\n", output).groups()
    assert re.search(r'3 threads BLOCKED in testapps.Assorted.enter \(Assorted.java:\d+\): '
                     r'"entrant-0", "entrant-1", "entrant-2"\n', still)
    assert not re.search("spinner|pool-1|VM Thread", still) and "entrant" not in busy
    assert re.search(r'"spinner" #\d+ used \d+ ms, \d+% of a processor\n'
                     r" +3 of 3 dumps: in testapps.Assorted.spin ", busy)


def test_ctrl_c_still_gives_the_changes_of_each_target(live, parked):
    with debugger.start("stack", live.pid, parked.pid, "--thread=main", "--count=100000",
                        "--interval=20ms", stdout=subprocess.PIPE, bufsize=0) as process:
        for _ in range(4):
            while not (line := process.stdout.readline()).startswith(b"JVM "):
                assert line
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=TIMEOUT)[0].decode()
    assert process.returncode == -signal.SIGINT
    assert re.findall(r"What changed in JVM (\d+)", output) == [str(live.pid), str(parked.pid)]
    assert len(re.findall(r'Never moved:\n    1 thread RUNNABLE in .*: "main"\n', output)) == 2
