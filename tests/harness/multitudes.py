"""The Multitude app: a JVM with very many of one kind of thing."""
from typing import Sequence

from harness.jdks import Jdk
from harness.jvm import Jvm

LANDMARK = "testapps.Multitude$Landmark"  # it has one instance
LINK = "testapps/MultitudeClasses$Link"

_FLAGS = {
    "nmethods": ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m",
                 "-XX:CompileCommand=quiet", f"-XX:CompileCommand=compileonly,{LINK}*.run"],
    # A kernel core holds the whole stack of each thread, if only as a hole.
    **dict.fromkeys(["threads", "stacks", "waiters", "deadlocks"], ["-Xss256k"]),
}


def start(jdk: Jdk, kind: str, count: int, *args: str, flags: Sequence[str] = ()) -> Jvm:
    return Jvm(jdk, "Multitude", kind, str(count), *args,
               flags=["-Xmx1g", *_FLAGS.get(kind, []), *flags])
