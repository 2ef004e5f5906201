"""What the VM knows of its own crash, from a core alone. Its hs_err file is the oracle."""
import contextlib
import os
import re
import shlex
import signal
from unittest import mock

import pytest

from harness import binaries, cores, debugger, findings, jdk_copies, procfs
from harness.jvm import Jvm
from harness.machine import IS_AARCH64
from harness.paths import ROOT
from harness.waiting import TIMEOUT, wait_until

DIAGNOSTIC = "-XX:+UnlockDiagnosticVMOptions"
CRASH_ON_OOM = "-XX:+CrashOnOutOfMemoryError"
ABORT_ON_OOM = "-XX:AbortVMOnException=java.lang.OutOfMemoryError"


def start(jdk, *flags):
    return Jvm(jdk, "VmErrors", flags=[*cores.SMALL_FLAGS, DIAGNOSTIC, *flags])


@contextlib.contextmanager
def crashed(jdk, command, *flags):
    """Gives the core, and the text of the hs_err file, which is then gone."""
    with cores.scratch() as directory:
        with start(jdk, *flags) as jvm:
            cores.allow_kernel_core(jvm.pid)
            jvm.tell(command)
            jvm.request_exit()
            assert jvm.process.wait(TIMEOUT) == -signal.SIGABRT, jvm.log()
            report = "".join(each.read_text(errors="replace")
                             for each in jvm.directory.glob("hs_err_pid*"))
            core = cores.collect(jvm.directory, directory / "core")
        yield core, report


def finding_of(target, kind):
    (dump,) = debugger.json_lines(debugger.run("stack", *target.target, "--format", "json").stdout)
    (found,) = findings.about(dump, "crash") + findings.about(dump, "out_of_memory")
    assert (found["kind"], found["severity"]) == (kind, "problem"), found
    return found


def diagnose(jdk, kind, command, *flags):
    with crashed(jdk, command, *flags) as (core, report):
        return finding_of(core, kind), report


def assert_has_vm_message(finding, report):
    """Some of JDK 8's reports lack the source line."""
    source, message = re.search(r"# +(?:Internal Error \((?:.*/)?(.*?)\)|INVALID).*\n# +(.*)",
                                report).groups()
    assert f'the VM reported "{message}" at {source or ""}' in findings.text(finding)


