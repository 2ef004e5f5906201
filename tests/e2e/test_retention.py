"""Retained sizes and suspects, in heaps whose shape Holdings.java fixes."""
import re
import signal

import pexpect
from pytest import fixture, mark

from harness import cores, debugger, findings, heaps, procfs, snapshots
from harness.jvm import Jvm
from harness.waiting import TIMEOUT

APP = "testapps.Holdings"
COUNT = 3000
MANY = 100_000


def heap(*target):
    (report,) = debugger.json_lines(debugger.run("heap", *target, "--format", "json").stdout)
    return report


def retained(target, *operands):
    return debugger.json_lines(debugger.commands(
        target, *(f"retained {operand} --format json" for operand in operands)))


def is_own(name):
    return name.startswith(APP + "$") and "$$Lambda" not in name


def own_classes(report):
    return {row["name"]: row for row in report["classes"] if is_own(row["name"])}


def start(jdk, shape, count=MANY):
    """Nothing is collected, since the young generation has room for it all."""
    return Jvm(jdk, "Holdings", shape, str(count),
               flags=["-Xmx256m", "-Xmn160m", "-XX:+UseSerialGC"])


def only_alarm(report):
    (alarm,) = findings.alarms(report)
    assert (alarm["kind"], alarm["severity"]) == ("heap_suspect", "suspect")
    return alarm


@mark.parametrize("flags", heaps.HEAP_KINDS)
def test_what_is_shared_belongs_to_the_common_dominator(jdk, launch, flags):
    jvm = launch(jdk, "Holdings", "diamond", str(COUNT), flags=[*heaps.FLAGS, *flags])
    top, left, right, link = retained(
        jvm, *(f"Holdings.held{path}" for path in ("", ".left", ".right", ".left.shared.next")))
    size = {name.removeprefix(APP + "$"): total
            for name, (_, total) in heaps.own_histogram(jvm).items() if is_own(name)}
    assert left["retained"] == size["Left"] + size["Own[]"] + size["Own"]
    assert right["retained"] == size["Right"]
    assert link["retained"] == size["Link"] // COUNT * (COUNT - 1)
    assert (top["retained"], top["objects"]) == (sum(size.values()), 2 * COUNT + 4)
    assert [each["address"] for each in link["dominators"]].count(top["address"]) == 1
    assert left["address"] not in [each["address"] for each in link["dominators"]]


def test_every_source_gives_the_same_sizes(jdk, tmp_path):
    with start(jdk, "diamond", COUNT) as jvm, cores.scratch() as folder:
        live = heap(*jvm.target)
        jvm.jcmd("GC.heap_dump", "-all", str(folder / "heap.hprof"))
        sources = [["--hprof", folder / "heap.hprof"],
                   snapshots.take(jvm, tmp_path / "snapshot", "--heap").target,
                   cores.kernel_core(jvm, folder / "core", None).target]
        assert own_classes(live)[APP + "$Link"]["instances"] == COUNT
        for source in sources:
            assert own_classes(heap(*source)) == own_classes(live), source


def test_a_map_is_named_by_its_field_and_its_values(jdk):
    with start(jdk, "map") as jvm:
        report = heap(*jvm.target)
    assert only_alarm(report)["summary"].startswith(
        f"static {APP}.held, a HashMap of 100,000 {APP}$Cart, retains ")
    (suspect,) = report["suspects"]
    assert suspect["path"] == [f"static {APP}.held"]
    assert suspect["retained"] > MANY * 200 and report["pause_us"] > 0


def test_a_local_variable_is_named_with_its_thread_and_frame(jdk):
    with start(jdk, "local") as jvm:
        alarm = only_alarm(heap(*jvm.target))
    assert re.search(r'local of .*Holdings\.importCarts.*"importer".*ArrayList', alarm["summary"])


def test_a_long_list_is_one_suspect_and_its_paths_are_folded(jdk):
    with start(jdk, "list", 3 * MANY) as jvm:
        report = heap(*jvm.target)
        (deep,) = retained(jvm, "Holdings.held" + ".next" * 40)
    assert f"static {APP}.held, the first of 300,000 linked {APP}$Link" in \
        only_alarm(report)["summary"]
    assert len(deep["path"]) <= 3 and deep["objects"] == 3 * MANY - 40


