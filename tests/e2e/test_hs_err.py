"""The finding and the stack of a crash, from hs_err files that JVMs write here."""
import gzip
import json
import os
import random
import re
import shutil
import signal
import time
from unittest import mock

import pytest

from harness import binaries, cores, crash_reports, debugger, findings, hs_err, machine, plugins
from harness.crash_reports import read
from harness.jvm import Jvm
from harness.paths import APPS, ROOT
from harness.waiting import TIMEOUT, wait_until


@pytest.fixture
def die(jdk, tmp_path):
    def run(app, command="", *flags, before=None):
        report = crash_reports.write(jdk, tmp_path / "hs_err.log", app, command, flags, before)
        return report, read(report.path)
    return run


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return plugins.build(tmp_path_factory.mktemp("faults") / "libfaults.so", "faults.c")


@pytest.fixture(scope="module")
def report(jdk, tmp_path_factory):
    return crash_reports.write(jdk, tmp_path_factory.mktemp("jni") / "hs_err.log", ["Crash"], "jni")


def method_of(frame):
    return frame["name"].rpartition(".")[2]


@pytest.mark.parametrize("command", ["jni", "wild-pc", "libjvm", "compiled"])
def test_it_agrees_with_the_core_of_the_same_crash(jdk, command, tmp_path):
    with cores.scratch() as directory, cores.small_jvm(jdk, "Crash", flags=["-Xbatch"]) as jvm:
        core, text = cores.crash_core(jvm, command, directory / "core")
        of_core = debugger.dump(core)
    (tmp_path / "log").write_text(text)
    ours = read(tmp_path / "log")
    assert ours.dump["crash"] == of_core["crash"] and ours.dump["pid"] == of_core["pid"]
    theirs = findings.one(of_core, "crash")
    assert ours.finding["summary"].partition(" in ")[0] == theirs["summary"].partition(" in ")[0]
    assert ours.finding["threads"] == ["crasher"]
    facts = [each for each in theirs["evidence"] if re.match("the (kernel|instruction)", each)]
    assert facts and {*facts} <= {*ours.finding["evidence"]}
    if command != "compiled":
        assert ours.finding["next"] == theirs["next"]

    frames = of_core["threads"][0]["frames"]
    native = {frame["pc"]: frame.get("name") for frame in frames if frame["kind"] == "native"}
    named = [frame for frame in ours.frames if frame["kind"] == "native" and "name" in frame]
    assert {"Java_testapps_Crash_throughC"} <= {frame["name"] for frame in named} or not named
    assert all(native[frame["pc"]] == frame["name"] for frame in named)
    java = [[method_of(frame) for frame in stack if frame["kind"] in ("interpreted", "compiled")]
            for stack in (ours.frames, frames)]
    if "throughC" not in java[0] and "outer" in java[0]:  # on AArch64, with no second list
        assert not ours.dump["threads"][0]["complete"]
        java[1].remove("throughC")
    assert java[0] and java[0] == java[1][:len(java[0]) if command == "compiled" else None]


def test_a_caller_that_the_jvm_missed_is_recovered(report):
    reading = read(report.path)
    assert reading.names_in("libtestapps.so")[:2] == ["crash_store", "Java_testapps_Crash_storeInC"]
    assert "overwritten" not in reading.text
    assert reading.frames[0]["file"] == "crash.c" and reading.frames[2]["native_method"]
    text = debugger.run("stack", "--core", report.path).stdout
    assert f"PROBLEM (crash): {reading.finding['summary']}\n" in text
    assert re.search(r'\n"crasher" nid=\d+\n  native +crash_store\+0x\w+ \(crash.c:\d+\)', text)


def test_java_frames_that_the_jvm_skipped_further_down_are_put_back(report, tmp_path):
    """As on AArch64, where its walk goes on through a native method's caller."""
    head, _, rest = report.text.partition("\nJava frames:")
    older = re.search(r"(?s)\.throughC\(.*?\n(.*?\n)\n", rest)[1]
    head = re.sub(r"(?s)(\]  Java_testapps_Crash_throughC\S*\n?).*", r"\1", head).rstrip("\n")
    (tmp_path / "log").write_text(f"{head}\n{older}Java frames:{rest}")
    names = [frame.get("name") for frame in read(tmp_path / "log").frames]
    through = names.index("Java_testapps_Crash_throughC")
    assert names[through + 1:through + 3] == ["testapps.Crash.throughC", "testapps.Crash.outer"]
    (tmp_path / "log").write_text(f"{head}\n{older}")
    frames = read(tmp_path / "log").frames
    after = frames[[frame.get("name") for frame in frames].index(names[through]) + 1]
    assert "may omit frames" in after["note"]