@pytest.fixture(scope="module")
def stripped(jdk):
    with jdk_copies.temporary(jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        yield copy


@pytest.mark.parametrize("collector", ["Serial", "G1"])
def test_a_full_heap(jdk, collector):
    with crashed(jdk, "heap", CRASH_ON_OOM, f"-XX:+Use{collector}GC") as (core, report):
        finding = finding_of(core, "out_of_memory")
        advised = re.search(r"`jhsdb-c (.*?)`", finding["next"])[1].split()
        assert "byte[]" in debugger.run(*advised, *core.target).stdout.splitlines()[0]
    assert "OutOfMemoryError: Java heap space, in testapps.VmErrors.obey" in finding["summary"]
    assert_has_vm_message(finding, report)
    assert "came there from" not in findings.text(finding)  # the summary has that place
    assert 85 <= int(re.search(r"its limit of 32 MiB \((\d+)%", findings.text(finding))[1]) <= 100
    assert re.search(r"its last \d+ collections", findings.text(finding))


def test_full_metaspace(jdk):
    finding, report = diagnose(jdk, "out_of_memory", "metaspace", CRASH_ON_OOM,
                               "-XX:MaxMetaspaceSize=12m", "-XX:-UseCompressedClassPointers",
                               "-XX:+IgnoreUnrecognizedVMOptions", "-Xmx128m")
    reason = re.search(r"OutOfMemory encountered: (.*)", report)[1]
    assert f"OutOfMemoryError: {reason}" in finding["summary"]
    assert re.search(r"MaxMetaspaceSize is 12 MiB|CompressedClassSpaceSize is",
                     findings.text(finding))
    assert "--clstats" in finding["next"]


@pytest.mark.jdks(since=9)
@pytest.mark.parametrize("command, reason, advice", [
    ("thread", "unable to create (new )?native thread", "ulimit -u"),
    ("direct", "[Dd]irect buffer memory", "MaxDirectMemorySize")])
def test_other_kinds_of_out_of_memory_error(jdk, command, reason, advice):
    finding, report = diagnose(jdk, "out_of_memory", command, ABORT_ON_OOM,
                               "-XX:MaxDirectMemorySize=2m")
    assert re.search(reason, finding["summary"]) and advice in finding["next"], finding
    assert_has_vm_message(finding, report)


@pytest.mark.jdks(since=9)
def test_an_abort_on_another_exception(jdk):
    finding, report = diagnose(jdk, "crash", "exception",
                               "-XX:AbortVMOnException=java.lang.ArithmeticException")
    assert "ArithmeticException" in finding["summary"] and "AbortVMOnException" in finding["next"]
    assert_has_vm_message(finding, report)


@contextlib.contextmanager
def in_error_handler(jdk, command, *flags):
    with start(jdk, *flags, "-XX:+ShowMessageBoxOnError") as jvm:
        jvm.tell(command)
        wait_until(lambda: "Do you want to debug" in jvm.log() and procfs.is_idle(jvm.pid),
                   "the handler asks what to do")
        try:
            yield jvm
        finally:
            jvm.process.kill()


@pytest.mark.parametrize("has_symbols", [True, False])
def test_a_failed_allocation_has_its_size(jdk, stripped, has_symbols):
    """The JVM dumps no core for this, so it is read while it waits."""
    with in_error_handler(jdk if has_symbols else stripped, "mmap", "-Xms8m", "-Xmx256m",
                          "-XX:+UseSerialGC") as jvm:
        finding = finding_of(jvm, "out_of_memory")
        size = re.findall(r"os::commit_memory\(\w+, (\d+),", jvm.log())[-1]
    assert "native memory: mmap of " in finding["summary"]
    assert f"it asked for {size} bytes" in finding["evidence"]
    assert re.search(r"committing reserved memory.* at os_linux.cpp:\d+", findings.text(finding))


@pytest.mark.parametrize("has_symbols", [True, False])
def test_a_failed_guarantee(jdk, stripped, has_symbols):
    finding, report = diagnose(jdk if has_symbols else stripped, "crash", "overrun 0 0 48 full",
                               "-XX:+UseSerialGC", "-XX:+VerifyBeforeGC")
    assert 'the JVM gave up with "guarantee(' in finding["summary"]
    assert_has_vm_message(finding, report)


def test_the_message_of_a_stripped_libjvm(stripped):
    finding, report = diagnose(stripped, "out_of_memory", "array", CRASH_ON_OOM)
    assert "Requested array size exceeds VM limit" in finding["summary"]
    assert_has_vm_message(finding, report)


def test_a_stripped_libjvm_with_its_debug_file(system_jdk):
    with jdk_copies.temporary(system_jdk) as copy:
        libjvm = jdk_copies.libjvm(copy)
        binaries.change_build_id(libjvm)  # else an installed debug package would match
        if ".gnu_debuglink" in binaries.sections(libjvm):
            binaries.tool("objcopy", "--remove-section=.gnu_debuglink", libjvm)
        binaries.split_debug_info(libjvm, libjvm.with_suffix(".debug"), link=True)
        assert ".symtab" not in binaries.sections(libjvm)
        with crashed(copy, "array", CRASH_ON_OOM) as (core, report):
            assert_has_vm_message(finding_of(core, "out_of_memory"), report)
            assert "report_java_out_of_memory" in debugger.run("stack", *core.target).stdout
            assert "Loaded shared library" in debugger.run("events", *core.target).stdout


@pytest.mark.parametrize("command, method", [("jump-to-jni", "jumpToJni"),
                                             ("jump-to-libc", "jumpToLibc")])
def test_a_tail_call_of_a_native_method_is_not_blamed_on_the_jdk(system_jdk, command, method):
    finding, _ = diagnose(system_jdk, "crash", command)
    assert finding["next"].startswith(f"The native method testapps.VmErrors.{method} ")


@pytest.mark.jdks(since=22)
def test_a_fault_in_a_downcall(jdk):
    finding, _ = diagnose(jdk, "crash", "downcall")
    assert "java.lang.foreign" in finding["next"] and "LambdaForm" not in findings.text(finding)


def test_a_core_of_a_jvm_in_its_error_handler(system_jdk):
    with cores.scratch() as directory, in_error_handler(system_jdk, "bad-reference") as jvm:
        finding = finding_of(cores.gcore(jvm, directory / "core"), "crash")
    assert finding["summary"].startswith("SIGSEGV at address 0x00000000000dead0")
    assert "error handler is" in finding["summary"] and "jni_GetArrayLength" in finding["next"]


@pytest.mark.parametrize("command, message, function", [
    ("fatal", "the codec has lost its state", "giveUp"),
    ("misuse", "Non-array passed to JNI array operations", "misuseJni")])
def test_a_fatal_error_of_jni(jdk, command, message, function):
    finding, _ = diagnose(jdk, "crash", command, "-Xcheck:jni")
    assert "fatal error of JNI" in finding["summary"]
    assert f"in Java_testapps_VmErrors_{function} " in finding["summary"]
    # JDK 8 prints the Java stack from the same bytes.
    expected = [message] if jdk.major > 8 else ["overwritten"]
    expected += ["overwritten"] * IS_AARCH64  # it depends on the sizes of libjvm's frames
    assert any(each in findings.text(finding) for each in expected)


@pytest.mark.x86_64
@pytest.mark.jdks(since=9)
def test_a_fatal_error_of_jni_without_symbols(stripped):
    finding, _ = diagnose(stripped, "crash", "fatal")
    assert "the codec has lost its state" in finding["summary"]


def test_a_live_jvm_in_its_error_handler(jdk):
    with in_error_handler(jdk, "heap", CRASH_ON_OOM) as jvm:
        finding = finding_of(jvm, "out_of_memory")
    assert "Java heap space" in finding["summary"] and "error handler is" in finding["summary"]


@pytest.fixture(scope="module")
def crashing_compiler():
    """Flags with which the compiler faults on VmErrors.mix, and on nothing else."""
    with cores.scratch() as directory:
        binaries.tool("cc", "-shared", "-fPIC", ROOT / "testapps/tools/crashing_hsdis.c", "-o",
                      directory / f"hsdis-{'aarch64' if IS_AARCH64 else 'amd64'}.so")
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(directory)):
            yield ["-Xbatch", "-XX:CompileCommand=quiet",
                   "-XX:CompileCommand=dontinline,testapps/VmErrors.mix",
                   "-XX:CompileCommand=print,testapps/VmErrors.mix"]


