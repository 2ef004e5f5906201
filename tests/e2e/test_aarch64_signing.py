"""Signed return addresses, live and in cores. Without the feature, the same code signs nothing."""
import struct
from typing import NamedTuple

import pytest

from harness import apps, core_checks, cores, debugger, machine, plugins, procfs, stacks
from harness import thread_print
from harness.core_layout import CoreLayout, overwrite
from harness.stacks import frame_named, pc_of, thread_named

pytestmark = pytest.mark.aarch64

PROTECTIONS = {"standard": "standard", "b-key": "pac-ret+leaf+b-key"}
ADDRESS_BITS = (1 << 48) - 1
NT_ARM_PAC_MASK = 0x406


class Scene(NamedTuple):
    live: dict
    others: dict  # the same instant, seen in other ways
    return_addresses: dict  # by thread name: the words of its stack that lead to a frame's pc
    located: dict  # by those words


def edited(core, path, old, new):
    """A copy with other bytes in its notes."""
    layout = CoreLayout(core.path)
    notes = layout.bytes_at(layout.notes.offset, layout.notes.file_size)
    assert (old in notes and old != new) == machine.SIGNS_RETURN_ADDRESSES
    copy = cores.copy(core, path)
    overwrite(copy.path, layout.notes.offset, notes.replace(old, new))
    return copy


def without_mask(core, path):
    return edited(core, path, *(struct.pack("<III6s", 6, 16, kind, b"LINUX")
                                for kind in (NT_ARM_PAC_MASK, 0x7777)))


def with_only_the_mask(core, path):
    """Without the capability, the mask is not inferred, so only the note can give it."""
    return edited(core, path, *(struct.pack("<QQ", machine.AT_HWCAP, bits) for bits in (
        machine.CAPABILITIES, machine.CAPABILITIES & ~machine.SIGNING)))


def return_addresses_on_stack(jvm, thread):
    sp = procfs.blocked_stack_pointer(jvm.pid, thread["nid"])
    end = next(each.end for each in procfs.mappings(jvm.pid) if each.begin <= sp < each.end)
    pcs = {pc_of(frame) for frame in thread["frames"]}
    return {word for word in procfs.read_words(jvm.pid, sp, (end - sp) // 8)
            if word & ADDRESS_BITS in pcs}


def scene_of(jvm, names):
    cores.freeze(jvm)
    live = debugger.dump(jvm)
    words = {name: return_addresses_on_stack(jvm, thread_named(live, name)) for name in names}
    asked = sorted(set().union(*words.values()))
    located = dict(zip(asked, debugger.locations(jvm, *asked)))
    others = {"libunwind": debugger.dump(jvm, "--unwinder", "libunwind")}
    with cores.scratch() as directory:
        core = cores.kernel_core(jvm, directory / "core")
        others["core"] = debugger.dump(core)
        for edit in (without_mask, with_only_the_mask):
            others[edit.__name__] = debugger.dump(edit(core, directory / edit.__name__))
    return Scene(live, others, words, located)


def assert_signed_as_the_processor_can(scene, name, frames):
    """One signature in 128 is zero by chance, so this asks for one among several."""
    pcs = {pc_of(frame) for frame in frames}
    words = {word for word in scene.return_addresses[name] if word & ADDRESS_BITS in pcs}
    assert len(pcs) >= 3 and {word & ADDRESS_BITS for word in words} == pcs
    assert any(word > ADDRESS_BITS for word in words) == machine.SIGNS_RETURN_ADDRESSES


def assert_all_views_agree(scene):
    for thread in scene.live["threads"]:
        stacks.assert_complete(thread)
    for dump in scene.others.values():
        core_checks.assert_same_threads({"threads": [
            thread for thread in dump["threads"] if thread["java"]]}, {"threads": [
                thread for thread in scene.live["threads"] if thread["java"]]})
        for thread in dump["threads"]:
            stacks.assert_complete(thread)


@pytest.fixture(scope="module")
def native(any_jdk, tmp_path_factory):
    directory = tmp_path_factory.mktemp("plugins")
    calls = {name: (plugins.build(directory / f"lib{name}.so", "chain.c",
                                  f"-mbranch-protection={protection}"), "chain_entry")
             for name, protection in PROTECTIONS.items()}
    with cores.small_jvm(any_jdk, "Plugins", *plugins.arguments(calls)) as jvm:
        plugins.wait_until_blocked(jvm, len(calls))
        return scene_of(jvm, calls)


@pytest.mark.parametrize("name", PROTECTIONS)
def test_native_code(native, name):
    thread = thread_named(native.live, name)
    assert plugins.names_below_java(thread) == plugins.CHAIN + plugins.CALLERS
    assert not any(frame.get("guessed") for frame in thread["frames"])
    callers = [frame_named(thread, each) for each in [*plugins.CHAIN[1:], plugins.CALLERS[0]]]
    assert_signed_as_the_processor_can(native, name, callers)


def test_native_code_in_every_view(native):
    assert_all_views_agree(native)


def test_findpc_takes_a_signed_address(native):
    names = {pc_of(frame): frame.get("name") for thread in native.live["threads"]
             for frame in thread["frames"] if frame.get("module", "").startswith("libstandard")}
    words = [word for word in native.located if word & ADDRESS_BITS in names]
    assert len(words) >= 3
    for word in words:
        location = native.located[word]
        assert location["name"] == names[word & ADDRESS_BITS]
        assert location.get("unsigned_address") == \
            (f"{word & ADDRESS_BITS:#018x}" if word > ADDRESS_BITS else None)


@pytest.mark.jdks(since=21)
def test_java_code(jdk):
    flags = [*apps.SHAPES_FLAGS, "-XX:UseBranchProtection=pac-ret"]
    if jdk.major == 21:  # it cannot yet sign the frames of virtual threads
        flags += ["-XX:+UnlockExperimentalVMOptions", "-XX:-VMContinuations"]
    with cores.small_jvm(jdk, "Shapes", flags=flags) as jvm:
        thread_print.assert_stacks_agree(jvm)
        scene = scene_of(jvm, ["mixed"])
    frames = stacks.java_frames(thread_named(scene.live, "mixed"))[1:]
    assert {"compiled", "interpreted"} <= {frame["kind"] for frame in frames}
    assert_signed_as_the_processor_can(scene, "mixed", frames)
    assert_all_views_agree(scene)
