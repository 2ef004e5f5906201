"""What a core leaves out comes from the mapped files, if they are the right ones."""
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from harness import core_checks, cores, debugger, native_tools, procfs, stacks
from harness.core_checks import assert_same_threads, assert_warns, dump_and_warnings
from harness.core_layout import CoreLayout
from harness.jdks import Jdk
from harness.paths import APPS
from harness.waiting import TIMEOUT

LIBRARY = "libtestapps.so"


class Original(NamedTuple):
    """A JVM that ran from a JDK of its own, which has since been moved."""
    home: Path  # where the core says that it is
    moved_home: Path
    core: cores.Core
    core_with_libraries: cores.Core
    live: dict
    files: list[Path]


def copy_jdk(jdk, home):
    """The code is copied, since the kernel names a mapping by its real path; the rest is linked."""
    def copy(source, destination):
        if source.endswith((".so", "/java")):
            shutil.copy(source, destination)
        else:
            os.symlink(source, destination)

    shutil.copytree(jdk.home, home, copy_function=copy, ignore_dangling_symlinks=True,
                    ignore=shutil.ignore_patterns("jmods", "include", "man", "legal", "docs"))
    # The JDK's own folder is searched before java.library.path.
    shutil.copy(APPS / LIBRARY, find(home, "libjava.so").parent)
    return Jdk(home, jdk.version)


def find(home, name):
    return min(home.rglob(name), key=lambda path: "server" not in path.parts)


@pytest.fixture(scope="module")
def original(any_jdk):
    with cores.scratch() as directory:
        home, moved_home = directory / "a jdk", directory / "moved jdk"
        # A JDK from conda finds libraries such as zlib in its environment.
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LD_LIBRARY_PATH", str(any_jdk.home.parent))
            jvm = cores.small_jvm(copy_jdk(any_jdk, home), "Parked")
        with jvm:
            cores.freeze(jvm)
            live = debugger.dump(jvm)
            files = {Path(each.path) for each in procfs.mappings(jvm.pid) if each.path[:1] == "/"}
            core = cores.gcore(jvm, directory / "a core")
            core_with_libraries = cores.kernel_core(jvm, directory / "full", cores.WITH_LIBRARIES)
        home.rename(moved_home)
        yield Original(home, moved_home, core, core_with_libraries, live, sorted(files))


@pytest.fixture
def restored(original):
    """The JDK, back in its place. Its files are links: unlink one before changing it."""
    shutil.copytree(original.moved_home, original.home, symlinks=True, copy_function=os.link)
    yield original.home
    shutil.rmtree(original.home)


def replace(path, content):
    path.unlink()
    path.write_bytes(content)


def rebuilt(library):
    """The same library with another build-id, so that its symbols would still seem right."""
    notes = subprocess.run(["readelf", "--notes", library], check=True, text=True,
                           capture_output=True).stdout
    build_id = bytes.fromhex(re.findall(r"Build ID: (\w+)", notes)[0])
    return library.read_bytes().replace(build_id, build_id[::-1])


def assert_library_unused(dump, live):
    thread = stacks.thread_named(dump, "sandwich")
    frames = [frame for frame in thread["frames"] if frame.get("module") == LIBRARY]
    assert frames, stacks.describe(thread)
    # Only the file's .symtab has these.
    assert not {"sandwich_lower", "sandwich_upper"} & set(stacks.names(thread["frames"]))
    assert core_checks.java_scene(dump)["recursion"] == core_checks.java_scene(live)["recursion"]
    assert "testapps.Sandwich.descend" in stacks.names(thread["frames"])


def test_paths_with_spaces(original, restored):
    dump, warnings = dump_and_warnings(original.core.using("--exe", restored / "bin/java"))
    assert warnings == ""
    assert_same_threads(dump, original.live)
    pc = stacks.pc_of(stacks.frame_named(stacks.thread_named(dump, "sandwich"), "sandwich_lower"))
    assert debugger.location(original.core, pc)["module_path"] == str(find(restored, LIBRARY))


