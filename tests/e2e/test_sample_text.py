"""What the text of a profile brings out, and the names in folded stacks."""
import re

import pexpect
import pytest
from pytest import mark, param

from harness import debugger, jdk_copies, profiles
from harness.jvm import Jvm
from harness.profiles import table
from harness.waiting import TIMEOUT, wait_until

WALL = ["--mode", "wall", "--duration", "500ms"]  # an emulator needs that long for a first look
AT_WORK = {"main", "holder", "poster", "pool-1-thread-N"}


@pytest.fixture(scope="module")
def waiting(jdk):
    with Jvm(jdk, "Service", "waiting") as jvm:
        yield jvm


def text_of(jvm, *args):
    return debugger.run("sample", jvm.pid, *args).stdout


def text_when(jvm, is_ready, *args):
    """Samples until a profile has caught what a test is about."""
    texts = []
    wait_until(lambda: texts.append(text_of(jvm, *args)) or is_ready(texts[-1]),
               "the profile is as expected", poll_seconds=0)
    return texts[-1]


def threads_in(text):
    return {re.sub(r"\d+$", "N", row.text) for row in table(text, "By thread")}


def jvm_threads_in(text):
    """The role of each."""
    return dict(row.text.split(maxsplit=1)[::-1] for row in table(text, "The JVM's own threads"))


def samples_by_role(text):
    return {row.text: row.samples for row in table(text, "By role")}


def test_the_hot_method_is_named_between_a_framework_and_a_library(any_jdk, launch):
    jvm = launch(any_jdk, "Service", "busy")
    text = text_when(jvm, lambda text: profiles.summary_in(text).taken >= 50,
                     "--duration", 0.5, "--rate", 500, "--thread", "handler")
    hottest = table(text, "By application method")[0]
    assert hottest.share > 80 and hottest.text.endswith(
        " testapps.Service.checkOut (mostly in org.apache.standin.Connection.sign)")
    totals = [row.text.split()[1] for row in table(text, "By total")]
    assert "testapps.Service.checkOut" in totals[:10]
    assert sum("Pipeline" in name for name in totals) <= 2
    assert int(re.search(r"left out: (\d+) that only pass a call on", text)[1]) >= 25


def test_wall_mode_ranks_the_methods_that_wait_and_leaves_out_idle_threads(waiting):
    # A pool's thread that has only just started is not idle yet.
    text = text_when(waiting, lambda text: not jvm_threads_in(text) and threads_in(text) == AT_WORK,
                     *WALL)
    first, *others = table(text, "By application method")
    assert first.text.split()[1] == "testapps.Service.loadCart" and 35 < first.share < 45
    assert any(row.text.endswith(" testapps.Service.postEntry") for row in others)
    assert table(text, "By self")[0].text.endswith("Unsafe.park") and "futex" not in text

    summary = profiles.summary_in(text)
    left_out = int(re.search(r"\nLeft out: (\d+) samples \([\d.]+%\) of idle threads", text)[1])
    assert left_out + sum(samples_by_role(text).values()) == summary.taken + summary.missed


@pytest.mark.parametrize("asking", [["--idle"], ["--thread", "timer", "--thread", "Finalizer"]])
def test_idle_threads_are_shown_if_asked_for(waiting, asking):
    text = text_of(waiting, *WALL, "--top", 100, *asking)
    assert "timer" in threads_in(text) and jvm_threads_in(text)["Finalizer"] == "VM"
    assert "Left out" not in text


def test_other_formats_keep_idle_threads(waiting):
    assert profiles.sample(waiting, "--mode", "wall", seconds=0.1).by_thread()["timer"]


def test_top_sets_the_length_of_every_ranking(waiting):
    text = text_of(waiting, *WALL, "--idle", "--top", 2)
    for heading in ["By application method", "By thread", "By self", "By total", "The JVM's own"]:
        assert len(table(text, heading)) == 2, heading
    assert len(table(text_of(waiting, *WALL, "--idle", "--top", 12), "By thread")) == 12


def assert_roles(jvm):
    text = text_of(jvm, *WALL, "--idle", "--top", 1000)
    roles = jvm_threads_in(text)
    assert threads_in(text) - {"java", "Common-Cleaner"} == {
        "main", "GC Thread#N", "C2 CompilerThreadN"}
    assert not {"GC Thread#99", "C2 CompilerThread9"} & set(roles)
    assert roles["C2 CompilerThread0"] == "JIT" and roles["VM Thread"] == "VM"
    assert "GC" in roles.values()
    assert all(role == "GC" for name, role in roles.items()
               if re.match(r"GC |G1 |Par|Gang|CMS|[XZ][A-Z]|Shen", name))


@pytest.mark.parametrize("collector", [
    param("G1"), param("Parallel"), param("ConcMarkSweep", marks=mark.jdks(until=13)),
    param("Z", marks=mark.jdks(since=17)), param("Shenandoah", marks=mark.jdks(since=17))])
def test_the_jvm_s_threads_are_apart_and_their_names_are_not_enough(jdk, launch, collector):
    assert_roles(launch(jdk, "Service", "namesakes", flags=[f"-XX:+Use{collector}GC"]))


def test_roles_and_idleness_need_no_symbols(any_jdk):
    with jdk_copies.temporary(any_jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        with Jvm(copy, "Service", "namesakes", flags=["-XX:+UseG1GC"]) as jvm:
            assert_roles(jvm)
            text = text_when(jvm, lambda text: not jvm_threads_in(text), *WALL)
            assert threads_in(text) == {"main", "GC Thread#N", "C2 CompilerThreadN"}


def test_the_serial_collector_counts_as_gc_though_the_vm_thread_runs_it(any_jdk, launch):
    jvm = launch(any_jdk, "Service", "collecting", flags=["-XX:+UseSerialGC"])
    text = text_when(jvm, lambda text: profiles.summary_in(text).taken >= 50,
                     "--duration", 0.5, "--rate", 500, "--thread", "VM Thread")
    roles = samples_by_role(text)
    assert roles["GC"] > 0 and roles["application"] == 0 and not table(text, "By thread")


def test_ctrl_c_in_the_first_moments_says_nothing_of_cpu_time(system_jdk, launch):
    jvm = launch(system_jdk, "Service", "busy")
    program, *words = debugger.command_line("sample", jvm.pid, "--rate", 1)
    endings = []

    def ends_without_a_sample():
        with pexpect.spawn(program, words, encoding="utf-8", timeout=TIMEOUT,
                           env=debugger.environment(TERM="xterm")) as terminal:
            terminal.expect_exact("Sampling: ")
            terminal.sendintr()
            endings.append(terminal.read())
        return "0 taken, 0 incomplete, 0 missed" in endings[-1]

    wait_until(ends_without_a_sample, "no sample has fallen due", poll_seconds=0)
    assert "too soon for a sample at 1 Hz" in endings[-1] and "no CPU time" not in endings[-1]


def test_no_folded_line_ends_in_two_numbers(any_jdk, launch):
    jvm = launch(any_jdk, "Service", "megamorphic")
    folded = text_when(jvm, lambda text: "table stub for index" in text,
                       "--format", "folded", "--duration", 0.2, "--rate", 1000)
    assert re.search(r"table stub for index_\d+ \d+\n", folded)
    assert not re.search(r"\s[\d.]+ \d+\n", folded)


def test_a_thread_s_name_is_not_taken_for_an_annotation(system_jdk, launch):
    jvm = launch(system_jdk, "Service", "megamorphic")
    assert "array-[i" in profiles.sample(jvm, "--mode", "wall", seconds=0.1).by_thread()
