"""Heap walks of a JVM that is frozen while ZGC moves its objects."""
from pytest import mark, param

from harness import debugger, heaps
from harness.jvm import Jvm
from harness.waiting import wait_until

LINKS = 1_000_000
# The app stays under a tenth of this heap, so ZGC does not collect unasked.
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-XX:+UseZGC",
         "-XX:-ZProactive", "-Xmx1g", "-Xint", "-Xlog:gc+phases:file=gc.log"]


def histogram_during_relocation(jdk, flags):
    """None if the relocation was over before the JVM could be frozen."""
    with Jvm(jdk, "Relocating", str(LINKS), flags=[*FLAGS, *flags]) as jvm:
        markers = debugger.commands(jvm, "scanoops 0 ffffffffffffffff testapps.Relocating$Marker")
        (jvm.directory / "addresses").write_text("\n".join(markers.split()[::2]))
        log = jvm.directory / "gc.log"
        jvm.ask("collect")
        wait_until(lambda: "Pause Relocate Start" in log.read_text(), "objects begin to move",
                   poll_seconds=0.001)
        jvm.ask("lap")
        with jvm.stopped():
            return None if "Concurrent Relocate" in log.read_text() else heaps.jmap(jvm, "--histo")


@mark.parametrize("flags", [
    param([], id="to-other-pages", marks=mark.jdks(since=11)),
    param(["-XX:+ZStressRelocateInPlace"], id="in-place", marks=mark.jdks(since=17)),
])
def test_each_object_counts_once(jdk, flags):
    rows = heaps.histogram(wait_until(lambda: histogram_during_relocation(jdk, flags),
                                      "the JVM is frozen in a relocation"))

    assert rows["testapps.Relocating$Link"][0] == LINKS
    # A running thread still has their old addresses.
    assert rows["testapps.Relocating$Marker"][0] == 4