def test_replaced_library_is_named_and_not_used(original, restored):
    library = find(restored, LIBRARY)
    replace(library, rebuilt(library))
    dump, warnings = dump_and_warnings(original.core)
    assert_warns(warnings, library, "does not match")
    assert_library_unused(dump, original.live)


def test_replaced_libjvm_is_named(original, restored):
    libjvm = find(restored, "libjvm.so")
    replace(libjvm, (APPS / "other-jvm/libjvm.so").read_bytes())
    result = debugger.run("stack", *original.core.target, status=None)
    assert_warns(result.stderr, libjvm, "does not match")


def test_wrong_exe_is_named(original, restored):
    wrong = APPS / "allow-ptrace"
    dump, warnings = dump_and_warnings(original.core.using("--exe", wrong))
    assert_warns(warnings, wrong, "does not match")
    assert core_checks.java_scene(dump) == core_checks.java_scene(original.live)


def test_exe_serves_a_moved_launcher(original, restored):
    (restored / "bin/java").unlink()
    dump, warnings = dump_and_warnings(
        original.core.using("--exe", original.moved_home / "bin/java"))
    assert warnings == ""
    assert_same_threads(dump, original.live)


def test_each_missing_library_is_named(original, restored):
    missing = [find(restored, name) for name in (LIBRARY, "libjava.so", "libjli.so")]
    for library in missing:
        library.unlink()
    dump, warnings = dump_and_warnings(original.core)
    for library in missing:
        assert_warns(warnings, library, "missing")
    assert "libjvm.so" not in warnings
    assert_library_unused(dump, original.live)


def test_fifo_in_place_of_a_library(original, restored):
    library = find(restored, LIBRARY)
    library.unlink()
    os.mkfifo(library)
    dump, warnings = dump_and_warnings(original.core)
    assert_warns(warnings, library, "cannot be opened (Not a regular file)")
    assert_library_unused(dump, original.live)


def test_missing_libjvm_is_named_with_the_remedy(original):
    result = debugger.run("stack", *original.core.target, status=None)
    libjvm = find(original.moved_home, "libjvm.so").relative_to(original.moved_home)
    assert_warns(result.stderr, original.home / libjvm, "missing")
    assert "--sysroot" in result.stderr and "--lib-path" in result.stderr


def test_core_that_holds_the_libraries_needs_no_jdk(original):
    dump, warnings = dump_and_warnings(original.core_with_libraries)
    assert_warns(warnings, "libjvm.so", "missing")
    assert core_checks.java_scene(dump) == core_checks.java_scene(original.live)


def folders_of_moved_files(original):
    return sorted({str(original.moved_home / path.parent.relative_to(original.home))
                   for path in original.files if path.is_relative_to(original.home)})


def test_lib_path_serves_a_moved_jdk(original):
    folders = ["/no/such/folder", *folders_of_moved_files(original)]
    dump, warnings = dump_and_warnings(original.core.using("--lib-path", ":".join(folders)))
    assert warnings == ""
    assert_same_threads(dump, original.live)


def test_lib_path_passes_over_files_that_do_not_match(original, restored, tmp_path):
    library = find(restored, LIBRARY)
    (tmp_path / LIBRARY).write_bytes(rebuilt(library))
    replace(library, rebuilt(library))
    assert_same_threads(debugger.dump(original.core.using("--lib-path", f"{tmp_path}:{APPS}")),
                        original.live)


def test_sysroot_serves_a_core_from_another_machine(original):
    with cores.scratch() as root:
        for path in original.files:
            source = original.moved_home / path.relative_to(original.home) \
                if path.is_relative_to(original.home) else path
            inside = root / path.relative_to("/")
            inside.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, inside)
        dump, warnings = dump_and_warnings(original.core.using("--sysroot", root))
    assert warnings == ""
    # The machine's own debug files may have more names for what is in its libc.
    assert core_checks.java_scene(dump) == core_checks.java_scene(original.live)
    for thread in original.live["threads"]:
        found = core_checks.scene(dump)[thread["nid"]]
        stacks.assert_complete(found)
        assert [frame for frame in found["frames"] if frame.get("module") != "libc.so.6"] == \
            [frame for frame in thread["frames"] if frame.get("module") != "libc.so.6"]


