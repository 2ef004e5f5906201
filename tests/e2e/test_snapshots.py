"""Snapshots, against the live JVM's own answers, once the JDK is gone."""
import os
import re
import stat
import struct
import subprocess
from typing import NamedTuple
from unittest import mock

import pytest
from pytest import mark

from harness import (apps, binaries, core_checks, cores, debugger, findings, jdk_copies, plugins,
                     snapshots, stacks)
from harness.cores import Core
from harness.effort import scaled
from harness.jvm import Jvm
from harness.waiting import wait_until
from test_busy import assert_follows_call_graph

SECRET = "kY7#pQ2vLx9!mZ4r"


class Answers(NamedTuple):
    dump: dict
    locations: list
    location_texts: list
    text: str


def answers(target):
    dump = debugger.dump(target)
    text = debugger.commands(target, *snapshots.COMMANDS)
    text = re.sub(r"(?m)^(JVM \d+ \(|\d{4}-\d\d-\d\d ).*| (cpu|elapsed)=\S+", "", text)
    return Answers(dump, debugger.locations(target, *snapshots.pcs(dump)),
                   debugger.findpc(target, *snapshots.pcs(dump)), text)


@pytest.mark.parametrize("is_stripped", [False, True])
def test_it_gives_the_live_answers_without_the_jdk(jdk, tmp_path, is_stripped):
    with jdk_copies.temporary(jdk) as copy:
        if is_stripped:
            jdk_copies.strip_libjvm(copy)
        with cores.small_jvm(copy, "Shapes", flags=apps.SHAPES_FLAGS) as jvm:
            cores.freeze(jvm)
            live = answers(jvm)
            snapshot = snapshots.take(jvm, tmp_path / "shapes")
    assert not copy.home.exists()
    kinds = {frame["kind"] for thread in live.dump["threads"] for frame in thread["frames"]}
    assert kinds >= {"native", "interpreted", "inlined", "compiled", "stub"}
    saved = answers(snapshot)
    snapshots.assert_same(saved.dump, live.dump)
    assert saved[1:] == live[1:]
    assert core_checks.dump_and_warnings(snapshot)[1] == ""
    assert snapshot.path.stat().st_size < 1_000_000


def test_it_keeps_the_names_and_lines_of_a_library_that_is_gone(any_jdk, tmp_path):
    library = plugins.build(tmp_path / "libchain.so", "chain.c")
    with plugins.start(any_jdk, {"chain": (library, "chain_entry")}) as jvm:
        live = stacks.thread_named(debugger.dump(jvm), "chain")
        snapshot = snapshots.take(jvm, tmp_path / "snapshot")
    library.unlink()
    saved = stacks.thread_named(debugger.dump(snapshot), "chain")
    assert saved["frames"] == live["frames"]
    assert [(frame["name"], frame["file"]) for frame in plugins.frames_in(saved, library)] == \
        [(name, "chain.c") for name in plugins.CHAIN]


class Taken(NamedTuple):
    snapshot: Core
    live: dict
    process: dict
    port: int
    java: str


@pytest.fixture(scope="module")
def secrets(jdk):
    with cores.scratch() as directory, mock.patch.dict(os.environ, SECRET=SECRET):
        with Jvm(jdk, "Secrets", f"argument-{SECRET}", flags=[f"-Dkey=property-{SECRET}"]) as jvm:
            wait_until(lambda: {"deadlock", "blocked_io"} <= {
                each["kind"] for each in debugger.dump(jvm)["findings"]}, "the threads block")
            port = int(jvm.ask("port"))
            debugger.run("jmap", jvm.pid, "--binaryheap", "--dumpfile", directory / "heap")
            assert SECRET[::-1].encode() in (directory / "heap").read_bytes()
            (process,) = debugger.json_lines(
                debugger.run("process", jvm.pid, "--format", "json").stdout)
            (directory / "snapshot").write_text("an older file that anyone may read")
            yield Taken(snapshots.take(jvm, directory / "snapshot"), debugger.dump(jvm), process,
                        port, jdk.tool("java"))


