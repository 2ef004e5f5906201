"""Live JVMs whose state invites a wrong name, a lost caller or needless stops."""
import contextlib
import json
import re
import signal
import subprocess
import time
from pathlib import Path

from harness import debugger, plugins, procfs, stacks
from harness.stacks import thread_named
from harness.waiting import wait_until

# How long the starting JVM runs between two attempts to attach.
SLICE_SECONDS = 0.0003


def test_library_that_is_also_mapped_as_data(any_jdk, tmp_path):
    library = plugins.build(tmp_path / "libself.so", "self_mapping.c")
    with plugins.start(any_jdk, {"self": (library, "self_mapping_entry")}) as jvm:
        thread = thread_named(debugger.dump(jvm), "self")
    assert plugins.names_below_java(thread) == ["self_mapping_entry", *plugins.CALLERS]
    stacks.assert_complete(thread)


def test_session_that_began_at_the_first_moment_of_start_up(jdk, launch):
    jvm = launch(jdk, "Parked", wait=False, flags=["-Xint", "-Xshare:off"])
    with debugger.start("clhsdb", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT) as session:
        def ask(commands):
            session.stdin.write(f"{commands}\necho\n".encode())
            session.stdin.flush()
            return "".join(read_until_echo(session))

        def attached():
            jvm.process.send_signal(signal.SIGCONT)
            time.sleep(SLICE_SECONDS)
            jvm.process.send_signal(signal.SIGSTOP)
            wait_until(lambda: procfs.is_stopped(jvm.pid), "the JVM stops", poll_seconds=0)
            return '"threads"' in ask(f"attach {jvm.pid}\nresume\nstack --format json")

        wait_until(attached, "the JVM can be attached to", poll_seconds=0)
        jvm.process.send_signal(signal.SIGCONT)
        jvm.wait_until_ready()
        late = json.loads(re.search(r"\{.*\}", ask("stack --format json --thread recursion"))[0])
    fresh = thread_named(debugger.dump(jvm), "recursion")
    assert thread_named(late, "recursion")["frames"] == fresh["frames"]


def read_until_echo(session):
    for line in iter(session.stdout.readline, b""):
        if b"echo is" in line:
            return
        yield line.decode()


@contextlib.contextmanager
def word_zeroed(jvm, address):
    with open(f"/proc/{jvm.pid}/mem", "r+b", buffering=0) as memory:
        memory.seek(address)
        original = memory.read(8)
        memory.seek(address)
        memory.write(bytes(8))
        try:
            yield
        finally:
            memory.seek(address)
            memory.write(original)


def context_switches(jvm, nid):
    wait_until(lambda: procfs.task(jvm.pid, nid).state == "S", "the thread sleeps")
    status = Path(f"/proc/{jvm.pid}/task/{nid}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.M)[1])


def test_unreadable_method_costs_only_its_own_frames_and_one_more_stop(any_jdk, launch):
    jvm = launch(any_jdk, "Parked", flags=["-Xint"])
    whole = thread_named(debugger.dump(jvm), "recursion")
    method = re.search(r"Parked\.recurse.*Method\*=(0x\w+)", debugger.commands(jvm, "jstack -v"))[1]

    with word_zeroed(jvm, int(method, 16) + 8):  # its ConstMethod*
        before = context_switches(jvm, whole["nid"])
        damaged = thread_named(debugger.dump(jvm, "--thread", "recursion"), "recursion")
        # A stop puts a parked thread to sleep twice: in the stop, and in its wait again.
        assert 2 <= context_switches(jvm, whole["nid"]) - before <= 4

    assert (damaged["complete"], damaged["stop_reason"]) == (False, "gap")
    assert [frame.get("name", frame["kind"]) for frame in damaged["frames"]] == \
        ["unknown" if frame.get("name") == "testapps.Parked.recurse"
         else frame.get("name", frame["kind"]) for frame in whole["frames"]]
