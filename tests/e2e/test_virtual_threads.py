"""Virtual threads that have a carrier."""
import pytest

from harness import apps, debugger, stacks, thread_print
from harness.jvm import Jvm
from harness.stacks import describe, thread_named

pytestmark = pytest.mark.jdks(since=21)

# Innermost first. The first is where the carrier's own frames begin.
CARRIER_FRAMES = ["jdk.internal.vm.Continuation.enterSpecial", "jdk.internal.vm.Continuation.run",
                  "java.lang.VirtualThread.runContinuation",
                  "java.util.concurrent.ForkJoinWorkerThread.run"]


@pytest.fixture(scope="module", params=["default", "Xint", "compiled"])
def dump(jdk, request):
    compiled = [*apps.MODES["Xcomp"], "-XX:TieredStopAtLevel=1"]
    with Jvm(jdk, "Virtual",
             flags=[apps.TWO_CARRIERS, *apps.MODES.get(request.param, compiled)]) as jvm:
        yield debugger.dump(jvm)


@pytest.mark.parametrize("method, depth", [("neverYielded", 5), ("resumed", 7)])
def test_its_whole_stack_lies_on_its_carrier(dump, method, depth):
    carrier, mounted = [each for each in dump["threads"]
                        if f"testapps.Virtual.{method}" in stacks.names(each["frames"])]
    names = stacks.names(mounted["frames"])
    assert names.count(f"testapps.Virtual.{method}") == depth, describe(mounted)
    assert names[-1] == "jdk.internal.vm.Continuation.enter"
    assert (mounted["virtual"], mounted["carrier"], mounted["nid"], mounted["java_id"]) == \
        (True, carrier["name"], carrier["nid"], carrier["carries_java_id"])
    assert carrier["frames"][:len(names)] == mounted["frames"] and not carrier["virtual"]
    assert [name for name in stacks.names(carrier["frames"][len(names):])
            if name in CARRIER_FRAMES] == CARRIER_FRAMES, describe(carrier)
    assert carrier["frames"][-1]["module"] == "libc.so.6"
    stacks.assert_complete(carrier)


@pytest.fixture(scope="module")
def pinned(jdk):
    with Jvm(jdk, "Virtuals", "pinned", flags=[apps.TWO_CARRIERS]) as jvm:
        yield jvm


def test_java_and_hide_idle_keep_it_apart_from_its_carrier(pinned):
    def mounted(dump):
        return {each["java_id"]: each for each in dump["threads"] if each["virtual"]}

    whole = mounted(debugger.dump(pinned))
    shown = mounted(debugger.dump(pinned, "--java", "--hide-idle", "--group"))
    assert whole and shown.keys() == whole.keys()
    for java_id, thread in shown.items():
        assert stacks.names(thread["frames"]) == stacks.names(stacks.java_frames(whole[java_id]))
        assert "cpu_us" not in thread


def test_why_it_is_pinned(pinned):
    dump = debugger.dump(pinned)
    assert thread_named(dump, "initializer")["pinned"] == "initialising a class"
    assert thread_named(dump, "blocked-in-c")["pinned"] == "in native code"


def test_its_name_selects_its_carrier(pinned):
    text = debugger.run("stack", pinned.pid, "--thread", "blocked-in-c").stdout
    assert ": 1 thread," in text and '\n"ForkJoinPool-1-worker-' in text
    assert text.index('  carrying "blocked-in-c" #') < text.index("Virtuals.descend") < \
        text.index("  the carrier's own frames:") < text.index("runContinuation")


def test_the_jcmd_format_has_the_lines_of_jcmd(pinned):
    real = thread_print.paragraphs(pinned.jcmd("Thread.print"))
    ours = thread_print.paragraphs(debugger.run("stack", pinned.pid, "--format=jcmd").stdout)
    for name in ("ForkJoinPool-1-worker-1", "ForkJoinPool-1-worker-2"):
        assert any("Mounted virtual thread" in line for line in ours[name])
        # JDK 21 shows only the carrier's own frames.
        assert ours[name][:None if pinned.jdk.major >= 23 else len(real[name])] == real[name]
