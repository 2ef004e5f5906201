"""Running threads, stopped wherever they happen to be, against their known call graph."""
import re

import pytest

from harness import apps, debugger, stacks
from harness.effort import scaled
from harness.stacks import describe

DUMPS = scaled(100)
SPIN = "testapps.Busy.spin"
CALLS = {f"testapps.Busy.{caller}": callees for caller, callees in {
    "spin": r"testapps\.Busy\.step|java\.util\.concurrent\.atomic\..*",
    "step": r"testapps\.(Busy\.(even|dispatch|copy|allocate|recover|power)|Native\.scramble)",
    "even": r"testapps\.Busy\.odd",
    "odd": r"testapps\.Busy\.even",
    "dispatch": r"testapps\.Animal\$(Cat|Dog|Eel)\.(weight|legs)",
    "copy": r"java\.lang\.System\.arraycopy",
    "power": r"java\.lang\.Math\.pow",
    "recover": r"testapps\.Busy\.length",
    "length": r"java\.lang\.NullPointerException\.<init>",
}.items()}
MODES = {
    "default": [],
    "Xint": apps.MODES["Xint"],
    "C1": apps.MODES["C1"],
    # Most of the time goes on prologues, epilogues and stubs, and AArch64 needs far jumps.
    "no-inlining": ["-XX:-Inline", "-XX:ReservedCodeCacheSize=512m"],
}


def assert_follows_call_graph(thread):
    path = stacks.names(stacks.java_frames(thread))[::-1]
    if thread["complete"]:
        assert path[0] == "java.lang.Thread.run" and path.count(SPIN) == 1, describe(thread)
    if SPIN in path:
        path = path[path.index(SPIN):]
    for caller, callee in zip(path, path[1:]):
        allowed = CALLS.get(caller, "") if caller.startswith("testapps.") else r"(java|jdk|sun)\..*"
        assert re.fullmatch(allowed, callee), f"{caller} never calls {callee}: {describe(thread)}"


@pytest.mark.parametrize("mode", MODES)
def test_samples_follow_the_call_graph(jdk, launch, mode):
    jvm = launch(jdk, "Busy", flags=MODES[mode])
    dumps = debugger.dumps(jvm, "--count", DUMPS, "--interval", 0.002)
    threads = [thread for dump in dumps for thread in dump["threads"]]
    busy = [thread for thread in threads if thread.get("name", "").startswith("busy-")]
    assert len(busy) == 7 * DUMPS
    assert len({thread["frames"][0]["pc"] for thread in busy}) > 20
    for thread in threads:
        stacks.assert_complete_or_explained(thread)
    for thread in busy:
        assert_follows_call_graph(thread)
    # A thread caught while the VM rewrites its frames has no true stack to show.
    incomplete = [thread for thread in threads if not thread["complete"]]
    assert len(incomplete) <= len(busy) // 100, "\n".join(map(describe, incomplete[:5]))
    jvm.assert_unharmed()


def test_libunwind_agrees_with_libdw_on_interrupted_threads(any_jdk, launch):
    jvm = launch(any_jdk, "Busy")
    for _ in range(5):
        with jvm.stopped():
            first, second = (debugger.dump(jvm, "--unwinder", name)
                             for name in ("libunwind", "libdw"))
        assert stacks.threads_without_times(first) == stacks.threads_without_times(second)
        jvm.assert_unharmed()
