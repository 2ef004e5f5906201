"""The findings for read-write locks, StampedLock, semaphores, conditions and queues."""
import re

import pytest
from pytest import mark, param

from harness import cores, debugger, findings
from harness.effort import scaled
from harness.paths import ROOT
from harness.waiting import wait_until

CYCLES = [{"upgrader"}, {"reader", "late-reader", "writer"}, {"middle-reader", "indexer"},
          {"signalled", "signaller"}]
THREADS = ["platform", param("virtual", marks=mark.jdks(since=21))]


def named(prefix, count):
    return [f"{prefix}-{number}" for number in range(count)]


def settled_dump(jvm):
    """A thread is queued a moment before it parks."""
    def has_every_cycle():
        dump = debugger.dump(jvm)
        return len(dump.get("deadlocks", [])) == len(CYCLES) and dump
    return wait_until(has_every_cycle, "every cycle has closed")


def check_deadlocks(dump):
    assert sorted(map(sorted, CYCLES)) == sorted(sorted(d["threads"]) for d in dump["deadlocks"])
    for cycle in CYCLES:
        finding = findings.one(dump, "deadlock", *cycle)
        behind = named("request", 3) if "upgrader" in cycle else []
        assert (finding["severity"], {*finding["threads"]}) == ("problem", {*cycle, *behind})
    assert "3 more threads wait behind it" in findings.one(dump, "deadlock", "upgrader")["summary"]
    assert 'queued behind the writer "writer"' in \
        findings.text(findings.one(dump, "deadlock", "reader"))
    assert "held 4 times" in findings.text(findings.one(dump, "deadlock", "indexer"))
    assert not any("timed-upgrader" in each["threads"] for each in findings.alarms(dump))


def check_hung(dump):
    def pile_up(severity, threads, *parts, kind="contention"):
        finding = findings.one(dump, kind, *threads)
        assert (finding["severity"], {*finding["threads"]}) == (severity, {*threads}), finding
        assert [part for part in parts if part not in findings.text(finding)] == [], finding

    check_deadlocks(dump)
    pile_up("problem", ["config-writer"], '"careless-reader" has ended')
    pile_up("problem", ["heir"], "has ended without unlocking")
    pile_up("suspect", named("stamp-writer", 6), "6 threads wait for the StampedLock",
            "1 reader holds it", "not recorded", 'a suspect is "stamp-holder"',
            'its queue begins with "stamp-writer-0", "stamp-writer-1"')
    pile_up("suspect", named("applicant", 5) + named("querier", 2), "5 threads wait for a permit",
            "0 permits", "testapps.Waits.query", "2 others are sleeping")
    pile_up("suspect", named("producer", 3), "room in an ArrayBlockingQueue", "1 of at most 1")
    pile_up("suspect", named("borrower", 4), "an element of a LinkedBlockingQueue", "Waits.borrow",
            "the pool is empty", kind="starved_pool")
    pile_up("suspect", ["slow-owner", *named("contender", 3)],
            'held by "slow-owner", which is sleeping')
    assert len(findings.alarms(dump)) == len(CYCLES) + 7, findings.describe(dump)


@mark.parametrize("threads", THREADS)
def test_each_cause_is_named_live_and_in_a_core(jdk, threads):
    with cores.scratch() as folder, cores.small_jvm(jdk, "Waits", "hung", threads) as jvm:
        check_hung(settled_dump(jvm))
        check_hung(debugger.dump(cores.kernel_core(jvm, folder / "core")))


@mark.parametrize("flags", [
    param(["-XX:+UseSerialGC", "-Xcomp", "-XX:CompileCommand=quiet",
           "-XX:CompileCommand=compileonly,testapps/*.*"], id="compiled"),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17)),
    param(["-XX:+UseZGC", "-Xmx128m"], id="Z", marks=mark.jdks(since=17))])
def test_they_are_the_same_after_a_collection(jdk, launch, flags):
    jvm = launch(jdk, "Waits", "hung", "platform", flags=flags)
    jvm.ask("gc")
    check_hung(settled_dump(jvm))


def test_text_has_them_first_whichever_threads_are_shown(any_jdk, launch):
    jvm = launch(any_jdk, "Waits", "hung", "platform")
    count = len(findings.of(settled_dump(jvm)))
    _, top, main, *_ = debugger.run("stack", jvm.pid, "--thread", "main", "-v").stdout.split("\n\n")
    assert re.findall(r"^(\w+) \(", top, re.M)[:7] == ["PROBLEM"] * 6 + ["SUSPECT"]
    assert top.count("\n  Next: ") == count and main.startswith('"main"')
    assert "No deadlocks" not in debugger.run("jstack", jvm.pid).stdout


@mark.parametrize("threads", THREADS)
def test_a_healthy_jvm_raises_no_alarm(jdk, launch, threads):
    jvm = launch(jdk, "Waits", "healthy", threads)
    dump = debugger.dump(jvm)
    assert (findings.of(dump), dump["deadlocks"]) == ([], [])
    jvm.ask("bustle")
    dumps = debugger.dumps(jvm, "--count", scaled(100), "--interval", "1ms", "--thread", "main")
    assert not any(dump.get("deadlocks") for dump in dumps)
    severities = [each["severity"] for dump in dumps for each in findings.of(dump)]
    assert "problem" not in severities and severities
    if threads == "platform":  # on a busy machine, some locks do not change hands for 10 ms
        assert severities.count("note") > len(severities) / 2


def test_a_monitor_is_placed_at_its_synchronized_line(any_jdk, launch):
    jvm = launch(any_jdk, "Deadlocks", flags=["-Xint"])
    source = (ROOT / "testapps/java/testapps/Deadlocks.java").read_text().splitlines()
    line = 1 + [each.strip() for each in source].index("synchronized (monitor) {")
    evidence = findings.one(debugger.dump(jvm), "deadlock", "monitor-0")["evidence"]
    assert f"(Deadlocks.java:{line})" in evidence[0]


def test_a_queue_whose_links_loop_gives_a_partial_finding(jdk, launch):
    opens = [f"--add-opens=java.base/java.util.concurrent{part}=ALL-UNNAMED"
             for part in ("", ".locks") if jdk.major > 8]
    dump = debugger.dump(launch(jdk, "Waits", "damaged", "platform", flags=opens))
    assert "5 threads wait" in findings.one(dump, "contention", *named("applicant", 5))["summary"]


@pytest.mark.jdks(since=21)
def test_thousands_of_virtual_threads_are_counted_and_hide_no_deadlock(jdk, launch):
    dump = settled_dump(launch(jdk, "Waits", "crowd", "virtual"))
    check_deadlocks(dump)
    pile_up = findings.one(dump, "contention", "applicant")
    assert pile_up["summary"].startswith("5000 threads wait for a permit")
