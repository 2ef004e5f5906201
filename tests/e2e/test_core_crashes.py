"""The cores of JVMs that crashed, against their hs_err files."""
import re
from typing import NamedTuple

import pytest

from harness import core_checks, cores, debugger, findings, hs_err, machine, stacks
from harness.cores import UNMAPPED


class Fault(NamedTuple):
    frame_type: str  # as hs_err has it
    innermost: list[str]  # patterns for the names of the frames below the signal frame
    java_caller: str
    advice: str


FAULTS = {
    "jni": Fault("C", ["crash_store", "Java_testapps_Crash_storeInC"], "storeInC",
                 "libtestapps.so"),
    "wild-pc": Fault("C", [r"\?", "crash_call", "Java_testapps_Crash_callFromC"], "callFromC",
                     "libtestapps.so"),
    "libjvm": Fault("V", [r"Unsafe_(PutByte|SetNativeByte).*"], "store", "Unsafe"),
    "compiled": Fault("J", [r"[\w.]+\.(put|putByte\w*|store)"], "store", "CompileCommand"),
}


class Crash(NamedTuple):
    fault: Fault
    core: cores.Core
    report: hs_err.Report
    dump: dict

    @property
    def thread(self):
        return self.dump["threads"][0]

    def split(self):
        """The frames of the VM's handler, and those that the signal interrupted."""
        frames = self.thread["frames"]
        signals = [i for i, frame in enumerate(frames) if frame["kind"] == "signal"]
        assert signals, stacks.describe(self.thread)
        return frames[:signals[-1]], frames[signals[-1] + 1:]


def crash_jvm(jdk, command, path, dump_filter=cores.WITHOUT_FILES):
    with cores.small_jvm(jdk, "Crash", flags=("-Xbatch",)) as jvm:
        core, text = cores.crash_core(jvm, command, path, dump_filter)
    return Crash(FAULTS[command], core, hs_err.parse(text), debugger.dump(core))


@pytest.fixture(scope="module", params=FAULTS)
def crash(request, jdk):
    with cores.scratch() as directory:
        yield crash_jvm(jdk, request.param, directory / "core")


def without_class_suffix(name):
    return re.sub(r"[/+](0x[0-9a-f]+|\d+)(?=\.[^.]+$)", "", name)


def assert_names_the_fault(crash):
    report = crash.report
    assert (report.signal, report.address) == ("SIGSEGV", UNMAPPED)
    assert report.frame_type == crash.fault.frame_type
    assert crash.dump["crash"] == {"signal": "SIGSEGV", "code": "SEGV_MAPERR",
                                   "address": f"{report.address:#018x}",
                                   "pc": f"{report.pc:#018x}", "nid": report.nid,
                                   "thread": "crasher"}


def test_original_fault_is_named(crash):
    assert_names_the_fault(crash)


def test_the_one_finding_says_whose_code_it_was(crash):
    (finding,) = findings.of(crash.dump)
    assert finding["summary"].startswith(f"SIGSEGV at address {UNMAPPED:#018x}: ")
    assert f"testapps.Crash.{crash.fault.java_caller}" in findings.text(finding)
    assert crash.fault.advice in finding["next"]
    if crash.report.frame_type == "J":
        frames = crash.split()[1]
        chain = frames[:[frame["kind"] for frame in frames].index("compiled") + 1]
        assert re.search("made of " + ".*, inlined into ".join(map(re.escape, stacks.names(chain))),
                         findings.text(finding))


def test_crashing_thread_is_first(crash):
    assert (crash.thread["name"], crash.thread["nid"], int(crash.thread["tid"], 16)) == \
        ("crasher", crash.report.nid, crash.report.java_thread)


def test_text_starts_with_the_fault(crash):
    heading, _, threads = debugger.run("stack", *crash.core.target).stdout.partition('\n"')
    for fact in ("SIGSEGV", f"{UNMAPPED:x}", f"{crash.report.pc:x}", str(crash.report.nid)):
        assert fact in heading
    assert threads.startswith('crasher"')


def test_stack_runs_from_abort_through_the_handler(crash):
    handler, _ = crash.split()
    assert re.search(r"\babort\b.* os::abort.* VMError::report_and_die.* JVM_handle_linux_signal",
                     " ".join(stacks.names(handler))), stacks.describe(crash.thread)
    # JDK 8 faults again while it writes its report.
    assert {frame["kind"] for frame in handler} <= {"native", "signal"}


def test_faulting_frame_follows_the_signal_frame(crash):
    _, interrupted = crash.split()
    assert stacks.pc_of(interrupted[0]) == crash.report.pc
    physical = [frame for frame in interrupted if not frame.get("inlined")]
    for pattern, name in zip(crash.fault.innermost, stacks.names(physical)):
        assert re.fullmatch(pattern, name), stacks.describe(crash.thread)
    if crash.report.frame_type == "J":
        assert interrupted[0]["kind"] in ("inlined", "compiled")
    elif crash.report.pc != UNMAPPED:
        assert int(interrupted[0]["module_offset"], 16) == crash.report.module_offset


def test_java_callers_agree_with_hs_err(crash):
    frames = [frame for frame in stacks.java_frames(crash.thread) if frame["kind"] != "inlined"]
    ours = [without_class_suffix(frame["name"]) for frame in frames]
    theirs = [without_class_suffix(name) for name in crash.report.java_names]
    assert len(theirs) >= 3
    # Below compiled code, hs_err follows frame pointers, and loses its way in the C frames.
    if crash.report.frame_type == "J" and machine.IS_AARCH64:  # there it skips a frame and goes on
        theirs = theirs[:ours.index("testapps.Crash.throughC")]
    assert (ours[:len(theirs)] if crash.report.frame_type == "J" else ours) == theirs


def test_stack_reaches_its_root(crash):
    _, interrupted = crash.split()
    path = ["testapps.Crash." + crash.fault.java_caller, "testapps.Crash.inner",
            "Java_testapps_Crash_throughC", "testapps.Crash.throughC", "testapps.Crash.outer",
            "java.lang.Thread.run"]
    assert [name for name in stacks.names(interrupted) if name in path] == path
    assert crash.thread["complete"], stacks.describe(crash.thread)
    assert [stacks.pc_of(frame) for frame in interrupted if frame["kind"] == "unknown"] == \
        ([UNMAPPED] if crash.report.pc == UNMAPPED else [])


def test_other_threads_are_there(crash):
    bystander = stacks.thread_named(crash.dump, "bystander")
    stacks.assert_complete(bystander)
    assert stacks.names(bystander["frames"]).count("testapps.Parked.recurse") == 3


def test_findpc_of_the_faulting_pc(crash):
    kind = "unknown" if crash.report.pc == UNMAPPED else \
        "nmethod" if crash.report.frame_type == "J" else "native"
    assert debugger.location(crash.core, crash.report.pc)["kind"] == kind


def test_core_with_the_filter_that_the_jvm_chose(any_jdk):
    with cores.scratch() as directory:
        crash = crash_jvm(any_jdk, "jni", directory / "core", dump_filter=None)
        assert core_checks.dump_and_warnings(crash.core)[1] == ""
    assert_names_the_fault(crash)
    stacks.assert_complete(crash.thread)


def test_gcore_of_a_healthy_jvm_is_no_crash(any_jdk):
    with cores.scratch() as directory, cores.small_jvm(any_jdk, "Parked") as jvm:
        assert "crash" not in debugger.dump(cores.gcore(jvm, directory / "core"))
