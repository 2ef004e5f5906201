"""The descriptor that a thread is blocked on, and the findings about it."""
import contextlib
import fcntl
import os
import re
import socket
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from pytest import mark

from harness import apps, cores, debugger, findings
from harness.jvm import Jvm
from harness.waiting import wait_until

# For each thread: its operation, and the fact that has its peer's port.
CLIENTS = {"reader": ("read", "silent"), "timed-reader": ("read", "silent"),
           "channel-reader": ("read", "silent"), "writer": ("write", "deaf"),
           "connector": ("connect", "full"), "timed-connector": ("connect", "full")}
OTHERS = ["acceptor", "timed-acceptor", "receiver", "handler-0", "handler-1", "handler-2", "main",
          "pipe-writer", "pipe-reader", "locker", "sender", "query-0", "query-1"]


def waits_in(dump):
    return {thread["name"]: thread["io"] for thread in dump["threads"] if "io" in thread}


def prefixes(jdk):
    return ["", "virtual-"] if jdk.major >= 21 else [""]


def ports_of(jvm):
    return {name: int(port) for name, port in re.findall(r"([\w-]+)=(\d+)", jvm.ask("facts"))}


def settled_dump(jvm):
    """The kernel lets a send queue grow for a while."""
    names = {*OTHERS, *(prefix + name for prefix in prefixes(jvm.jdk) for name in CLIENTS)}
    last = {}

    def is_settled():
        before, dump = dict(last), debugger.dump(jvm, "--virtual")
        last.update(waits_in(dump))
        assert jvm.process.poll() is None, jvm.log()
        return (names <= waits_in(dump).keys() and before == last and
                len(findings.alarms(dump)) >= 4 + 2 * len(prefixes(jvm.jdk)) and dump)

    return wait_until(is_settled, "every thread is blocked", poll_seconds=0.1)


