"""Each instruction by which the interpreter builds a frame, with ZGC's barrier in their midst."""
import os
import signal

from pytest import mark

from harness import accuracy, debugger, procfs, stacks, stepping
from harness.accuracy import Workload
from harness.waiting import wait_until

CALLEE, CALLER = "testapps.WorkFirstCall$Callee.call", "testapps.WorkFirstCall.run"
INTERPRETER_BYTES = 256 * 1024


def worker(jvm):
    return stacks.thread_named(debugger.dump(jvm), "worker")


def java_names(thread):
    return stacks.names(stacks.java_frames(thread))


def code_of_entry(jvm):
    near = stacks.pc_of(stacks.java_frames(worker(jvm))[-1])
    around = range(near - INTERPRETER_BYTES, near + INTERPRETER_BYTES, 256)
    code = next(each["range"] for each in debugger.locations(jvm, *around)
                if each.get("name") == "method entry point (kind = zerolocals)")
    return range(int(code["begin"], 16), int(code["end"], 16))


def stop_on_call(jvm, tid, code):
    pc = stepping.stop_on_arrival(jvm.pid, tid, code, code)
    if pc:
        wait_until(lambda: procfs.is_stopped(jvm.pid), "the JVM stops")
        if java_names(worker(jvm))[0] == CALLEE:
            return pc
        os.kill(jvm.pid, signal.SIGCONT)
    return None


@mark.jdks(since=17)
def test_the_stack_is_whole_and_the_same_throughout(jdk):
    workload = Workload(("FirstCall",), ("-Xint", "-Xmx32m", "-XX:+UseZGC"))
    with accuracy.launch(jdk, workload) as jvm:
        wait_until(lambda: CALLER in java_names(worker(jvm)), "the worker runs")
        code, tid = code_of_entry(jvm), worker(jvm)["nid"]
        pc = wait_until(lambda: stop_on_call(jvm, tid, code), "the worker makes its call")
        try:
            expected, barrier_calls = java_names(worker(jvm)), 0
            assert expected[:2] == [CALLEE, CALLER]
            while True:
                wait_until(lambda: procfs.is_stopped(jvm.pid), "the JVM stops")
                thread = worker(jvm)
                stacks.assert_complete(thread)
                assert java_names(thread) == expected, stacks.describe(thread)
                if pc in code:
                    pc = stepping.step_from(tid, pc)
                elif thread["frames"][0]["kind"] == "native":
                    barrier_calls += 1
                    with stepping.seized(tid) as stepper:
                        pc = wait_until(lambda: (now := stepper.step()) in code and now,
                                        "the barrier returns", poll_seconds=0)
                else:
                    break
        finally:
            os.kill(jvm.pid, signal.SIGCONT)
        assert barrier_calls
        jvm.assert_unharmed()
