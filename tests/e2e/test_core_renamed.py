"""A library without a build-id, loaded under a random name and deleted, is found by contents."""
import os
import shutil
import zipfile
from typing import NamedTuple
from unittest import mock

import pytest

from harness import binaries, cores, stacks
from harness.core_checks import assert_warns, dump_and_warnings

LOADED = "libnative4711093.so"


class Taken(NamedTuple):
    right: bytes
    twin: bytes  # one instruction differs, and the name of the function
    other: bytes
    with_code: cores.Core
    without_code: cores.Core


@pytest.fixture(scope="module")
def taken(any_jdk):
    def build(name, step):
        return binaries.build(directory / f"{name}.so", "tools/waiting_library.c", "-shared",
                              "-fPIC", "-Wl,--build-id=none", f"-DNAME={name}", f"-DSTEP={step}")

    def core(dump_filter):
        shutil.copy(right, directory / LOADED)
        with mock.patch.dict(os.environ, LD_PRELOAD=str(directory / LOADED)), \
                cores.small_jvm(any_jdk, "Crowd", "1", "1") as jvm:
            (directory / LOADED).unlink()
            return cores.kernel_core(jvm, directory / f"core{dump_filter}", dump_filter)

    with cores.scratch() as directory:
        right, twin = build("right_wait", 3), build("wrong_wait", 5)
        other = build("wrong_loop", "getpid()")
        assert right.read_bytes()[64:1024] == twin.read_bytes()[64:1024]
        yield Taken(right.read_bytes(), twin.read_bytes(), other.read_bytes(),
                    core(cores.WITH_LIBRARIES), core(cores.WITHOUT_FILES))


def jar(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def names_and_warnings(core, place):
    dump, warnings = dump_and_warnings(core.using("--lib-path", place))
    return {name for thread in dump["threads"] for name in stacks.names(thread["frames"])
            if name and name.startswith(("right_", "wrong_"))}, warnings


def test_in_a_subdirectory_among_others(taken, tmp_path):
    (tmp_path / "linux x64").mkdir()
    (tmp_path / "linux x64/libnative.so").write_bytes(taken.right)
    (tmp_path / "copy").write_bytes(taken.right)
    (tmp_path / "a.so").write_bytes(taken.other)
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "fifo.so")
    names, warnings = names_and_warnings(taken.without_code, tmp_path)
    assert names == {"right_wait"}
    assert_warns(warnings, LOADED, "is taken to be", "its code is not in the core")


@pytest.mark.parametrize("place", ["", "app.jar"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_in_a_jar(taken, tmp_path, place, is_nested):
    path = jar(tmp_path / "app.jar", {"A.class": b"", "a/libnative.so": taken.twin,
                                      "b/libnative.so": taken.right})
    if is_nested:
        jar(path, {"BOOT-INF/lib/native.jar": path.read_bytes()})
    (tmp_path / "broken.jar").write_bytes(path.read_bytes()[:300])
    names, warnings = names_and_warnings(taken.with_code, tmp_path / place)
    assert names == {"right_wait"} and LOADED not in warnings


@pytest.mark.parametrize("name", ["libnative.so", LOADED])
def test_other_code_is_refused_under_any_name(taken, tmp_path, name):
    (tmp_path / name).write_bytes(taken.twin)
    names, warnings = names_and_warnings(taken.with_code, tmp_path)
    assert not names
    assert_warns(warnings, LOADED, "--lib-path")


def test_another_library_is_refused(taken, tmp_path):
    (tmp_path / "libnative.so").write_bytes(taken.other)
    names, warnings = names_and_warnings(taken.without_code, tmp_path)
    assert not names
    assert_warns(warnings, LOADED, "is missing")


def test_two_that_the_core_cannot_tell_apart_are_both_refused(taken, tmp_path):
    (tmp_path / "one.so").write_bytes(taken.twin)
    jar(tmp_path / "two.jar", {"libnative.so": taken.right})
    names, warnings = names_and_warnings(taken.without_code, tmp_path)
    assert not names
    assert_warns(warnings, LOADED, "one.so", "two.jar!/libnative.so", "neither is used")
