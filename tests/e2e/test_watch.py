"""watch's conditions, against troubles that an app starts and ends on command."""
from pathlib import Path

import pytest
from pytest import mark, param

from harness import debugger, procfs
from harness.watches import frames_in, report_of, watching

CLEARED = 5  # polls
COLLECTORS = [param([], id="default"), param(["-XX:+UseSerialGC"], id="Serial"),
              param(["-XX:+UseZGC"], id="ZGC", marks=mark.jdks(since=17)),
              param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17))]


def value_of(event):
    (condition,) = event["conditions"]
    return condition["value"]


def test_a_stall_of_200_ms_is_caught_in_the_act(jdk, launch, tmp_path):
    jvm = launch(jdk, "Spikes", "20")
    with watching(jvm, tmp_path, "--when", "blocked>=4") as watch:
        def is_caught():  # a busy machine can keep us from a processor for that long
            before = len(watch.events())
            jvm.ask("spike")
            watch.let_poll(2 * CLEARED)
            return any("testapps.Spikes.spike" in frames_in(event, "main")
                       for event in watch.events()[before:])
        assert any(is_caught() for _ in range(5))
        event = watch.events()[-1]
    text = Path(event["text_report"]).read_text()
    assert "blocked>=4 (5 waiting" in text.split("\n")[0] and "Spikes.spike" in text
    report = report_of(event)
    assert report["report_of"] == "snapshot" and report["findings"][0]["kind"] == "contention"
    assert report["measures"][-1]["blocked"] == 5 and report["measures"][-1]["threads"] > 25


@mark.parametrize("flags", COLLECTORS)
def test_each_wait_for_a_lock_counts_while_threads_come_and_objects_move(jdk, launch, tmp_path,
                                                                         flags):
    jvm = launch(jdk, "Spikes", "40", flags=flags)
    kinds = ["monitor", "lock"] + ([] if flags else ["read", "stamped"])
    kinds += ["virtual"] if jdk.major >= 21 else []
    with watching(jvm, tmp_path, "--when", "blocked>=5") as watch:
        for number, kind in enumerate(kinds):
            for command in "turn-over", "litter", "gc":
                jvm.ask(command)
            watch.let_poll(CLEARED)
            assert len(watch.events()) == number, "idle threads are not blocked"
            jvm.ask(f"hold-{kind}")
            assert 5 <= value_of(watch.event(number)) <= 7, kind  # threads also lock as they end
            assert "testapps.Spikes.refresh" in frames_in(watch.event(number), "holder")
            jvm.ask("calm")
    jvm.assert_unharmed()


def test_it_fires_at_the_start_and_again_only_after_clearing(jdk, launch, tmp_path):
    jvm = launch(jdk, "Spikes", "0")
    jvm.ask("hold-lock")
    with watching(jvm, tmp_path, "--when", "blocked>4", "--count", "2") as watch:
        watch.event()
        for _ in range(2):
            jvm.ask("gc")
            watch.let_poll(CLEARED)
        assert len(watch.events()) == 1
        jvm.ask("calm")
        watch.let_poll(CLEARED)
        jvm.ask("hold-monitor")
        assert watch.status() == 0 and len(watch.events()) == 2
    assert len(list(tmp_path.iterdir())) == 8


@mark.parametrize("kind", ["monitors", "locks", "future", "joins", "class",
                           param("virtual", marks=mark.jdks(since=21))])
def test_deadlock(jdk, launch, tmp_path, kind):
    jvm = launch(jdk, "Spikes", "8")
    with watching(jvm, tmp_path, "--when", "deadlock", "--count", "1") as watch:
        jvm.ask(f"deadlock-{kind}")
        assert watch.status() == 0
        finding = report_of(watch.event())["findings"][0]
    assert (finding["kind"], finding["severity"]) == ("deadlock", "problem")


def test_long_waits_are_no_reason_to_stop_it_again_and_again(jdk, launch, tmp_path):
    jvm = launch(jdk, "Spikes", "8")
    jvm.ask("hold-monitor")
    sleeper = procfs.thread_named(jvm.pid, "idle-3") if jdk.major > 8 else None
    with watching(jvm, tmp_path, "--when", "deadlock", "--debug") as watch:
        switches = sleeper and procfs.context_switches(jvm.pid, sleeper)
        watch.let_poll(10)
        assert watch.stops() == 0
        assert switches == (sleeper and procfs.context_switches(jvm.pid, sleeper))
        jvm.ask("await-future")
        while not watch.stops():
            watch.let_poll(1)
        watch.let_poll(14)
        assert watch.stops() == 1 and not watch.events()


@mark.parametrize("command, condition, least, finding", [
    ("crowd", "threads>100", 100, None), ("burn", "cpu>0.05cores", 0.05, None),
    ("collect", "gc>20%", 20, "gc_pressure"), ("fill", "heap>20%", 20, None),
    ("fill", "rss>100m", 100 << 20, None)])
def test_measures(system_jdk, launch, tmp_path, command, condition, least, finding):
    jvm = launch(system_jdk, "Spikes", "0", flags=["-Xint"])
    with watching(jvm, tmp_path, "--when", condition, "--count", "1") as watch:
        watch.let_poll(3)
        assert not watch.events()
        jvm.ask(command)
        assert value_of(watch.event()) > least
        report = report_of(watch.event())
    assert report["report_of"] == ("snapshot" if command == "crowd" else "live")
    assert not finding or finding in [each["kind"] for each in report["findings"]]


def test_a_safepoint_is_caught_while_it_lasts(jdk, launch, tmp_path):
    jvm = launch(jdk, "Stall")
    with watching(jvm, tmp_path, "--when", "safepoint>300ms", "--count", "1") as watch:
        jvm.tell("hang-in-collection")
        try:
            assert value_of(watch.event()) > 300_000
        finally:
            jvm.process.kill()


def test_heap(jdk, launch, tmp_path):
    jvm = launch(jdk, "Spikes", "0")
    jvm.ask("fill")
    with watching(jvm, tmp_path, "--when", "threads>1", "--heap", "--count", "1") as watch:
        event = watch.event()
    kept = debugger.run("eval", "--core", event["snapshot"], "Spikes.KEPT.size()").stdout
    assert "1024" in kept and "Spikes.KEPT" in Path(event["text_report"]).read_text()
    Path(event["snapshot"]).unlink()
    jvm.assert_unharmed()


@pytest.mark.parametrize("signal", ["kill", "request_exit"])
def test_it_ends_with_the_jvm(jdk, launch, tmp_path, signal):
    jvm = launch(jdk, "Spikes", "0")
    with watching(jvm, tmp_path, "--when", "deadlock", "blocked>1") as watch:
        watch.let_poll(2)
        (jvm.process.kill if signal == "kill" else jvm.request_exit)()
        assert watch.status() == 0
        (end,) = watch.events()
    assert (end["event"], end["pid"]) == ("ended", jvm.pid) and end["measures"][0]["rss"] > 1 << 20
