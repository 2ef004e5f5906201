"""events, against jcmd VM.events and hs_err."""
import re

import pytest

from harness import cores, debugger, jdk_copies


def logs_in(text):
    """From HotSpot's text or ours: the events of each log, without their spacing."""
    logs = {}
    parts = re.split(r"^([A-Z][\w ]+) \(\d+ events?\):\n",
                     text.partition("\nDynamic libraries:")[0], flags=re.M)
    for name, body in zip(parts[1::2], parts[2::2]):
        logs[name] = [" ".join(each.split()) for each in re.split("^Event: ", body, flags=re.M)[1:]]
    return logs


def logs_as_json(*arguments):
    return debugger.json_lines(debugger.run("events", *arguments, "--format", "json").stdout)


def test_a_core_has_the_logs_of_its_hs_err_file(jdk, launch):
    jvm = launch(jdk, "VmErrors", flags=[*cores.SMALL_FLAGS, "-XX:+CrashOnOutOfMemoryError"])
    with cores.scratch() as directory:
        core, report = cores.crash_core(jvm, "heap", directory / "core")
        text = debugger.run("events", *core.target).stdout
        records = logs_as_json(*core.target)
        assert debugger.run("attach", *core.target, "-c", "events").stdout == text
    expected = logs_in(report)
    assert len(expected) >= 6 and any(events for name, events in expected.items() if "GC" in name)
    assert list(logs_in(text).items()) == list(expected.items())
    for record in records:
        assert expected[record["log"]] == [
            " ".join([f"{each['time']:.3f}",
                      *(["Thread", each["thread"]] if "thread" in each else []),
                      *each["text"].split()]) for each in record["events"]]
    assert len(records) == len(expected)


@pytest.mark.jdks(since=17)
def test_a_live_stripped_jvm_has_the_logs_of_jcmd(jdk, launch):
    with jdk_copies.temporary(jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        jvm = launch(copy, "VmErrors", flags=["-Xint"])
        assert jvm.ask("gc") == "survived"
        expected = logs_in(jvm.jcmd("VM.events"))
        ours = logs_in(debugger.run("events", jvm.pid).stdout)
    assert list(ours) == list(expected)
    quiet = [name for name in ours if re.search("GC|Dll|Classes|exceptions", name)]
    assert [ours[name] for name in quiet] == [expected[name] for name in quiet]


def test_logs_and_events_can_be_chosen(jdk, launch):
    jvm = launch(jdk, "VmErrors", flags=["-XX:+UseSerialGC"])
    for _ in range(12):
        assert jvm.ask("gc") == "survived"
    (whole,) = logs_as_json(jvm.pid, "--log", "gc heap")
    (part,) = logs_as_json(jvm.pid, "--log", "GC Heap", "--last", "3")
    assert part["events"] == whole["events"][-3:]
    assert part["left_out"] == len(whole["events"]) - 3
    refusal = debugger.run("events", jvm.pid, "--log", "nonsense", status=1)
    assert '"Internal exceptions"' in refusal.stderr


def test_a_jvm_without_logs_is_explained(jdk, launch):
    jvm = launch(jdk, "VmErrors", flags=["-XX:+UnlockDiagnosticVMOptions", "-XX:-LogEvents"])
    assert "-XX:-LogEvents" in debugger.run("events", jvm.pid, status=1).stderr


def test_a_time_in_json_has_no_more_digits_than_the_vm_gave(system_jdk, launch):
    text = debugger.run("events", launch(system_jdk, "Crowd", "1", "1").pid, "--format", "json")
    fractions = re.findall(r'"time":\d+\.(\d+)', text.stdout)
    assert fractions and min(map(len, fractions)) <= 9
