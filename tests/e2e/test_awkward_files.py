"""JDKs whose files are gone, replaced or oddly placed."""
import shutil
import subprocess

import pytest

from harness import binaries, debugger, jdk_copies, native_tools, plugins, stacks, thread_print
from harness.privileges import BOUND_BY_MODES, WITHOUT_SYS_ADMIN, needs_root
from harness.stacks import thread_named


@pytest.fixture
def copy(system_jdk):
    with jdk_copies.temporary(system_jdk, "my java (old) 1.0") as copy:
        yield copy


def delete(libjvm):
    libjvm.unlink()


def replace_by_another_build(libjvm):
    """The hardest kind to notice: only its build-id and the names of its functions differ."""
    binaries.change_build_id(libjvm)
    binaries.replace_bytes(libjvm, b"JVM_", b"NEW_")


def dump_before_and_after(jvm, change, prefix):
    with jvm.stopped():
        before = debugger.dump(jvm)
        change(jdk_copies.libjvm(jvm.jdk))
        result = debugger.run("stack", jvm.pid, "--format", "json", prefix=prefix)
    (after,) = debugger.json_lines(result.stdout)
    return stacks.threads_without_times(before), stacks.threads_without_times(after), result.stderr


@needs_root
@pytest.mark.parametrize("change", [delete, replace_by_another_build])
def test_with_sys_admin_a_changed_libjvm_costs_nothing(launch, copy, change):
    before, after, warnings = dump_before_and_after(launch(copy, "Parked"), change, [])
    assert (after, warnings) == (before, "")


@pytest.mark.parametrize("change", [delete, replace_by_another_build])
def test_without_sys_admin_it_costs_only_unexported_names(launch, copy, change):
    jvm, libjvm = launch(copy, "Parked"), jdk_copies.libjvm(copy)
    exported = binaries.exported_names(libjvm)
    before, after, warnings = dump_before_and_after(jvm, change, WITHOUT_SYS_ADMIN)
    assert f"{libjvm} was deleted or replaced" in warnings
    for old, new in zip(before, after, strict=True):
        stacks.assert_complete(new)
        for old_frame, new_frame in zip(old["frames"], new["frames"], strict=True):
            if old_frame.get("module") == "libjvm.so" and "name" not in new_frame:
                assert old_frame.get("name") not in exported
                assert new_frame["pc"] == old_frame["pc"]
            else:
                assert new_frame == old_frame
        if stacks.java_frames(old):
            assert {**new, "frames": []} == {**old, "frames": []}


def test_a_library_that_cannot_be_read_is_named_with_the_cause(launch, copy):
    libjvm = jdk_copies.libjvm(copy)
    jvm = launch(copy, "Parked")
    libjvm.chmod(0)
    warnings = debugger.run("stack", jvm.pid, prefix=BOUND_BY_MODES).stderr
    assert f"{libjvm} cannot be opened (Permission denied)" in warnings


@needs_root
def test_so_is_one_that_another_file_hides(launch, copy, tmp_path):
    libjvm = jdk_copies.libjvm(copy)
    jvm = launch(copy, "Parked", launcher=["unshare", "--mount", copy.tool("java")])
    other = shutil.copy(libjvm.parents[1] / "libjava.so", tmp_path)
    subprocess.run(["nsenter", f"--mount=/proc/{jvm.pid}/ns/mnt", "mount", "--bind", other, libjvm],
                   check=True)
    warnings = debugger.run("stack", jvm.pid, prefix=WITHOUT_SYS_ADMIN).stderr
    assert f"{libjvm} is not the file that the JVM has loaded" in warnings


def test_paths_with_spaces(copy, tmp_path):
    library = plugins.build(tmp_path / " two  spaces /lib chain (deleted).so", "chain.c")
    binaries.split_debug_info(library, library.with_name("its debug file"), link=True)
    with plugins.start(copy, {"spaced": (library, "chain_entry")}) as jvm:
        result = debugger.run("stack", jvm.pid, "--format", "json", prefix=WITHOUT_SYS_ADMIN)
        export = debugger.location(jvm, native_tools.address_of(jvm.pid, "libjvm.so", "JVM_GC"))
    thread = thread_named(debugger.json_lines(result.stdout)[0], "spaced")
    assert result.stderr == ""
    stacks.assert_complete(thread)
    assert stacks.names(plugins.frames_in(thread, library)) == plugins.CHAIN
    assert (export["name"], export["module_path"]) == ("JVM_GC", str(jdk_copies.libjvm(copy)))


def test_jlinked_runtime(launch, system_jdk, tmp_path):
    if system_jdk.major == 8:
        pytest.skip("JDK 8 has no jlink")
    home = tmp_path / "runtime"
    binaries.tool(system_jdk.tool("jlink"), "-J-XX:TieredStopAtLevel=1", "--add-modules=java.base",
                  "--strip-debug", "--output", home)
    jvm = launch(system_jdk, "Parked", launcher=[str(home / "bin/java")])
    assert native_tools.module(jvm.pid, "libjvm.so").path.startswith(str(home))
    dump = thread_print.assert_stacks_agree(jvm)
    # jlink has removed the line tables of the JDK's classes, but not of the app's.
    frames = stacks.java_frames(thread_named(dump, "parker"))
    assert {frame["name"].split(".")[0] for frame in frames if "line" in frame} == {"testapps"}
