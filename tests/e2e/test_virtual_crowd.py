"""Among very many virtual threads, a command pays only for those that it needs."""
import re

import pytest

from harness import apps, debugger, stacks
from harness.jvm import Jvm
from harness.stacks import locks, thread_named

pytestmark = pytest.mark.jdks(since=21)

CROWD = 60_000
# Their Thread objects alone fill more pages than this.
PAGES_OF_THE_CROWD = CROWD * 120 // 4096
LEFT_OUT = "no selected thread waits for one"


@pytest.fixture(scope="module")
def crowd(jdk):
    with start_crowd(jdk, "owners", CROWD) as jvm:
        yield jvm


def start_crowd(jdk, scene, count, *flags):
    jvm = Jvm(jdk, "Virtuals", scene, str(count), flags=[apps.TWO_CARRIERS, *flags])
    jvm.ask("gc")
    return jvm


def count_reads(tmp_path, *args):
    """All calls that read the JVM's memory, and those made after it was first stopped."""
    log = tmp_path / "calls"
    # LeakSanitizer does not work under a tracer.
    debugger.run(*args, prefix=["strace", "-f", "--seccomp-bpf", "-o", str(log), "-e",
                                "trace=process_vm_readv,ptrace", "-e", "raw=process_vm_readv"],
                 env=debugger.environment(LSAN_OPTIONS="detect_leaks=0"))
    calls = log.read_text()
    return tuple(text.count("process_vm_readv(")
                 for text in (calls, calls[calls.index("PTRACE_SEIZE"):]))


def in_a_script(jvm, *options):
    """The dump that `stack` gives while the JVM is held for the command before it."""
    command = " ".join(["stack --format json", *options])
    (dump,) = debugger.json_lines(debugger.commands(jvm, "threads > /dev/null", command))
    assert "pause_us" not in dump
    return dump


def owner_for(dump, name):
    return locks(thread_named(dump, name))[0].get("owner")


@pytest.mark.parametrize("lines", [["stack --thread main"], ["threads", "stack --thread main"],
                                   ["where main", "findpc 0", "locals"]], ids=", ".join)
def test_it_is_not_read_for_another_thread(crowd, tmp_path, lines):
    total, _ = count_reads(tmp_path, "attach", crowd.pid, *(f"-c{line}" for line in lines))
    assert total < PAGES_OF_THE_CROWD


@pytest.mark.parametrize("lines", [["stack", "threads"], ["threads", "jstack"]], ids=", ".join)
def test_a_script_searches_it_before_the_hold(crowd, tmp_path, lines):
    total, held = count_reads(tmp_path, "attach", crowd.pid, *(f"-c{line}" for line in lines))
    assert held < PAGES_OF_THE_CROWD < total


@pytest.mark.parametrize("take", [debugger.dump, in_a_script])
def test_leaving_it_out_is_said(crowd, take):
    dump = take(crowd, "--thread", "main")
    assert "deadlocks" not in dump and LEFT_OUT in dump["deadlock_search_incomplete"]


@pytest.mark.parametrize("take", [debugger.dump, in_a_script])
def test_owners_in_it_are_named(crowd, jdk, take):
    owners = {"lock-taker": "lock-owner", "second-hand": "lock-taker"}
    if jdk.major >= 24:
        owners["contender"] = "owner"
    whole = take(crowd)
    assert whole["deadlocks"] == []
    for waiter, owner in owners.items():
        alone = take(crowd, "--thread", waiter)
        assert owner_for(whole, waiter) == owner_for(alone, waiter) == owner
        assert alone["deadlocks"] == []


def test_a_search_keeps_little_of_it(crowd, tmp_path):
    def peak_bytes(command):
        debugger.run("attach", crowd.pid, "-c", command,
                     prefix=["/usr/bin/time", "-f", "%M", "-o", str(tmp_path / "usage")],
                     env={**debugger.environment(), "ASAN_OPTIONS": "quarantine_size_mb=0"})
        return int((tmp_path / "usage").read_text()) * 1024

    assert peak_bytes("stack") - peak_bytes("where main") < CROWD * 400


def test_one_of_it_can_be_picked_out(crowd):
    (thread,) = debugger.dump(crowd, "--virtual", "--thread", "lock-owner")["threads"]
    assert thread["virtual"] and "testapps.Virtuals.take" in stacks.names(thread["frames"])


@pytest.mark.parametrize("scene, name", [("lock-cycle", "lock"), ("monitor-cycle", "monitor")])
def test_a_deadlock_in_it_is_found_by_a_script_and_by_name(jdk, scene, name):
    if scene == "monitor-cycle" and jdk.major < 24:
        scene, name = "platform-cycle", "both"  # pinned carriers would never start the crowd
    with start_crowd(jdk, scene, 3000) as jvm:
        named = ["--thread", "main", "--thread", f"{name}-0"]
        for dump in in_a_script(jvm), debugger.dump(jvm, *named), in_a_script(jvm, *named):
            assert stacks.cycles(dump) == [[f"{name}-0", f"{name}-1"]]
            assert "deadlock_search_incomplete" not in dump
        assert re.search(f'which is held by "{name}-0"',
                         debugger.commands(jvm, "threads", "jstack"))


def test_a_few_are_searched_whichever_thread_is_selected(jdk):
    with start_crowd(jdk, "lock-cycle", 100) as jvm:
        assert stacks.cycles(debugger.dump(jvm, "--thread", "main")) == [["lock-0", "lock-1"]]


def test_under_shenandoah_only_a_pause_searches_it(jdk):
    with start_crowd(jdk, "lock-cycle", 3000, "-XX:+UseShenandoahGC") as jvm:
        assert "collections may be moving" in in_a_script(jvm)["deadlock_search_incomplete"]
        assert 'which is held by "lock-0"' in debugger.commands(jvm, "pause", "jstack")