@pytest.mark.parametrize("function, words", [
    ("wild_pointer", "the non-canonical pointer 0x7171717171717171 was used in wild_pointer"),
    ("write_constant", "which is in CONSTANT of libfaults.so"),
    ("cut_mapped_file", "/my index.db was cut short while it was mapped")])
def test_a_native_fault(die, faults, function, words):
    _, reading = die(["Faults", str(faults), function], "call")
    assert words in reading.text


@pytest.mark.jdks(since=17)
def test_a_library_that_was_overwritten(die, tmp_path):
    def overwrite(jvm):
        loaded = time.time()
        wait_until(lambda: time.time() > loaded + 1.2, "the report's clock can tell")
        library.write_bytes(library.read_bytes())

    library = tmp_path / "libtestapps.so"
    shutil.copy(APPS / library.name, library)
    _, reading = die(["Crash"], "jni", f"-Dsun.boot.library.path={tmp_path}", before=overwrite)
    assert f"the file {library} seems to have been overwritten" in reading.finding["summary"]


def test_a_stack_overflow(die, tmp_path):
    library = plugins.build(tmp_path / "libdeep.so", "nested_fault.c")
    _, reading = die(["Faults", str(library), "overflow"], "call")
    assert re.match(r"a stack overflow in overflow .* whose stack has 5\d\d KiB", reading.text)


def test_a_sent_signal(jdk, die, tmp_path):
    report, reading = die(["Crash"], before=lambda jvm: jvm.process.send_signal(signal.SIGSEGV))
    assert f"SIGSEGV was sent to the JVM by process {os.getpid()} of uid" in reading.text
    assert "address" not in reading.dump["crash"] and not reading.finding["threads"]
    (tmp_path / "banner").write_text(report.banner)
    banner = read(tmp_path / "banner")
    assert ("by an unknown process" in banner.text) == ("(sent by kill)" in report.banner)
    assert "address" not in banner.dump["crash"] and "code" not in banner.dump["crash"]


@pytest.mark.x86_64  # on AArch64 abort ends with SIGTRAP, which the JVM does not handle
def test_an_abort_of_process_1_is_no_fault(system_jdk, faults, tmp_path):
    launcher = ["unshare", "--user", "--map-root-user", "--pid", "--kill-child",
                system_jdk.tool("java")]
    flags = [*cores.SMALL_FLAGS, f"-XX:ErrorFile={tmp_path}/hs_err_pid%p.log",
             "-XX:-CreateCoredumpOnCrash"]
    with Jvm(system_jdk, "Faults", str(faults), "give_up", flags=flags, launcher=launcher) as jvm:
        jvm.tell("call")
        jvm.process.wait(TIMEOUT)
    reading = read(tmp_path / "hs_err_pid1.log")
    assert reading.finding["summary"].startswith("abort was called in abort of libc")
    assert "SIGABRT did not end the JVM, which is pid 1" in reading.text


def test_a_bad_reference_is_traced_to_the_call_of_jni(die):
    _, reading = die(["VmErrors"], "bad-reference")
    assert "its innermost Java frame is testapps.VmErrors.passBadReference" in reading.text
    assert "came there from testapps.VmErrors.obey" in reading.text
    assert re.match("The JVM was called by .*libtestapps.so.* a bad argument to ",
                    reading.finding["next"])


def test_sigbus_in_a_report_without_mappings_may_be_of_any_file(die, faults, tmp_path):
    report, _ = die(["Faults", str(faults), "cut_mapped_file"], "call")
    (tmp_path / "cut").write_text(report.text.partition("Dynamic libraries:")[0])
    assert "a mapped file that was cut short" in read(tmp_path / "cut").finding["next"]


