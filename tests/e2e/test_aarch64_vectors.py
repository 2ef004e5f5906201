"""SVE: each thread has its own vector length, which sizes its frames, signal frames and notes."""
import pytest

from harness import cores, debugger, machine, plugins, stacks

pytestmark = [pytest.mark.aarch64,
              pytest.mark.skipif(not machine.HAS_SVE, reason="this processor has no SVE")]

FUNCTIONS = ["with_short_vectors", "with_long_vectors"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return plugins.build(tmp_path_factory.mktemp("plugins") / "libvectors.so", "vectors.c")


@pytest.fixture(scope="module")
def dumps(any_jdk, library):
    calls = {function: (library, function) for function in FUNCTIONS}
    with cores.scratch() as directory, \
            cores.small_jvm(any_jdk, "Plugins", *plugins.arguments(calls)) as jvm:
        plugins.wait_until_blocked(jvm, len(calls))
        found = {name: debugger.dump(jvm, "--unwinder", name) for name in ("libdw", "libunwind")}
        found["gcore"] = debugger.dump(cores.gcore(jvm, directory / "gcore"))
        return found | {"kernel": debugger.dump(cores.kernel_core(jvm, directory / "core"))}


@pytest.mark.parametrize("view", ["libdw", "libunwind", "gcore", "kernel"])
def test_frames_that_scale_with_the_vectors(dumps, library, view):
    for thread in dumps[view]["threads"]:
        stacks.assert_complete(thread)
    for function in FUNCTIONS:
        thread = stacks.thread_named(dumps[view], function)
        assert plugins.names_below_java(thread) == [
            "handler", "signal handler called", "scalable_frame", "trap_with_vectors_of", function,
            *plugins.CALLERS]
        assert not any(frame.get("guessed") for frame in thread["frames"])