@pytest.mark.parametrize("maker", cores.MAKERS)
def test_libraries_split_by_mprotect(any_jdk, maker):
    with cores.scratch() as directory, cores.small_jvm(any_jdk, "Patched") as jvm:
        cores.freeze(jvm)
        assert len([each for each in procfs.mappings(jvm.pid)
                    if each.path.endswith("/libjvm.so") and each.permissions == "rwxp"]) >= 2
        live = debugger.dump(jvm)
        dump, warnings = dump_and_warnings(cores.MAKERS[maker](jvm, directory / "core"))
    assert warnings == ""
    assert_same_threads(dump, live)
    for thread in dump["threads"]:
        stacks.assert_complete(thread)


def test_text_comes_from_the_file(jdk):
    with cores.scratch() as directory, cores.small_jvm(jdk, "Parked") as jvm:
        address = native_tools.address_of(jvm.pid, "libjvm.so", "JNI_CreateJavaVM")
        word = procfs.read_word(jvm.pid, address)
        core = cores.kernel_core(jvm, directory / "core")
        assert CoreLayout(core.path).offset_of(address) is None
        assert f"{word:#018x}" in debugger.commands(core, f"examine {address:#x}")


def test_memory_that_was_not_dumped_is_an_error_and_not_zeros(any_jdk):
    only_private_files = 0x14
    with cores.scratch() as directory, cores.small_jvm(any_jdk, "Parked") as jvm:
        core = cores.kernel_core(jvm, directory / "core", only_private_files)
        result = debugger.run("stack", *core.target, status=None)
    assert_warns(result.stderr, "not dumped")


def test_cds_archive_comes_from_the_file(jdk):
    with cores.scratch() as directory:
        archive = directory / "classes.jsa"
        classes = directory / "classes.txt"  # the usual list takes a minute under emulation
        classes.write_text("java/lang/Thread\njava/util/concurrent/locks/LockSupport\n")
        # A relocated archive has been written to, so it would be in the core.
        flags = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+IgnoreUnrecognizedVMOptions",
                 "-XX:ArchiveRelocationMode=0", f"-XX:SharedArchiveFile={archive}",
                 f"-XX:SharedClassListFile={classes}")
        subprocess.run([jdk.tool("java"), *flags, "-Xmx256m", "-Xshare:dump"], check=True,
                       capture_output=True, timeout=TIMEOUT)
        with cores.small_jvm(jdk, "Parked", flags=(*flags, "-Xshare:on")) as jvm:
            cores.freeze(jvm)
            live = debugger.dump(jvm)
            mapped = [each for each in procfs.mappings(jvm.pid) if each.path == str(archive)]
            core = cores.kernel_core(jvm, directory / "core")
        layout = CoreLayout(core.path)
        assert any(layout.offset_of(each.end - 1) is None for each in mapped)
        dump, warnings = dump_and_warnings(core)
        assert_same_threads(dump, live)
        if jdk.major < 11:  # it exports nothing that identifies its archive
            assert_warns(warnings, archive, "unchecked")
        else:
            assert warnings == ""
            archive.unlink()
            subprocess.run([jdk.tool("java"), *flags, "-XX:ObjectAlignmentInBytes=16",
                            "-Xmx256m", "-Xshare:dump"], check=True,
                           capture_output=True, timeout=TIMEOUT)
            assert_warns(debugger.run("stack", *core.target, status=None).stderr, archive,
                         "does not match")

        archive.unlink()
        assert_warns(debugger.run("stack", *core.target, status=None).stderr, archive, "missing")