def test_a_full_heap(die):
    report, reading = die(["VmErrors"], "heap", "-XX:+CrashOnOutOfMemoryError")
    assert reading.finding["kind"] == "out_of_memory" and "crash" not in reading.dump
    assert "OutOfMemoryError: Java heap space, in testapps.VmErrors.obey" in reading.text
    assert report.field(r"# +(fatal error: .*)") in reading.text


@pytest.mark.jdks(since=9)
def test_an_internal_error(die):
    report, reading = die(["VmErrors"], "exception",
                          "-XX:AbortVMOnException=java.lang.ArithmeticException")
    source, message = report.field(r"Error \((?:.*/)?(.*?)\)"), report.field(r"# +(fatal error.*)")
    assert f'the VM reported "{message}" at {source}' in reading.finding["evidence"]


def test_a_failed_guarantee(die):
    report, reading = die(["VmErrors"], "overrun 0 0 48 full", "-XX:+UseSerialGC",
                          "-XX:+VerifyBeforeGC")
    message = re.search(r"# +(guarantee\(.*)", report.text)
    assert (message[1].strip() if message else "SIGSEGV") in reading.finding["summary"]
    assert reading.dump["threads"][0]["java"] is False


def test_a_failed_allocation(die, tmp_path):
    report, reading = die(["VmErrors"], "mmap", "-Xms8m", "-Xmx256m", "-XX:+UseSerialGC")
    (tmp_path / "banner").write_text(report.banner)
    call, size = report.field(r"allocation \((\w+)\) failed"), report.field(r"to \w+ (\d+) bytes")
    for each in (reading, read(tmp_path / "banner")):
        assert each.finding["kind"] == "out_of_memory"
        assert f"native memory: {call} of " in each.text and f"asked for {size} bytes" in each.text


def test_a_crash_in_a_compiler(die, tmp_path):
    binaries.tool("cc", "-shared", "-fPIC", ROOT / "testapps/tools/crashing_hsdis.c", "-o",
                  tmp_path / f"hsdis-{'aarch64' if machine.IS_AARCH64 else 'amd64'}.so")
    with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(tmp_path)):
        report, reading = die(["VmErrors"], "loop", "-XX:-TieredCompilation",
                              "-XX:CompileCommand=quiet",
                              "-XX:CompileCommand=print,testapps/VmErrors.mix")
    bci = report.field(r"Current CompileTask:\n.*::mix @ (\d+)")
    assert f"C2 was compiling testapps.VmErrors.mix for a loop at bci {bci} " in reading.text
    assert "-XX:CompileCommand=exclude,testapps/VmErrors.mix " in reading.finding["next"]


def without_empty_lines(text):
    return "".join(line.strip() + "\n" for line in text.split("\n") if line.strip())


def prefixed(text, prefix):
    return "".join(f"{prefix(i)}{line}\n" for i, line in enumerate(text.split("\n")))


def among_others(text):
    return "# Problematic frame: none\nstarting\n" + text.replace(
        "\nj ", "\nINFO served /cart in 3 ms\nj ") + "C  [libother.so+0x10]\nstopped\n"


LOGS = {
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "journald": lambda text: prefixed(
        without_empty_lines(among_others(text)),
        lambda i: f"Jan {9 + i // 20:2} 09:33:{i % 60:02} web-1 java[{995 + i}]: "),
    "cri": lambda text: prefixed(
        text, lambda i: f"2027-01-02T09:33:52{'.123456'[:i % 8]}Z stdout F "),
    "iso": lambda text: prefixed(text, lambda i: f"2027-01-02 09:33:52,{i % 1000} "),
    "logger": lambda text: prefixed(text, lambda i: f"[{i}] [{['main', 'a pool 12'][i % 2]}] - "),
    "compose": lambda text: prefixed(text, lambda i: "\x1b[36mweb_1  |\x1b[0m "),
    "grep": lambda text: prefixed(text, lambda i: f"out.log:{i}:"),
    "docker": lambda text: "".join(
        json.dumps({"log": line + "\n", "stream": "stdout"}, separators=(",", ":")) + "\n"
        for line in among_others(text).split("\n"))}


@pytest.mark.parametrize("log", LOGS)
def test_a_report_in_a_log_reads_the_same(report, log, tmp_path):
    (tmp_path / "log").write_bytes(LOGS[log](report.text).encode())
    assert read(tmp_path / "log") == read(report.path)


