"""Files are looked up inside the container's root, and only regular ones are read.

The name of a static function tells which file was read: only an unstripped library or its debug
file has it, and the host's copies have it misspelt.
"""
import os
import shutil
import stat
from pathlib import Path

import pytest

from harness import binaries, containers, debugger, plugins, stacks
from harness.containers import ContainedJvm, Root
from harness.privileges import WITHOUT_SYS_ADMIN, needs_root

pytestmark = needs_root

READ_INSIDE = "chain_inner"
READ_ON_HOST = "hosts_inner"
NOT_READ = "?"
ZERO_DEVICE = os.makedev(1, 5)


@pytest.fixture(scope="module")
def root(system_jdk):
    with Root(system_jdk) as root:
        yield root


@pytest.fixture(scope="module")
def directory(root, tmp_path_factory):
    """It exists on both sides, with the same builds under the same names."""
    host = tmp_path_factory.mktemp("plugins")
    plugins.build(host / "libwhole.so", "chain.c")
    split = plugins.build(host / "libsplit.so", "chain.c", "-O2")
    binaries.split_debug_info(split, host / "split.debug", link=True)
    for name in ("libwhole.so", "libsplit.so", "split.debug"):
        root.add(host / name, f"/spare/{name}")
        if name != "libsplit.so":
            binaries.replace_bytes(host / name, READ_INSIDE.encode(), READ_ON_HOST.encode())
    return host


@pytest.fixture(scope="module", params=containers.WAYS_IN)
def jvm(root, directory, request):
    calls = {name: (directory / f"lib{name}.so", "chain_entry") for name in ("whole", "split")}
    for library, _ in calls.values():
        root.add(root.outside(f"/spare/{library.name}"), library)
    with ContainedJvm(root, "Plugins", *plugins.arguments(calls), way_in=request.param) as jvm:
        plugins.wait_until_blocked(jvm, len(calls))
        yield jvm


def names_seen(jvm, thread_name):
    """From the host and from a debug container. CAP_SYS_ADMIN would spare us the lookup."""
    names = set()
    for pid, prefix in [(jvm.pid, WITHOUT_SYS_ADMIN), (1, jvm.debug_container())]:
        result = debugger.run("stack", pid, "--lines", "--format", "json", prefix=prefix)
        (dump,) = debugger.json_lines(result.stdout)
        thread = stacks.thread_named(dump, thread_name)
        stacks.assert_complete(thread)
        names.add(plugins.names_below_java(thread)[0])
    return names


def link_through_directory(path, host_file):
    gate = path.with_name("gate")
    gate.unlink(missing_ok=True)
    gate.symlink_to(host_file.parent)
    path.symlink_to(f"gate/{host_file.name}")


# Each takes the place to fill, and a file that only the host has.
INTRUDERS = {
    "absolute-link": lambda path, host_file: path.symlink_to(host_file),
    "climbing-link": lambda path, host_file: path.symlink_to("../" * 30 + str(host_file)),
    "directory-link": link_through_directory,
    "proc-link": lambda path, host_file: path.symlink_to(f"/proc/self/root{host_file}"),
    "link-loop": lambda path, _: path.symlink_to(path.name),
    "fifo": lambda path, _: os.mkfifo(path),
    "device": lambda path, _: os.mknod(path, stat.S_IFCHR | 0o666, ZERO_DEVICE),
}


@pytest.fixture(params=["library", "debuglink", "build-id"])
def place(request, jvm, root, directory):
    """A thread, the name of the file that names its frames, and the vacated place of that file."""
    thread, name, inside = {
        "library": ("whole", "libwhole.so", directory / "libwhole.so"),
        "debuglink": ("split", "split.debug", directory / "split.debug"),
        "build-id": ("split", "split.debug", binaries.build_id_path(directory / "libsplit.so")),
    }[request.param]
    path = root.outside(inside)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    yield thread, name, path
    path.unlink(missing_ok=True)


def test_a_library_is_read_inside_the_root(jvm):
    assert names_seen(jvm, "whole") == {READ_INSIDE}


def test_the_hosts_file_of_the_same_path_is_not_read(jvm, place):
    thread, _, _ = place
    assert names_seen(jvm, thread) == {NOT_READ}


def test_an_absolute_link_is_followed_inside_the_root(jvm, place):
    thread, name, path = place
    path.symlink_to(f"/spare/{name}")
    assert names_seen(jvm, thread) == {READ_INSIDE}


@pytest.mark.parametrize("intruder", INTRUDERS)
def test_anything_else_is_passed_over(jvm, directory, place, intruder, tmp_path):
    thread, name, path = place
    INTRUDERS[intruder](path, Path(shutil.copy(directory / name, tmp_path)))
    assert names_seen(jvm, thread) == {NOT_READ}
