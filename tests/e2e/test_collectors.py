"""Thread names and states live in the heap, so each collector and object layout is a case."""
import pytest

from harness import apps, debugger, stacks
from harness.heaps import HEAP_KINDS
from harness.stacks import thread_named


def assert_names_and_states(dump):
    assert {name: thread_named(dump, name)["state"] for name in apps.THREAD_STATES} == \
        apps.THREAD_STATES
    for name in [*apps.AWKWARD_NAMES, "renamed"]:
        assert thread_named(dump, name)["state"] == "WAITING"
    for thread in dump["threads"]:
        stacks.assert_complete(thread)


@pytest.mark.parametrize("flags", HEAP_KINDS)
def test_names_and_states_before_and_after_collections(jdk, launch, flags):
    jvm = launch(jdk, "Names", flags=["-XX:+UnlockExperimentalVMOptions", *flags])
    assert_names_and_states(debugger.dump(jvm))
    for _ in range(2):
        jvm.ask("gc")
        assert_names_and_states(debugger.dump(jvm))