def assert_survives(jdk, command, finding, *flags):
    (option,) = shlex.split(re.search(r"\S*-XX:CompileCommand\S+", finding["next"])[0])
    with start(jdk, *flags, option) as jvm:
        assert jvm.ask(command) == "survived"


@pytest.mark.parametrize("command, compiler, flag", [
    ("calls", "C1", "-XX:TieredStopAtLevel=1"), ("loop", "C2", "-XX:-TieredCompilation")])
def test_a_fault_in_a_compiler(jdk, crashing_compiler, command, compiler, flag):
    finding, report = diagnose(jdk, "crash", command, flag, *crashing_compiler)
    task = re.search(r"Current CompileTask:\n.*VmErrors::mix(?: @ (\d+))?", report)
    assert bool(task[1]) == (command == "loop")
    loop = f" for a loop at bci {task[1]} (OSR)" if task[1] else ""
    assert finding["summary"].endswith(f"{compiler} was compiling testapps.VmErrors.mix{loop}")
    assert_survives(jdk, command, finding, flag, *crashing_compiler)


@pytest.mark.jdks(since=23)
def test_a_compiler_that_gives_up(jdk):
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=MemLimit,testapps/VmErrors.mix,100k~crash"]
    finding, report = diagnose(jdk, "crash", "loop", *flags)
    assert "C2 was compiling testapps.VmErrors.mix" in finding["summary"]
    assert_has_vm_message(finding, report)
    assert_survives(jdk, "loop", finding, *flags)


def assert_overrun(finding):
    match = re.match(r"the collector crashed on the damaged object at (\w+), "
                     r"which follows the byte\[32\] at (\w+)", finding["summary"])
    assert match, finding
    assert int(match[1], 16) - int(match[2], 16) == 48
    assert "0x7171717171717171, repeats for" in findings.text(finding)
    assert "JNI" in finding["next"]


@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1"])
@pytest.mark.parametrize("collection", ["full", "young"])
def test_the_object_that_a_collector_found_damaged(jdk, collector, collection):
    with crashed(jdk, f"overrun 0 0x71 48 {collection}", f"-XX:+Use{collector}GC") as (core, _):
        finding = finding_of(core, "crash")
    assert_overrun(finding)
    # With compact headers, the array ends with four bytes of padding.
    assert f"repeats for {12 if jdk.major >= 27 else 16} bytes" in findings.text(finding)


@pytest.mark.jdks(since=17)
@pytest.mark.parametrize("collector", ["Z", "Shenandoah"])
def test_a_damaged_object_under_a_concurrent_collector(jdk, collector):
    finding, _ = diagnose(jdk, "crash", "overrun 0 0x71 48 full", f"-XX:+Use{collector}GC")
    assert_overrun(finding)


def test_a_header_that_was_zeroed(jdk):
    finding, _ = diagnose(jdk, "crash", "overrun 0 0 48 full", "-XX:+UseSerialGC")
    assert "which follows the byte[32] at" in finding["summary"]


def test_a_null_pointer_beside_an_array_of_zeros_is_no_damaged_object(jdk):
    finding, _ = diagnose(jdk, "crash", "null")
    assert "in Java_testapps_VmErrors_copyToNull" in finding["summary"]
    assert "header" not in findings.text(finding) and "damaged" not in finding["summary"]


@pytest.mark.jdks(since=25)
def test_a_damaged_compact_header(jdk):
    finding, _ = diagnose(jdk, "crash", "overrun 0 0x71 48 young", "-XX:+UseCompactObjectHeaders")
    assert_overrun(finding)


def test_a_damaged_object_without_symbols(stripped):
    finding, _ = diagnose(stripped, "crash", "overrun 100000 0x71 48 full", "-XX:+UseG1GC")
    assert_overrun(finding)
