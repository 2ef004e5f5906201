"""A thread that is left in its system call can come back from it while the heap is walked."""
import os
import signal
import socket
import subprocess
import time

import pytest
from pytest import mark, param

from harness import apps, debugger, heaps, hprof, procfs, stacks
from harness.effort import scaled
from harness.jvm import Jvm
from harness.waiting import TIMEOUT, wait_until

PARCEL = "testapps.Returning$Parcel"
WARNING = "could not be stopped in native code, and ran Java code during the walk"
LATEST_WALK_SECONDS = 2


@pytest.fixture(scope="module")
def returning(system_jdk):
    with Jvm(system_jdk, "Returning", "50000") as jvm:
        yield jvm


@pytest.fixture(scope="module")
def returner(returning):
    """Gives a function that makes it add a parcel, and waits until it rests or is stopped."""
    def is_reading():
        return "Dispatcher" in debugger.commands(returning, "stack --thread returner")

    def add_parcel():
        waits = procfs.waits(returning.pid, tid)
        client.sendall(b"a")
        wait_until(lambda: procfs.waits(returning.pid, tid) > waits, "it has run")

    tid = stacks.thread_named(debugger.dump(returning), "returner")["nid"]
    with socket.create_connection(("localhost", int(returning.ask("port"))), TIMEOUT) as client:
        client.sendall(b"a")
        client.recv(1)
        wait_until(lambda: is_reading() and procfs.task(returning.pid, tid).state == "S",
                   "it reads")
        yield add_parcel


def dump_with_returns(jvm, add_parcel, folder, returns):
    """Freezes jhsdb-c in that many held walks while the thread runs. None if one was too quick."""
    def written():
        return sum(procfs.sizes_of_open_files(process.pid, folder))

    def await_size(is_awaited):
        wait_until(lambda: process.poll() is not None or is_awaited(written()), "the file changes",
                   poll_seconds=0)

    path, count = folder / "heap.gz", 0
    path.unlink(missing_ok=True)
    with debugger.start("attach", jvm.pid, "-c", "pause", "-c", f"dumpheap gz=4 {path}",
                        stderr=subprocess.PIPE) as process:
        while count < returns and process.poll() is None:
            await_size(lambda size: size > 0)
            if process.poll() is not None:
                break
            os.kill(process.pid, signal.SIGSTOP)
            wait_until(lambda: procfs.is_stopped(process.pid), "jhsdb-c is frozen")
            size_then = written()
            if size_then and procfs.is_traced(jvm.pid):
                add_parcel()
                count += 1
            os.kill(process.pid, signal.SIGCONT)
            await_size(lambda size: size < size_then)
        messages = process.communicate(timeout=TIMEOUT)[1].decode()
    assert process.returncode == 0, messages
    return (count, messages, path) if count else None


def parcels_now(jvm):
    return heaps.histogram(heaps.jmap(jvm, "--histo"))[PARCEL][0]


def parcels_in(path):
    return len(hprof.read(path).instances(PARCEL.replace(".", "/")))


def test_a_dump_is_made_again(returning, returner, tmp_path):
    began = time.monotonic()
    _, messages, path = wait_until(lambda: dump_with_returns(returning, returner, tmp_path, 1),
                                   "it comes back during a walk")
    if WARNING in messages:
        assert time.monotonic() - began > LATEST_WALK_SECONDS
    else:
        assert parcels_in(path) == parcels_now(returning)


def test_a_warning_names_a_thread_that_spoils_every_walk(returning, returner, tmp_path):
    def spoil_all():
        result = dump_with_returns(returning, returner, tmp_path, 4)
        return result and WARNING in result[1] and result

    walks, messages, path = wait_until(spoil_all, "it comes back during each walk")
    assert walks <= 3
    assert f'thread "returner" {WARNING}' in messages
    assert 0 < parcels_in(path) < parcels_now(returning)


@mark.parametrize("prefix", [[], debugger.WITHOUT_PERF_EVENTS], ids=["perf", "no-perf"])
def test_threads_that_stay_in_native_code_raise_no_doubt(returning, returner, tmp_path, prefix):
    returning.ask("spin")
    result = debugger.run("attach", returning.pid, "-c", f"dumpheap {tmp_path}/heap", prefix=prefix)
    assert "warning" not in result.stderr


@mark.parametrize("flags", [param(["-XX:+UseG1GC"], id="G1"),
                            param(apps.STILL_ZGC, id="Z", marks=mark.jdks(since=17))])
def test_a_selector_that_keeps_waking_is_no_damage(jdk, launch, flags):
    jvm = launch(jdk, "Returning", "50000", flags=flags)
    jvm.ask("select")
    for number in range(scaled(3)):
        result = debugger.run("attach", jvm.pid, "-c", "resume", "-c", "jhisto",
                              "-c", f"dumpheap {jvm.directory}/{number}", status=None)
        # Its own frames cannot be read while it runs Java code, which must then be said.
        doubts = [line for line in result.stdout.splitlines() if "Incomplete" in line]
        assert all("objects may be missed, because" in line for line in doubts), doubts
        assert WARNING in result.stderr if doubts else result.returncode == 0, result.stderr
    jvm.assert_unharmed()
