"""The finding of a crash, from the core alone, against causes that are known by construction."""
import contextlib
import os
import re
import signal
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from pytest import mark, param

from harness import binaries, cores, debugger, findings, jdk_copies, machine, plugins, stacks
from harness.waiting import TIMEOUT


class Death(NamedTuple):
    core: cores.Core
    dump: dict
    finding: dict
    had_hs_err: bool
    directory: Path

    @property
    def summary(self):
        return self.finding["summary"]

    @property
    def text(self):
        return findings.text(self.finding)


@pytest.fixture(scope="module")
def libraries():
    with cores.scratch() as directory:
        yield {"c": plugins.build(directory / "libfaults.so", "faults.c"),
               "c++": plugins.build(directory / "libthrowing.so", "throwing.cpp", "-lstdc++")}


def examine(jvm, directory):
    assert jvm.process.wait(TIMEOUT) != 0, jvm.log()
    reports = list(jvm.directory.glob("hs_err*"))
    for report in reports:
        report.unlink()
    core = cores.collect(jvm.directory, directory / "core")
    dump = debugger.dump(core)
    finding, *others = findings.of(dump)
    assert all(each["severity"] == "note" for each in others), findings.describe(dump)
    assert (finding["kind"], finding["severity"]) == ("crash", "problem")
    return Death(core, dump, finding, bool(reports), jvm.directory)


@pytest.fixture
def die(libraries):
    with contextlib.ExitStack() as stack:
        def run(jdk, function, command="call", library=libraries["c"], flags=(), before=None):
            directory = stack.enter_context(cores.scratch())
            jvm = stack.enter_context(cores.small_jvm(jdk, "Faults", str(library), function,
                                                      flags=["-XX:+UseSerialGC", *flags]))
            cores.allow_kernel_core(jvm.pid)
            if before:
                before(jvm)
            if command:
                jvm.tell(command)
            return examine(jvm, directory)
        yield run


def test_a_wild_pointer_is_read_from_the_registers(jdk, die):
    death = die(jdk, "wild_pointer")
    assert "the non-canonical pointer 0x7171717171717171 was used in wild_pointer" in death.summary
    assert re.search(r'of libfaults\.so, in the thread "crasher"$', death.summary)
    assert death.finding["threads"] == ["crasher"]
    assert re.search(r'\w+ holds 0x7171717171717171, .* the text "qqqqqqqq"', death.text)
    assert "testapps.Faults.callPlugin (Faults.java:" in death.text
    assert "libfaults.so" in death.finding["next"]
    if not machine.IS_AARCH64:
        assert "address" not in death.dump["crash"] and death.dump["crash"]["code"] == "SI_KERNEL"
        assert "fault address 0x" not in debugger.run("stack", *death.core.target).stdout


@mark.parametrize("function, words", [
    ("null_field", ["SIGSEGV at address 0x0000000000000018: a null pointer was used in null_field",
                    "holds 0x0000000000000000", "SEGV_MAPERR"]),
    ("write_constant", ["SEGV_ACCERR", "in CONSTANT of libfaults.so, on a read-only page"]),
    ("null_function", ["a null function pointer was called in null_function"]),
    ("call_unmapped", ["went where there is no code in call_unmapped", "dlclose"]),
    param("smash_stack", ["the return address was overwritten with 0x7171717171717171",
                          "past the end of a local array"], marks=mark.x86_64),
    ("unknown_instruction", ["SIGILL", "knows none that begins with ff ff ff ff"]),
    ("trap", ["a trap was reached, as after a failed check, in trap"]),
    param("divide", ["SIGFPE", "division by zero", "idiv"], marks=mark.x86_64),
    ("fail_assertion", ["Assertion `zero == 42' failed", "called by fail_assertion"]),
    ("free_twice", ["free(): double free detected", "called by free_twice"]),
    ("give_up", ["abort was called in abort of libc", "called by give_up"])])