def test_no_secret_is_in_it(secrets):
    content = secrets.snapshot.path.read_bytes()
    for text in SECRET, SECRET[::-1]:
        for encoding in "utf-8", "utf-16-le":
            for begin in range(len(text) - 5):
                assert text[begin:begin + 6].encode(encoding) not in content
    assert stat.S_IMODE(secrets.snapshot.path.stat().st_mode) == 0o600


def test_pieces_of_the_arguments_that_lie_on_a_stack_are_overwritten(jdk, tmp_path):
    """The main thread has these bytes in its variables, as the launcher's often has by chance."""
    secret = "Kq3vX8pLw2ZrT7mB"
    with cores.small_jvm(jdk, "Remembering", secret) as jvm:
        taken = [snapshots.take(jvm, tmp_path / "live")]
        core = cores.kernel_core(jvm, tmp_path / "core")
        taken.append(snapshots.take(core, tmp_path / "shrunk"))
        core.path.unlink()
    for content in (each.path.read_bytes() for each in taken):
        assert secret[:8].encode() not in content and secret[8:].encode() not in content
        assert secret[:8][::-1].encode() in content  # which is no piece of them


def test_it_has_the_findings_and_what_proc_knew(secrets):
    dump = debugger.dump(secrets.snapshot)
    assert (dump["findings"], dump["deadlocks"]) == \
        (secrets.live["findings"], secrets.live["deadlocks"])
    assert findings.one(dump, "deadlock", "left", "right")["severity"] == "problem"
    reader, live = (stacks.thread_named(each, "reader") for each in (dump, secrets.live))
    assert reader["io"] == live["io"] and reader["io"]["peer"] == f"127.0.0.1:{secrets.port}"
    assert 0 < reader["cpu_us"] <= live["cpu_us"] and "time_of_file" not in dump
    (process,) = debugger.json_lines(
        debugger.run("process", *secrets.snapshot.target, "--format", "json").stdout)
    assert process["cgroup"].keys() == secrets.process["cgroup"].keys()
    assert {**process, "cgroup": None} == {**secrets.process, "cgroup": None}
    assert {"listening": True, "local_port": secrets.port}.items() <= next(
        each for each in process["descriptors"] if each.get("listening")).items()
    (files,) = (each for each in process["limits"] if each["name"] == "open files")
    assert files["hard"] == int(subprocess.check_output(["sh", "-c", "ulimit -Hn"]))


@mark.parametrize("command", ["jhisto", "classes", "sysprops", "stack --locals", "events"])
def test_a_command_that_needs_more_names_the_option(secrets, command):
    result = debugger.run("attach", *secrets.snapshot.target, "-c", command, status=1)
    assert re.search(r"the snapshot lacks .*: take one with --heap\n$", result.stderr)


def test_other_debuggers_open_it(secrets):
    ours = stacks.thread_named(secrets.live, "VM Thread")
    listing = subprocess.run(["eu-stack", "--core", secrets.snapshot.path], capture_output=True,
                             text=True, env=debugger.environment()).stdout
    theirs = re.findall(r"#\d+ +(0x\w+)", listing.split(f"TID {ours['nid']}:")[1].split("TID")[0])
    assert theirs == [frame["pc"] for frame in ours["frames"]]
    listing = binaries.tool("env", "DEBUGINFOD_URLS=", "gdb", "--nx", "--batch", "-iex",
                            "set debug-file-directory", "-ex", "thread apply all -c frame 1",
                            secrets.java, secrets.snapshot.path)
    assert re.search(rf"LWP {ours['nid']}\).*\n#1 +{ours['frames'][1]['pc']}", listing)
    assert len(re.findall(r"(?m)^Thread \d+ \(LWP", listing)) == len(secrets.live["threads"])


@pytest.fixture(scope="module")
def small(any_parked):
    with cores.scratch() as directory:
        yield snapshots.take(any_parked, directory / "small")


def test_a_newer_version_and_a_cut_file_are_refused(small, tmp_path):
    content = small.path.read_bytes()
    version = content.index(b"JHSDB-C\0") + 8
    (tmp_path / "newer").write_bytes(content[:version] + struct.pack("<I", 9)
                                     + content[version + 4:])
    assert "is a snapshot of version 9, and this jhsdb-c reads only up to version 1" in \
        core_checks.refusal(Core(tmp_path / "newer"))
    (tmp_path / "cut").write_bytes(content[:version + 1000])
    assert "is a snapshot that is cut short" in core_checks.refusal(Core(tmp_path / "cut"))