def test_small_objects_that_nothing_single_holds_are_one_suspect(jdk):
    with start(jdk, "twice") as jvm:
        alarm = only_alarm(heap(*jvm.target))
    assert alarm["summary"].startswith(f"100,000 {APP}$Cart together retain ")
    (holders,) = [line for line in alarm["evidence"] if line.startswith("that one is held")]
    assert f"in static {APP}.held" in holders and f"in static {APP}.alsoHeld" in holders


def test_a_pool_is_named_by_its_field_and_its_tasks(jdk):
    with start(jdk, "executor") as jvm:
        alarm = only_alarm(heap(*jvm.target))
    assert alarm["summary"].startswith(
        f"static {APP}.held.pool, a ThreadPoolExecutor of 100,000 {APP}$Checkout, retains ")
    assert re.search(r'a thread holds it too: a local .*"checkout"', "\n".join(alarm["evidence"]))


def test_threads_that_together_hold_the_heap_are_given_with_a_frame(system_jdk):
    with start(system_jdk, "locals") as jvm:
        alarm = only_alarm(heap(*jvm.target))
    assert "java.lang.Thread together retain" in alarm["summary"]
    assert re.search(r"ArrayList: a local of .*importCarts", alarm["evidence"][-1])


def test_a_string_builder_is_no_collection_of_one_array(system_jdk):
    with start(system_jdk, "builder") as jvm:
        alarm = only_alarm(heap(*jvm.target))
    assert alarm["summary"].startswith(f"static {APP}.held, a StringBuilder, retains ")


def test_a_cache_of_soft_references_raises_no_alarm(system_jdk):
    with start(system_jdk, "soft-cache") as jvm:
        report = heap(*jvm.target)
    assert not findings.alarms(report)
    assert re.search(r"of 100,000 \S+Cart, .* only by soft", report["findings"][0]["summary"])


@mark.parametrize("shape, words", [("soft", "only by soft references"), ("garbage", "is garbage")])
def test_what_a_collection_may_free_raises_no_alarm(jdk, shape, words):
    with start(jdk, shape) as jvm:
        report = heap(*jvm.target)
    assert not findings.alarms(report)
    assert any(words in each["summary"] for each in report["findings"])
    assert report["reachability"][shape]["bytes"] > MANY * 200


def test_a_small_heap_raises_no_alarm(jdk):
    with start(jdk, "map", COUNT) as jvm:
        assert not findings.alarms(heap(*jvm.target))


@fixture(scope="module")
def dense(system_jdk):
    with Jvm(system_jdk, "Holdings", "dense", "1500000", flags=["-Xmx256m"]) as jvm:
        yield jvm


def test_the_tree_is_computed_once_for_each_instant(system_jdk):
    commands = ["pause", "dominators", "retained Holdings.held", "heap", "resume", "dominators"]
    with start(system_jdk, "map", COUNT) as jvm:
        result = debugger.run("attach", jvm.pid, "--debug", stdin="\n".join(commands))
    assert result.stderr.count("dominators: measured") == 2


def test_an_address_that_was_printed_does_not_hold_the_jvm_for_the_walk(dense):
    with pexpect.spawn(debugger.command_line()[0], ["attach", str(dense.pid)], timeout=TIMEOUT,
                       env=debugger.environment(TERM="xterm")) as terminal:
        terminal.sendline("eval Holdings.held --depth 0")
        terminal.expect(r"0x[0-9a-f]{16}")
        terminal.sendline(b"retained " + terminal.after)
        terminal.expect_exact("read into memory")
        terminal.expect_exact("Following the references")
        assert procfs.is_free(dense.pid)


def test_progress_shows_while_the_jvm_runs_and_an_interrupt_ends_it(dense):
    with pexpect.spawn(debugger.command_line()[0], ["heap", str(dense.pid)], timeout=TIMEOUT,
                       env=debugger.environment(TERM="xterm")) as terminal:
        terminal.expect(r"\r[^\r\n]*: \d+ of \d+")
        assert procfs.is_free(dense.pid)
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
    assert b"SUSPECT" not in terminal.before and terminal.signalstatus == signal.SIGINT
