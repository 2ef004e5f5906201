"""Each instruction by which the interpreter builds a frame, with ZGC's barrier in their midst."""
import os
import signal

from pytest import mark

from harness import debugger, stacks, stepping
from harness.jvm import Jvm
from harness.waiting import wait_until

CALLEE, CALLER = "testapps.FirstCall$Callee.call", "testapps.FirstCall.run"
INTERPRETER_BYTES = 256 * 1024


def worker(jvm):
    return stacks.thread_named(debugger.dump(jvm), "worker")


def stopped_worker(jvm):
    jvm.wait_until_stopped()
    return worker(jvm)


def java_names(thread):
    return stacks.names(stacks.java_frames(thread))


def code_of_entry(jvm):
    near = stacks.pc_of(stacks.java_frames(worker(jvm))[-1])
    around = range(near - INTERPRETER_BYTES, near + INTERPRETER_BYTES, 256)
    return next(stacks.range_of(each["range"]) for each in debugger.locations(jvm, *around)
                if each.get("name") == "method entry point (kind = zerolocals)")


@mark.jdks(since=17)
def test_the_stack_is_whole_and_the_same_throughout(jdk):
    # A collection that ZGC began by itself would mend the mirror, and wait for the held worker.
    with Jvm(jdk, "FirstCall", flags=("-Xint", "-XX:+UseZGC", "-XX:-ZProactive")) as jvm:
        code, tid = code_of_entry(jvm), worker(jvm)["nid"]
        jvm.ask("gc")
        # The answer may need a safepoint, which the held worker would keep from coming.
        pc = stepping.stop_on_arrival(jvm.pid, tid, code, code, lambda: jvm.tell("call"))
        assert pc
        try:
            expected, barrier_calls = java_names(stopped_worker(jvm)), 0
            assert expected[:2] == [CALLEE, CALLER]
            while True:
                thread = stopped_worker(jvm)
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
        jvm.answer()
        jvm.assert_unharmed()
