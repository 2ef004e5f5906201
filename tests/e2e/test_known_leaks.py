"""Leaked loaders, ThreadLocals, backlogs and waste, in amounts that Leaks.java fixes."""
from harness import cores, debugger, findings
from harness.jvm import Jvm
from harness.waiting import wait_until

APP = "testapps.Leaks"
ROWS = 20_000
WAITING = 3000


def heap(*target):
    (report,) = debugger.json_lines(debugger.run("heap", *target, "--format", "json").stdout)
    return report


def start(jdk, *args):
    return Jvm(jdk, "Leaks", *args, flags=["-Xmx128m", "-XX:+UseSerialGC"])


def is_compact(jdk):
    return jdk.major >= 27


def later_reports(jvm):
    """Of jcmd's dump, and of a core, which ends the JVM."""
    with cores.scratch() as directory:
        jvm.jcmd("GC.heap_dump", "-all", str(directory / "heap.hprof"))
        yield heap("--hprof", directory / "heap.hprof")
        yield heap(*cores.kernel_core(jvm, directory / "core", None).target)


def reports(jdk, *args):
    with start(jdk, *args) as jvm:
        return [heap(*jvm.target), *later_reports(jvm)]


def leaks(report, kind):
    return [leak for leak in report["leaks"] if leak["kind"] == kind]


def alarms(report):
    return [each["summary"] for each in report["findings"] if each["severity"] != "note"]


def finding(report, words):
    (found,) = [each for each in report["findings"] if words in each["summary"]]
    return findings.text(found)


def test_loaders_are_grouped_by_their_pins(jdk):
    for report in reports(jdk, "leaky", "loaders"):
        found = {leak["holder"]: leak for leak in leaks(report, "class_loaders")}
        assert {holder: leak["count"] for holder, leak in found.items()} == {
            f"static {APP}.REGISTRY": 12, f"a value of the ThreadLocal static {APP}.CONTEXT": 3,
            "a thread's context class loader": 2, "a JDBC driver in java.sql.DriverManager": 1}
        assert len(alarms(report)) == 4
        assert found[f"static {APP}.REGISTRY"]["classes"] == 12
        assert found[f"static {APP}.REGISTRY"]["path"][0] == f"static {APP}.REGISTRY"
        assert f"14 loaders define the same classes, such as {APP}$Plugin" in \
            finding(report, "REGISTRY")
        assert "it has been closed" in finding(report, "JDBC")


def test_a_leaked_loader_replaces_the_suspect_that_holds_it(system_jdk):
    with start(system_jdk, "leaky", "heavy") as jvm:
        report = heap(*jvm.target)
    assert report["suspects"] and len(report["findings"]) == 1
    assert f"pinned by static {APP}.REGISTRY" in alarms(report)[0]
    assert 20_000_000 < report["leaks"][0]["retained"] < 20_500_000


def test_garbage_that_no_collection_has_met_is_no_backlog(system_jdk):
    with start(system_jdk, "healthy", "backlogs") as jvm:
        jvm.ask("drop")
        report = heap(*jvm.target)
    assert [(leak["kind"], leak["count"]) for leak in report["leaks"]] == \
        [("uncollected_finalizers", WAITING // 2 + 1)]
    assert [each["severity"] for each in report["findings"]
            if "Finalizer" in each["summary"] or "finalisable" in each["summary"]] == ["note"]


def test_thread_locals_replace_the_suspect_of_threads(jdk):
    for report in reports(jdk, "leaky", "locals"):
        assert [(leak["kind"], leak.get("holder"), leak["class"], leak["count"], leak["threads"])
                for leak in report["leaks"]] == [
            ("thread_local", f"static {APP}.BUFFER", f"{APP}$Buffer", 40, 40),
            ("stale_thread_locals", None, f"{APP}$Orphan", 100, 2),
            ("unbounded_thread_locals", f"{APP}$Session.state", f"{APP}$Session", 2000, 1)]
        assert report["leaks"][0]["retained"] == 40 * (32 + 16 + 400_016)
        assert any(suspect["class"] == "java.lang.Thread" for suspect in report["suspects"])
        assert len(alarms(report)) == len(report["findings"]) == 3


def test_backlogs_name_what_waits_and_what_its_thread_does(jdk):
    """JDK 8 has no Cleaner, and a few of its own streams wait to be finalised too."""
    def when_queued():
        report = heap(*jvm.target)
        return [leak["count"] >= WAITING for leak in report["leaks"]] == [True] * kinds and report

    kinds = 2 if jdk.major > 8 else 1
    expected = [("finalizers", f"{APP}$Handle", WAITING, WAITING * (16 + 4016)),
                ("cleaner", f"{APP}$Release", WAITING, WAITING * (8 if is_compact(jdk) else 16))]
    with start(jdk, "leaky", "backlogs") as jvm:
        for report in [wait_until(when_queued, "all are queued"), *later_reports(jvm)]:
            assert jdk.major == 8 or expected == [
                (leak["kind"], leak["class"], leak["count"], leak["retained"])
                for leak in report["leaks"]]
            assert len(alarms(report)) == kinds
            text = finding(report, "wait to be finalised")
            assert f"\n3,000 {APP}$Handle retain 11.5 MiB\n" in text
            assert 'thread "Finalizer" is in ' in text and f"from {APP}$Handle.finalize" in text


def test_waste_is_counted_by_value_and_by_owner(jdk):
    copy = 24 + (16 + 200 if jdk.major > 8 else 16 + 400)
    for report in reports(jdk, "leaky", "waste"):
        waste = report["waste"]
        assert waste["strings"][0] == {"text": "é" * 30, "cut": True, "count": ROWS - 1,
                                       "bytes": (ROWS - 1) * copy, "owner": f"{APP}$Row.country"}
        assert waste["string_owners"][0] == {"owner": f"{APP}$Row.country", "count": ROWS - 1,
                                             "bytes": (ROWS - 1) * copy}
        assert not any(row["text"].startswith("sss") for row in waste["strings"])
        rows = {row["owner"]: (row["state"], row["class"], row["count"], row["bytes"])
                for row in waste["collection_owners"]}
        assert rows[f"{APP}$Row.notes"] == ("sparse", "java.util.ArrayList", ROWS, ROWS * 98 * 4)
        assert rows[f"{APP}$Row.attributes"] == rows[f"in {APP}$Row.tags"] == \
            ("empty", "java.util.HashMap", ROWS, ROWS * (40 if is_compact(jdk) else 48))
        assert rows[f"{APP}$Row.events"][:3] == ("empty", "java.util.ArrayDeque", ROWS)
        assert f"{APP}$Row.notes: 20,000 sparse" in finding(report, "sparse collections waste")


def test_waste_has_a_section_in_the_text(system_jdk):
    with start(system_jdk, "leaky", "waste") as jvm:
        jvm.ask("rename")
        text = debugger.run("heap", *jvm.target).stdout
    assert f'19,999  "{"é" * 30}"..., {APP}$Row.country\n' in text
    assert f'99  "{"n" * 60}"..., {APP}$Row.shared\n' in text
    assert f"20,000  sparse java.util.ArrayList, {APP}$Row.notes\n" in text


def test_healthy_twins_raise_no_alarm(jdk):
    for report in reports(jdk, "healthy", "loaders", "locals", "backlogs", "waste"):
        assert report["leaks"] == [] and alarms(report) == []
        assert not any("waste" in each["summary"] for each in report["findings"])
        assert report["waste"]["duplicate_strings"]["bytes"] < 200_000
