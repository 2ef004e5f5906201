"""The Plugins app: Java threads inside native libraries that a test has built its own way."""
from pathlib import Path
from typing import Any

from harness import binaries, procfs, stacks
from harness.debugger import Json
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.waiting import wait_until

# The frames of chain.c, and those that call any plugin, innermost first.
CHAIN = ["chain_inner", "chain_outer", "chain_entry"]
CALLERS = ["Java_testapps_Plugins_call", "testapps.Plugins.call", "testapps.Plugins.enter"]

# For each thread's name, a library and a function. The kernel keeps 15 bytes of a name.
Calls = dict[str, tuple[Path, str]]


def build(library: Path, source: str, *flags: str) -> Path:
    return binaries.build(library, f"plugins/{source}", "-shared", "-fPIC", *flags)


def arguments(calls: Calls) -> list[str]:
    return [str(word) for name, call in calls.items() for word in (name, *call)]


def wait_until_blocked(jvm: Jvm, count: int) -> None:
    wait_until(lambda: int(jvm.ask("blocked")) == count, "the plugins block")
    wait_until(lambda: procfs.is_idle(jvm.pid), "the JVM is idle")


def start(jdk: Jdk, calls: Calls, **options: Any) -> Jvm:
    """For plugins that block. It returns once they all have."""
    jvm = Jvm(jdk, "Plugins", *arguments(calls), **options)
    try:
        wait_until_blocked(jvm, len(calls))
    except BaseException:
        jvm.close()
        raise
    return jvm


def frames_in(thread: Json, library: Path) -> list[Json]:
    return [frame for frame in thread["frames"] if frame.get("module") == library.name]


def names_below_java(thread: Json) -> list[str]:
    """From the plugin's innermost frame to the last of CALLERS."""
    names = stacks.names(thread["frames"])
    assert "block_forever" in names and CALLERS[-1] in names, stacks.describe(thread)
    return names[names.index("block_forever") + 1:names.index(CALLERS[-1]) + 1]
