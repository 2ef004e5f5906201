"""Functions without a frame, at the top of a stack and below a signal frame, live and in a core."""
import pytest

from harness import cores, debugger, plugins, stacks
from harness.plugins import CALLERS

# By the plugin's function: its frames, innermost first.
PATHS = {
    "wait_in_leaf": ["leaf", "wait_in"],
    "wait_in_bare_leaf": ["bare_leaf", "wait_in"],
    "interrupt_leaf": ["handler", "leaf", "interrupt"],
    "interrupt_bare_leaf": ["handler", "bare_leaf", "interrupt"],
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return plugins.build(tmp_path_factory.mktemp("plugins") / "libleaves.so", "leaves.c")


@pytest.fixture(scope="module")
def dumps(system_jdk, library):
    calls = {function: (library, function) for function in PATHS}
    with cores.scratch() as directory, \
            cores.small_jvm(system_jdk, "Plugins", *plugins.arguments(calls)) as jvm:
        plugins.wait_until_blocked(jvm, 2)
        found = {name: debugger.dump(jvm, "--unwinder", name) for name in ("libdw", "libunwind")}
        return found | {"core": debugger.dump(cores.kernel_core(jvm, directory / "core"))}


@pytest.mark.parametrize("view", ["libdw", "libunwind", "core"])
@pytest.mark.parametrize("function", PATHS)
def test_the_caller_of_a_leaf_is_found(dumps, library, view, function):
    thread = stacks.thread_named(dumps[view], function)
    stacks.assert_complete(thread)
    assert stacks.names(plugins.frames_in(thread, library)) == [*PATHS[function], function]
    names = stacks.names(thread["frames"])
    assert names[names.index(function) + 1:][:3] == CALLERS
    # Without unwind data, the caller comes from following the instructions.
    assert stacks.names([frame for frame in thread["frames"] if frame.get("guessed")]) == \
        (PATHS[function][-1:] if "bare" in function else [])
