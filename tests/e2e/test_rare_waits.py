"""Waits that are easily missed, miscounted or taken for others."""
from pytest import mark

from harness import debugger, findings
from harness.effort import scaled
from harness.waiting import wait_until


def settled(jvm, kind, *threads):
    return wait_until(lambda: findings.about(debugger.dump(jvm), kind, *threads),
                      f"there is a finding for {threads}")[0]


def test_a_wait_on_a_condition_ends_as_a_wait_for_the_write_lock(jdk, launch):
    jvm = launch(jdk, "RareWaits", "hung")
    for how in ("signalled", "interrupted"):
        finding = settled(jvm, "deadlock", f"{how}-writer", f"{how}-reader")
        assert finding["severity"] == "problem"
        assert f'"{how}-writer" is waiting for the write lock' in findings.text(finding)


def test_a_lone_waiter_is_told_of_if_the_holder_may_need_it(any_jdk, launch):
    jvm = launch(any_jdk, "RareWaits", "hung")
    nested = settled(jvm, "contention", "nested", "notifier")
    assert nested["severity"] == "note" and "waiting for a notify" in nested["summary"]
    wait_until(lambda: any(
        "the initialisation of testapps.RareWaits$Table" in each["summary"]
        for each in findings.alarms(debugger.dump(jvm))), "the parallel stream is a suspect")


def test_a_static_field_makes_a_suspect_only_of_the_code_that_reads_it(jdk, launch):
    finding = settled(launch(jdk, "RareWaits", "hung"), "contention", "applicant-0")
    assert 'a suspect is "keeper", whose code reads it' in findings.text(finding)


def test_a_thread_that_has_been_interrupted_is_in_no_deadlock(jdk, launch):
    dumps = debugger.dumps(launch(jdk, "RareWaits", "interrupts"),
                           "--count", scaled(300), "--interval", "1ms")
    assert [each for dump in dumps for each in findings.about(dump, "deadlock")] == []


def test_a_jvm_is_not_held_to_read_all_of_a_long_queue(any_jdk, launch):
    jvm = launch(any_jdk, "RareWaits", "long-queue")
    assert settled(jvm, "deadlock", "worker")["threads"] == ["worker"]
    assert "not every task could be searched" in \
        findings.text(settled(jvm, "contention", "latecomer"))
    (held,) = debugger.json_lines(debugger.commands(jvm, "pause", "stack --format json"))
    assert findings.about(held, "deadlock", "worker", "latecomer")


@mark.jdks(since=21)
def test_thousands_of_virtual_readers_are_counted_once(jdk, launch):
    jvm = launch(jdk, "RareWaits", "crowd")
    wait_until(lambda: "; 5000 more threads wait" in
               settled(jvm, "deadlock", "upgrader")["summary"], "all have parked")