def test_a_native_fault_is_named(system_jdk, die, function, words):
    death = die(system_jdk, function)
    for each in words:
        assert each in death.text + death.finding["next"]
    assert ("malloc" in death.finding["next"]) == (function == "free_twice")


def test_an_allocator_that_stands_in_for_malloc_is_not_blamed(system_jdk, die, tmp_path):
    library = plugins.build(tmp_path / "libjemalloc.so.2", "faults.c")
    assert "damaged malloc's heap" in die(system_jdk, "null_field", library=library).finding["next"]


@mark.parametrize("function, start", [
    ("throw_standard", 'a C++ exception of type acme::parse_error, "unexpected comma", was not'),
    ("throw_number", "a C++ exception of type int was not caught"),
    ("throw_again", 'a C++ exception of type std::out_of_range, "no such key", was not caught'),
    ("abort_after_catching", "abort was called")])
def test_an_uncaught_exception_is_named(system_jdk, die, libraries, function, start):
    death = die(system_jdk, function, library=libraries["c++"])
    assert death.summary.startswith(start) and function in death.summary


@mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT])
def test_a_sent_signal_names_its_sender_and_no_address(jdk, die, number):
    death = die(jdk, "nothing", command=None, before=lambda jvm: jvm.process.send_signal(number))
    assert death.summary.startswith(
        f"{number.name} was sent to the JVM by process {os.getpid()} of uid {os.getuid()}")
    crash = death.dump["crash"]
    assert (crash["sender_pid"], crash["sender_uid"]) == (os.getpid(), os.getuid())
    assert "address" not in crash and not death.finding["threads"]


@mark.parametrize("function", ["kill_process", "abort_main_thread"])
def test_a_signal_from_another_of_its_threads_blames_no_thread(system_jdk, die, function):
    death = die(system_jdk, function)
    assert death.summary == "SIGABRT was sent to the JVM by one of its own threads"
    assert not death.finding["threads"]


@mark.jdks(since=21)
def test_a_virtual_thread_without_a_name_is_known_by_its_carrier(jdk, die):
    death = die(jdk, "null_field", "call-when-virtual")
    assert re.search(r'in null_field .* in the thread "ForkJoinPool-1-worker-\d+"$', death.summary)


def test_a_native_overflow_is_folded_in_text_and_whole_in_json(jdk, die):
    death = die(jdk, "recurse")
    assert re.fullmatch(r"a stack overflow by the recursion of parse_\w+ and parse_\w+ of "
                        r'libfaults\.so, in the thread "crasher", whose stack has 5\d\d KiB',
                        death.summary)
    assert "-Xss" in death.finding["next"] and "handler of" not in death.text
    names = stacks.names(death.dump["threads"][0]["frames"])
    recursive = [i for i, name in enumerate(names) if name.startswith("parse_")]
    assert len(recursive) > 5000
    text = debugger.run("stack", *death.core.target, "--thread", "crasher").stdout
    ((first, last, times),) = re.findall(r"frames (\d+)–(\d+) repeat ([\d,]+) times", text)
    folded = 2 * (int(times.replace(",", "")) - 1)
    assert int(last) == int(first) + 1 and int(first) in recursive
    assert len(re.findall(r"native +parse_", text)) == len(recursive) - folded < 6
    verbose = debugger.run("stack", *death.core.target, "--thread", "crasher", "-v").stdout
    assert len(re.findall(r"native +parse_", verbose)) == len(recursive)


def test_a_thread_of_native_code_overflows_a_stack_of_its_own(system_jdk, die):
    death = die(system_jdk, "recurse_in_own_thread")
    assert re.match(r"a stack overflow by the recursion of parse_.* has 512 KiB", death.summary)
    assert "-X" not in death.finding["next"]


def test_a_large_frame_overflows_without_recursion(system_jdk, die):
    assert die(system_jdk, "large_frame").summary.startswith("a stack overflow in large_frame")