def test_the_last_of_several_reports_is_read(report, tmp_path):
    (tmp_path / "log").write_text(report.banner.replace(f"pid={report.pid}", "pid=1") + report.text)
    result = debugger.run("stack", "--core", tmp_path / "log", "--format", "json")
    assert json.loads(result.stdout) == read(report.path).dump and "2 reports" in result.stderr


def test_compressed_and_on_a_pipe(report, tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(report.path.read_bytes()))
    assert read(tmp_path / "log.gz") == read(report.path)
    piped = debugger.run("stack", "--core", "-", "--format", "json", stdin=report.text)
    assert json.loads(piped.stdout) == read(report.path).dump


def test_the_banner_alone(report, tmp_path):
    (tmp_path / "out").write_text(f"serving\n{report.banner}Aborted\n")
    reading = read(tmp_path / "out")
    assert reading.names_in("libtestapps.so") == ["crash_store"] == [reading.frames[-1]["name"]]
    assert reading.dump["crash"].keys() <= {"signal", "pc", "nid"}
    assert f"the whole report is in {report.path}" in reading.text


def test_a_report_that_is_cut_short_says_less_but_nothing_wrong(report, tmp_path):
    whole, content = read(report.path), report.path.read_bytes()
    first = content.index(b"\n", content.index(b"pid=")) + 1
    last, mappings = content.index(b"vm_info:"), content.index(b"Dynamic libraries:")
    chance = random.Random(19)
    cuts = [match.end() for match in re.finditer(b"\n", content) if first <= match.end() < 4000]
    for begin, end in ((first, 6000), (6000, last), (mappings, last)):
        cuts += chance.sample(range(begin, end), 25)
    arguments = []
    for cut in cuts:
        (tmp_path / str(cut)).write_bytes(content[:cut])
        arguments += ["--core", tmp_path / str(cut)]
    dumps = debugger.json_lines(debugger.run("stack", "--format", "json", *arguments).stdout)
    assert len(dumps) == len(cuts)
    for cut, reading in zip(cuts, map(crash_reports.reading_of, dumps)):
        assert reading.dump["crash"].items() <= whole.dump["crash"].items(), cut
        assert re.search("cut short|only the banner", reading.text), cut
        assert not reading.dump["threads"][0]["complete"] or whole.dump["threads"][0]["complete"]
        rest = iter(whole.frames)
        for frame in reading.frames:
            known = {key: frame[key] for key in ("name", "module", "module_offset") if key in frame}
            assert not known or any(known.items() <= each.items() for each in rest), (cut, frame)


def test_events_flags_and_findpc(jdk, report):
    events = debugger.run("events", "--core", report.path).stdout
    listed = re.findall(r"(?m)^Event: .*\S", report.text)
    assert listed and [each.split() for each in re.findall(r"(?m)^Event: .*", events)] == \
        [each.split() for each in listed]
    target = cores.Core(report.path)
    assert debugger.location(target, hs_err.parse(report.text).pc)["name"] == "crash_store"
    assert debugger.location(target, 16)["kind"] == "unknown"
    has_flags = "[Global flags]" in report.text
    flags = debugger.run("attach", *target.target, "-c", "flags MaxHeapSize", status=1 - has_flags)
    assert ("= 33554432 " in flags.stdout) if has_flags else ("no flags" in flags.stderr)
    assert "crash_store" in debugger.commands(target, "stack --thread crasher", "detach")


@pytest.mark.parametrize("words", [
    ["jstack"], ["jmap", "--histo"], ["jinfo"], ["jsnap"],
    ["stack", "--locals"], ["attach", "-c", "threads"]], ids=" ".join)
def test_what_needs_more_is_refused_in_one_sentence(report, words):
    result = debugger.run(*words, "--core", report.path, status=1)
    assert not result.stdout
    assert re.fullmatch(r".* needs a JVM or its core.*hs_err.*\n", result.stderr)


@pytest.mark.parametrize("change, reason", [
    (lambda text: re.sub(r"linux-\w+", "windows-amd64", text), "from windows-amd64"),
    (lambda text: text[:text.index("pid=")], "ends before it says what happened")])
def test_a_useless_report_is_refused(report, tmp_path, change, reason):
    (tmp_path / "log").write_text(change(report.text))
    assert reason in debugger.run("stack", "--core", tmp_path / "log", status=1).stderr