@mark.parametrize("name, unpacker", [("a b.zst", "zstd"), ("small.GZ", "gzip"), ("plain", "cat")])
def test_a_snapshot_of_one_is_the_same_and_is_compressed_by_its_name(small, tmp_path, name,
                                                                     unpacker):
    again = snapshots.take(small, tmp_path / name)
    assert debugger.dump(again) == debugger.dump(small)
    with open(again.path, "rb") as file:
        command = [unpacker, *([] if unpacker == "cat" else ["-dc"])]
        assert subprocess.check_output(command, stdin=file)[:4] == b"\x7fELF"


def test_it_goes_through_a_pipe(any_parked, small):
    with debugger.start("snapshot", any_parked.pid, "-o", "-", stdout=subprocess.PIPE) as writer:
        with debugger.start("stack", "--core", "-", "--format", "json", stdin=writer.stdout,
                            stdout=subprocess.PIPE) as reader:
            (dump,) = debugger.json_lines(reader.communicate()[0].decode())
    assert core_checks.java_scene(dump) == core_checks.java_scene(debugger.dump(small))


def test_it_never_replaces_its_own_core_and_says_when_the_disk_is_full(small):
    assert "is the core itself" in debugger.run("snapshot", *small.target, "-o", small.path,
                                                status=1).stderr
    assert "No space left" in debugger.run("snapshot", *small.target, "-o", "/dev/full",
                                           status=1).stderr


def test_it_shrinks_the_core_of_a_crash(jdk, tmp_path):
    with cores.scratch() as directory, mock.patch.dict(os.environ, SECRET=SECRET):
        with jdk_copies.temporary(jdk) as copy:
            with cores.small_jvm(copy, "Crash") as jvm:
                core, _ = cores.crash_core(jvm, "jni", directory / "core")
            whole = debugger.dump(core)
            cut = cores.copy(core, directory / "cut", core.path.stat().st_size * 9 // 10)
            assert "cannot be shrunk" in debugger.run("snapshot", *cut.target, "-o",
                                                      tmp_path / "cut", status=1).stderr
            snapshot = snapshots.take(core, tmp_path / "crash")
    assert debugger.dump(snapshot) == whole and whole["findings"][0]["kind"] == "crash"
    assert SECRET.encode() not in snapshot.path.read_bytes()
    assert snapshot.path.stat().st_size < 1_000_000


def test_the_stacks_of_a_busy_jvm_are_true(jdk, launch, tmp_path):
    jvm = launch(jdk, "Busy")
    whole = total = 0
    for _ in range(scaled(20)):
        for thread in debugger.dump(snapshots.take(jvm, tmp_path / "busy"))["threads"]:
            if "testapps.Busy.spin" in stacks.names(thread["frames"]):
                assert_follows_call_graph(thread)
                whole, total = whole + thread["complete"], total + 1
    assert whole >= 0.9 * total > 0
    jvm.assert_unharmed()


@mark.jdks(since=21)
@mark.parametrize("count", [20, 3000])
def test_unmounted_virtual_threads_are_in_it_if_they_are_few(jdk, launch, tmp_path, count):
    jvm = launch(jdk, "Virtuals", "owners", str(count), flags=[apps.TWO_CARRIERS])
    jvm.ask("gc")
    snapshot = snapshots.take(jvm, tmp_path / "snapshot")
    assert debugger.dump(snapshot)["findings"] == debugger.dump(jvm)["findings"]
    if count > 2000:
        assert "--virtual" in debugger.run("stack", *snapshot.target, "--virtual", status=1).stderr
        snapshot = snapshots.take(jvm, tmp_path / "snapshot", "--virtual")
    saved, live = ([each for each in debugger.dump(target, "--virtual")["threads"]
                    if each["virtual"]] for target in (snapshot, jvm))
    assert saved == live and len(live) >= count