def test_java_recursion_that_leaves_native_code_no_room_is_named(jdk, die):
    death = die(jdk, "large_frame", "call-when-deep", flags=["-Xint"])
    assert death.summary.startswith("a stack overflow by the recursion of testapps.Faults.descend")
    assert "the stack ran out in large_frame" in death.text


def test_a_mapped_file_that_was_cut_short_is_named(system_jdk, die):
    death = die(system_jdk, "cut_mapped_file")
    assert death.summary.startswith(
        f"the file {death.directory}/my index.db was cut short while it was mapped: SIGBUS")
    assert "needed byte 200,000" in death.text and "now has 100 bytes" in death.text


@mark.jdks(until=8)
def test_a_jar_that_was_cut_short_is_named(jdk, die):
    assert re.match(r"the file /.*/plugin\.jar was cut short", die(jdk, "", "empty-jar").summary)


def test_the_file_of_counters_is_named(system_jdk, die):
    def empty(jvm):
        maps = Path(f"/proc/{jvm.pid}/maps").read_text()
        counters.append(Path(re.search(r"/\S*hsperfdata_\S*", maps)[0]))
        os.truncate(counters[0], 0)

    counters = []
    death = die(system_jdk, "nothing", None, flags=["-XX:+UsePerfData"], before=empty)
    counters[0].unlink(missing_ok=True)
    assert death.summary.startswith(f"the file {counters[0]} was cut short")
    assert "PerfDisableSharedMem" in death.finding["next"]


@mark.parametrize("function, command", [("overwrite_self", "call"),
                                        ("nothing", "call-after-copying")])
def test_a_library_that_was_copied_over_is_named(system_jdk, die, tmp_path, function, command):
    library = plugins.build(tmp_path / "libfaults.so", "faults.c")
    death = die(system_jdk, function, command, library=library)
    assert death.summary.startswith(f"the file {library} was overwritten while it was loaded")


@mark.parametrize("function, start, suspect", [
    ("reset_handler", "native code had reset the JVM's handler of SIGSEGV", "signal"),
    ("block_signals", "native code had blocked SIGSEGV in that thread", "pthread_sigmask"),
    ("take_and_abort", "the handler report_and_abort", None),
    ("take_and_kill", "the handler report_and_kill", None),
    ("take_and_raise", "another handler took SIGSEGV and raised it again", "signal")])
def test_a_jvm_that_lost_its_signals_dies_of_a_null_check(system_jdk, die, function, start,
                                                          suspect):
    death = die(system_jdk, function, "call-then-use-null")
    assert not death.had_hs_err
    assert death.summary.startswith(start) and "testapps.Faults.useNull" in death.summary
    assert "a fault that the JVM relies on" in death.summary

    assert not suspect or f"libfaults.so could have done it: it calls {suspect}" in death.text


def test_a_true_fault_stays_the_cause_when_the_handler_is_gone(system_jdk, die):
    death = die(system_jdk, "reset_and_fault")
    assert "a null pointer was used in null_field" in death.summary and not death.had_hs_err
    assert "there is no hs_err file, because native code had reset" in death.text


def test_a_handler_that_libjsig_has_chained_is_named(jdk, die):
    with mock.patch.dict(os.environ, LD_PRELOAD=str(next(jdk.home.glob("**/libjsig.so")))):
        death = die(jdk, "take_and_fault")
    assert "a null pointer was used in null_field" in death.summary and not death.had_hs_err
    assert "because the JVM passed SIGSEGV on to the handler report_and_abort" in death.text


def test_a_stripped_libjvm_and_library_give_the_same_cause(system_jdk, die, tmp_path):
    library = plugins.build(tmp_path / "libfaults.so", "faults.c")
    binaries.strip(library)
    with jdk_copies.temporary(system_jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        death = die(copy, "null_field", library=library)
        assert "a null pointer was used in null_field of libfaults.so" in death.summary
        assert "hs_err" not in death.text
