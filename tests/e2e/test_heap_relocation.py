"""Heap walks under ZGC while objects move, and while a running thread has stale addresses."""
import re

from pytest import mark

from harness import apps, cores, debugger, heaps
from harness.conversation import conversation
from harness.core_layout import CoreLayout, overwrite
from harness.jvm import Jvm
from harness.waiting import wait_until

LINKS = 1_000_000
LINK_BYTES = 24
# The app stays under a tenth of this heap, so ZGC does not collect unasked.
FLAGS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UseZGC", "-XX:-ZProactive", "-Xmx1g", "-Xint",
         "-Xlog:gc+phases:file=gc.log"]


def marker_addresses(jvm):
    found = debugger.commands(jvm, "scanoops 0 ffffffffffffffff testapps.Relocating$Marker")
    return [int(word, 16) for word in found.split()[::2]]


def spin_with(jvm, addresses):
    (jvm.directory / "addresses").write_text("\n".join(map(str, addresses)))
    jvm.ask("spin")


def during_relocation(jdk, flags, look):
    """What `look` makes of the JVM. None if the relocation was over before it could be frozen."""
    with Jvm(jdk, "Relocating", str(LINKS), flags=[*FLAGS, *flags]) as jvm:
        spin_with(jvm, marker_addresses(jvm))
        log = jvm.directory / "gc.log"
        jvm.ask("start-collecting")
        wait_until(lambda: "Pause Relocate Start" in log.read_text(), "objects begin to move",
                   poll_seconds=0.001)
        jvm.ask("lap")
        with jvm.stopped():
            return None if "Concurrent Relocate" in log.read_text() else look(jvm)


@mark.jdks(since=17)
@mark.parametrize("flags", [[], ["-XX:+ZStressRelocateInPlace"]], ids=["elsewhere", "in-place"])
def test_each_object_counts_once(jdk, flags):
    rows = heaps.histogram(wait_until(
        lambda: during_relocation(jdk, flags, lambda jvm: heaps.jmap(jvm, "--histo")),
        "the JVM is frozen in a relocation"))

    assert rows["testapps.Relocating$Link"][0] == LINKS
    # A running thread still has their old addresses.
    assert rows["testapps.Relocating$Marker"][0] == 4


def test_an_address_printed_meanwhile_is_good_only_in_its_hold(system_jdk):
    def inspect_twice(jvm):
        with conversation(jvm) as ask:
            address = re.search(r"<(0x\w+)>", ask("pause", "where Finalizer"))[1]
            return ask(f"inspect {address}"), ask("resume", f"inspect {address}")

    # No collection is counted between the two.
    held, later = wait_until(lambda: during_relocation(system_jdk, [], inspect_twice),
                             "the JVM is frozen in a relocation")
    assert "instance of" in held and "is stale" in later


@mark.jdks(since=11, until=21)
@mark.parametrize("mask, links", [(-1, 101), (0xffffffff, 100)], ids=["coloured", "plain"])
def test_number_without_a_colour_is_no_reference(jdk, launch, mask, links):
    jvm = launch(jdk, "Relocating", "100", flags=["-XX:+UnlockExperimentalVMOptions", *FLAGS])
    dead_link = marker_addresses(jvm)[-1] - LINK_BYTES
    spin_with(jvm, [dead_link & mask, 0, 0, 0])

    assert heaps.histogram(heaps.jmap(jvm, "--histo"))["testapps.Relocating$Link"][0] == links


@mark.jdks(since=25, until=25)
def test_what_a_wrong_guess_leads_to_is_no_damage(jdk):
    next_offset, of_no_colour = 16, 0xf000
    with cores.scratch() as directory, \
            cores.small_jvm(jdk, "Relocating", "100", flags=[*apps.STILL_ZGC, "-Xint"]) as jvm:
        dead_link = marker_addresses(jvm)[-1] - LINK_BYTES
        spin_with(jvm, [dead_link, 0, 0, 0])
        core = cores.kernel_core(jvm, directory / "core", None)
        overwrite(core.path, CoreLayout(core.path).offset_of(dead_link + next_offset),
                  (dead_link << 13 | of_no_colour).to_bytes(8, "little"))

        text = heaps.jmap(core, "--histo")
        assert heaps.histogram(text)["testapps.Relocating$Link"][0] == 101
        assert "Incomplete" not in text
        text = heaps.jmap(core, "--binaryheap", "--dumpfile", directory / "dump")
        assert "Incomplete" not in text
