"""Each instruction by which a stub passes an exception on, once the VM has returned to it."""
import os
import signal

from pytest import mark, param

from harness import accuracy, debugger, stacks, stepping
from harness.accuracy import Workload
from harness.waiting import wait_until

C1, C2 = "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"


def worker(dump):
    return stacks.thread_named(dump, "worker")


def code_of(jvm, stub):
    frame = wait_until(lambda: [each for each in worker(debugger.dump(jvm))["frames"]
                                if each["kind"] == "stub" and stub in each["name"]],
                       f"the worker is in {stub}")[0]
    return stacks.range_of(debugger.location(jvm, stacks.pc_of(frame))["blob"]["code"])


def physical_pcs(thread):
    stacks.assert_complete(thread)
    return [frame["pc"] for frame in stacks.java_frames(thread) if frame["kind"] != "inlined"]


# C1's unwinding stub overwrites the pc of the exception, so its caller is shown at the handler.
@mark.parametrize("app, compiler, stub, first_unmoved", [
    param("Unwinding", C2, "ExceptionBlob", 0, id="C2-unwinds"),
    param("Unwinding", C1, "handle_exception_from_callee", 1, id="C1-unwinds"),
    param("OutOfBounds", C1, "throw_range_check_failed", 0, id="C1-throws")])
def test_the_frames_above_the_stub_stay_the_same(jdk, app, compiler, stub, first_unmoved):
    # Filling in a trace would take most of the steps.
    with accuracy.launch(jdk, Workload((app,), (compiler, "-XX:-StackTraceInThrowable"))) as jvm:
        code, tid = code_of(jvm, stub), worker(debugger.dump(jvm))["nid"]
        pc = wait_until(lambda: stepping.stop_on_arrival(jvm.pid, tid, code, code[1:]),
                        "the VM returns to the stub")
        found = []
        try:
            while pc in code:
                jvm.wait_until_stopped()
                thread = worker(debugger.dump(jvm))
                assert stacks.pc_of(thread["frames"][0]) in code
                found.append(physical_pcs(thread))
                assert found[-1][first_unmoved:] == found[0][first_unmoved:], \
                    stacks.describe(thread)
                pc = stepping.step_from(tid, pc)
        finally:
            os.kill(jvm.pid, signal.SIGCONT)
        assert len(found) >= 5
        jvm.assert_unharmed()