@contextlib.contextmanager
def scene(jdk, start=Jvm, **options):
    """This process holds the lock, and `sleep` has the full pipe as its input."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        ends = {}
        for name in ("full", "empty"):
            os.mkfifo(folder / name)
            ends[name] = stack.enter_context(open(folder / name, "r+b", buffering=0))
        sleeper = stack.enter_context(subprocess.Popen(["sleep", "1000"], stdin=ends["full"]))
        stack.callback(sleeper.kill)
        fcntl.lockf(stack.enter_context(open(folder / "locked", "w")), fcntl.LOCK_EX)
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.bind(str(folder / "socket"))
        server.listen()
        jvm = stack.enter_context(start(jdk, "BlockedIo", str(folder), **options))
        yield SimpleNamespace(jvm=jvm, folder=folder, sleeper=sleeper.pid, ports=ports_of(jvm),
                              dump=settled_dump(jvm))


@pytest.fixture(scope="module")
def stuck(jdk):
    with scene(jdk) as stuck:
        yield stuck


def assert_names_the_peers(stuck, dump):
    waits, ports = waits_in(dump), stuck.ports

    def seen(name, *keys):
        return tuple(waits[name].get(key) for key in ("operation", *keys))

    for prefix in prefixes(stuck.jvm.jdk):
        for name, (operation, peer) in CLIENTS.items():
            assert seen(prefix + name, "type", "peer") == (
                operation, "tcp", f"127.0.0.1:{ports[prefix + peer]}"), prefix + name
        assert waits[prefix + "reader"]["local_port"] == ports[prefix + "reader"]
        if prefix + "six" in ports:
            assert waits[prefix + "six-reader"]["peer"] == f"[::1]:{ports[prefix + 'six']}"
    assert seen("sender", "peer") == ("write", f"127.0.0.1:{ports['sink']}")
    assert seen("acceptor", "local") == ("accept", f"127.0.0.1:{ports['server']}")
    assert seen("timed-acceptor", "local") == ("accept", f"127.0.0.1:{ports['timed-server']}")
    assert seen("receiver", "type", "local_port") == ("read", "udp", ports["datagrams"])
    assert seen("pipe-writer", "path") == ("write", str(stuck.folder / "full"))
    assert seen("pipe-reader", "path") == ("read", str(stuck.folder / "empty"))
    assert seen("locker", "path") == ("lock", str(stuck.folder / "locked"))
    assert seen("main", "fd") == ("read", 0)
    assert "selector" not in waits
    if stuck.jvm.jdk.major >= 21:
        assert seen("unix-reader", "type", "peer") == ("read", "unix", str(stuck.folder / "socket"))


def assert_finds_the_causes(stuck, dump):
    def severity(*threads):
        return findings.one(dump, "blocked_io", *threads)["severity"]

    for prefix in prefixes(stuck.jvm.jdk):
        assert severity(prefix + "writer") == "suspect"
        assert severity(prefix + "connector", prefix + "timed-connector") == "suspect"
        assert severity(*(prefix + name for name in CLIENTS if "reader" in name)) == "note"
    assert {severity(name) for name in ("pipe-writer", "locker", "sender")} == {"suspect"}
    idle = findings.one(dump, "blocked_io", "handler-0", "handler-1", "handler-2")
    assert idle["severity"] == "note" and f"on port {stuck.ports['server']}" in idle["summary"]
    for name in ("main", "acceptor", "timed-acceptor", "receiver", "selector", "query-0"):
        assert not findings.about(dump, "blocked_io", name)
    pile_up = findings.one(dump, "contention", "request-0", "query-0", "query-1")
    assert f"2 others are reading from 127.0.0.1:{stuck.ports['database']}" in pile_up["summary"]


def assert_agrees_with_ss(stuck, prefix=()):
    for name in ("writer", "reader", *(["virtual-writer"] if stuck.jvm.jdk.major >= 21 else [])):
        def agrees():
            wait = waits_in(debugger.dump(stuck.jvm, "--virtual")).get(name)
            if not wait:
                return False
            row = subprocess.check_output(
                [*prefix, "ss", "-Htne", "sport", f"= :{wait['local_port']}"], text=True)
            link = os.readlink(f"/proc/{stuck.jvm.pid}/fd/{wait['fd']}")
            row = re.sub(r"\[::ffff:([\d.]+)]", r"\1", row).split()
            return f"ino:{link[len('socket:['):-1]}" in row and row[1:5] == [
                str(wait[key]) for key in ("receive_queue", "send_queue", "local", "peer")]

        wait_until(agrees, f"the socket of {name} is as ss shows it")


def test_descriptors_of_a_live_jvm(stuck):
    assert_names_the_peers(stuck, stuck.dump)
    assert_finds_the_causes(stuck, stuck.dump)
    assert_finds_the_causes(stuck, debugger.dump(stuck.jvm))
    assert_agrees_with_ss(stuck)


def test_the_process_at_the_other_end(stuck):
    waits = waits_in(stuck.dump)
    assert (waits["pipe-writer"]["type"], waits["locker"]["type"]) == ("pipe", "file")
    assert waits["pipe-writer"]["other_pid"] == stuck.sleeper
    assert waits["locker"]["other_pid"] == os.getpid()
    assert f"its reader is process {stuck.sleeper} (sleep)" in findings.one(
        stuck.dump, "blocked_io", "pipe-writer")["summary"]


def test_text_has_a_line_under_the_heading_and_the_jdks_formats_have_none(stuck):
    wait = waits_in(stuck.dump)["reader"]
    line = (f"  reading from {wait['peer']} (fd {wait['fd']}, tcp {wait['local']} -> "
            f"{wait['peer']}, 0 bytes to send, 0 to read)")
    text = debugger.run("stack", stuck.jvm.pid, "--thread", "reader").stdout
    assert re.search(rf'^"reader" #.*\n{re.escape(line)}\n', text, re.MULTILINE), text
    assert " -> 127" not in debugger.run("stack", stuck.jvm.pid, "--format", "jcmd").stdout
    assert " -> 127" not in debugger.run("jstack", stuck.jvm.pid).stdout


def test_a_core_has_what_the_java_objects_know(jdk):
    with scene(jdk, cores.small_jvm) as stuck, cores.scratch() as folder:
        cores.require_kernel_cores()
        dump = debugger.dump(cores.kernel_core(stuck.jvm, folder / "core"), "--virtual")
        assert_names_the_peers(stuck, dump)
        assert_finds_the_causes(stuck, dump)
        assert "send_queue" not in waits_in(dump)["writer"]
        assert "a core does not tell" in findings.text(findings.one(dump, "blocked_io", "locker"))


@mark.parametrize("collector", [
    pytest.param([], id="default"),
    pytest.param(apps.STILL_ZGC, id="Z", marks=mark.jdks(since=17))])
def test_compiled_frames_keep_their_sockets(jdk, collector):
    """Only objects tell of virtual threads and of a core, and compiled code drops dead ones."""
    flags = ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet", *collector,
             *(f"-XX:CompileCommand=compileonly,{each}.*" for each in
               ("sun/nio/ch/*", "java/net/*", "java/io/File*", "testapps/*"))]
    with scene(jdk, Jvm if collector else cores.small_jvm, flags=flags) as stuck:
        assert_names_the_peers(stuck, stuck.dump)
        if not collector:
            cores.require_kernel_cores()
            with cores.scratch() as folder:
                core = cores.kernel_core(stuck.jvm, folder / "core")
                assert_names_the_peers(stuck, debugger.dump(core, "--virtual"))


def test_no_table_is_read_unless_a_thread_needs_it(any_parked, tmp_path):
    # LeakSanitizer does not work under a tracer.
    debugger.run("stack", any_parked.pid, env=debugger.environment(LSAN_OPTIONS="detect_leaks=0"),
                 prefix=["strace", "-o", str(tmp_path / "calls"), "-e", "socket,openat,readlinkat"])
    calls = (tmp_path / "calls").read_text()
    assert re.search(r'"task/\d+/fd/0"', calls)
    assert not re.search(r"NETLINK|/net/(tcp|udp|unix)|/proc/locks", calls)


def test_a_reused_number_is_not_taken_for_the_threads_own(any_jdk):
    with scene(any_jdk, flags=["-Djava.net.preferIPv4Stack=true", *apps.MODES["Xint"]]) as stuck:
        assert_names_the_peers(stuck, stuck.dump)
        before = waits_in(stuck.dump)["pipe-reader"]
        stuck.jvm.ask("reuse")
        assert os.readlink(f"/proc/{stuck.jvm.pid}/fd/{before['fd']}").endswith("/locked")
        after = waits_in(debugger.dump(stuck.jvm))["pipe-reader"]
        assert (after["path"], after["closed"]) == (before["path"], True)


@mark.skipif(os.geteuid() != 0, reason="it makes a network namespace")
def test_sockets_are_those_of_the_jvms_own_namespace(any_jdk):
    launcher = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
                any_jdk.tool("java")]
    with scene(any_jdk, launcher=launcher) as stuck:
        assert_names_the_peers(stuck, stuck.dump)
        assert_finds_the_causes(stuck, stuck.dump)
        assert_agrees_with_ss(stuck, ["nsenter", f"--net=/proc/{stuck.jvm.pid}/ns/net"])


def test_a_healthy_server_raises_no_alarm(jdk):
    with Jvm(jdk, "BlockedIo", "healthy") as jvm:
        wait_until(lambda: "flowing-writer" in waits_in(debugger.dump(jvm)), "a write is caught")
        for dump in debugger.dumps(jvm, "--count", 10, "--interval", "0.01"):
            assert not findings.alarms(dump), findings.describe(dump)
