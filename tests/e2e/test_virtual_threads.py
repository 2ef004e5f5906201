"""The carrier of a mounted virtual thread."""
import pytest

from harness import apps, debugger, stacks
from harness.jvm import Jvm
from harness.stacks import describe

pytestmark = pytest.mark.jdks(since=21)

# Innermost first. The first is where the carrier's own frames begin.
CARRIER_FRAMES = ["jdk.internal.vm.Continuation.run", "java.lang.VirtualThread.runContinuation",
                  "java.util.concurrent.ForkJoinWorkerThread.run"]


@pytest.fixture(scope="module", params=["default", "Xint", "compiled"])
def dump(jdk, request):
    compiled = [*apps.MODES["Xcomp"], "-XX:TieredStopAtLevel=1"]
    flags = ["-Djdk.virtualThreadScheduler.parallelism=2", *apps.MODES.get(request.param, compiled)]
    with Jvm(jdk, "Virtual", flags=flags) as jvm:
        yield debugger.dump(jvm)


def carrier_of(dump, method):
    (thread,) = [each for each in dump["threads"] if method in stacks.names(each["frames"])]
    names = stacks.names(thread["frames"])
    assert thread["name"].startswith("ForkJoinPool")
    assert [name for name in names[names.index(method):] if name in CARRIER_FRAMES] == \
        CARRIER_FRAMES, describe(thread)
    assert thread["frames"][-1]["module"] == "libc.so.6"
    return thread, names


def test_thread_that_never_yielded(dump):
    thread, names = carrier_of(dump, "testapps.Virtual.neverYielded")
    assert names.count("testapps.Virtual.neverYielded") == 5
    stacks.assert_complete(thread)


def test_frozen_frames_are_shown_or_marked_as_a_gap(dump):
    thread, names = carrier_of(dump, "testapps.Virtual.resumed")
    if thread["complete"]:
        assert names.count("testapps.Virtual.resumed") == 7, describe(thread)
        assert "jdk.internal.vm.Continuation.enter" in names, describe(thread)
    else:
        (gap,) = [at for at, frame in enumerate(thread["frames"]) if frame["kind"] == "unknown"]
        assert names.index("testapps.Virtual.resumed") < gap < names.index(CARRIER_FRAMES[0])
        assert thread["stop_reason"] == "gap" and thread["stop_detail"]
