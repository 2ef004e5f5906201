"""Thread names and states live in the heap, so each collector and object layout is a case."""
import pytest
from pytest import mark, param

from harness import apps, debugger, stacks
from harness.stacks import thread_named

HEAPS = [
    param(["-XX:+UseSerialGC"], id="Serial"),
    param(["-XX:+UseParallelGC"], id="Parallel"),
    param(["-XX:+UseG1GC"], id="G1"),
    param(["-XX:+UseConcMarkSweepGC"], id="CMS", marks=mark.jdks(until=13)),
    param(["-XX:+UseEpsilonGC"], id="Epsilon", marks=mark.jdks(since=11)),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17)),
    param(["-XX:+UseZGC"], id="Z", marks=mark.jdks(since=11)),
    param(["-XX:+UseZGC", "-XX:+ZGenerational"], id="generational-Z",
          marks=mark.jdks(since=21, until=22)),
    param(["-XX:-UseCompressedOops"], id="wide-oops"),
    param(["-XX:HeapBaseMinAddress=64g"], id="heap-base"),
    param(["-XX:-UseCompressedClassPointers"], id="wide-classes", marks=mark.jdks(until=25)),
    param(["-XX:-CompactStrings"], id="utf-16-strings", marks=mark.jdks(since=9)),
    param(["-XX:+UseCompactObjectHeaders"], id="compact-headers", marks=mark.jdks(since=24)),
]


def assert_names_and_states(dump):
    assert {name: thread_named(dump, name)["state"] for name in apps.THREAD_STATES} == \
        apps.THREAD_STATES
    for name in [*apps.AWKWARD_NAMES, "renamed"]:
        assert thread_named(dump, name)["state"] == "WAITING"
    for thread in dump["threads"]:
        stacks.assert_complete(thread)


@pytest.mark.parametrize("flags", HEAPS)
def test_names_and_states_before_and_after_collections(jdk, launch, flags):
    jvm = launch(jdk, "Names", flags=["-XX:+UnlockExperimentalVMOptions", *flags])
    assert_names_and_states(debugger.dump(jvm))
    for _ in range(2):
        jvm.ask("gc")
        assert_names_and_states(debugger.dump(jvm))
