"""Files, lines and inlined C++ frames, from each place where debug info is kept."""
import shutil

import pytest

from harness import binaries, debugger, plugins, source_lines, stacks
from harness.privileges import needs_root
from harness.stacks import thread_named

NAMES = ["shop::checkout(void (*)())", "inlining_entry"]
INLINED_NAMES = ["shop::Till::ring(int) const", "void shop::pay<shop::Till>(shop::Till const&)"]


@pytest.fixture
def library(tmp_path):
    return plugins.build(tmp_path / "libinlining.so", "inlining.cpp")


@pytest.fixture
def original(library):
    """The library before a test took it apart."""
    return shutil.copy(library, library.with_name("original"))


def run_in(jdk, library, **options):
    return plugins.start(jdk, {"shopper": (library, "inlining_entry")}, **options)


def shopper(jvm, *args, **options):
    result = debugger.run("stack", jvm.pid, "--format", "json", *args, **options)
    thread = thread_named(debugger.json_lines(result.stdout)[0], "shopper")
    stacks.assert_complete(thread)
    return thread


def assert_full_detail(thread, library, original):
    assert stacks.names(plugins.frames_in(thread, library)) == INLINED_NAMES + NAMES
    source_lines.assert_equal_addr2line(source_lines.callers_in(thread, library.name), original)


def assert_only_names(thread, library, names):
    frames = plugins.frames_in(thread, library)
    assert stacks.names(frames) == names
    assert not any("file" in frame or "line" in frame for frame in frames)


@pytest.mark.parametrize("flags", [["-gdwarf-4"], ["-gdwarf-5"], ["-gz"]], ids=" ".join)
def test_small_dwarf_in_the_library_gives_lines_by_default(system_jdk, tmp_path, flags):
    library = plugins.build(tmp_path / "libinlining.so", "inlining.cpp", *flags)
    with run_in(system_jdk, library) as jvm:
        plain, detailed = shopper(jvm), shopper(jvm, "--lines")
    assert_full_detail(detailed, library, library)
    assert plugins.frames_in(plain, library) == \
        [frame for frame in plugins.frames_in(detailed, library) if not frame.get("inlined")]


def test_text_shows_the_inlined_frames_with_their_lines(system_jdk, library):
    with run_in(system_jdk, library) as jvm:
        frames = plugins.frames_in(shopper(jvm, "--lines"), library)
        text = debugger.run("stack", jvm.pid, "--thread", "shopper", "--lines").stdout
    lines = [line for line in text.splitlines() if "inlining.cpp" in line]
    assert len(lines) == len(INLINED_NAMES + NAMES)
    for frame, line in zip(frames, lines):
        assert frame["name"] in line and f"inlining.cpp:{frame['line']}" in line


@pytest.mark.parametrize("place", ["inlining.debug", ".debug/inlining.debug"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debuglink(system_jdk, tmp_path, place, build_id):
    library = plugins.build(tmp_path / "libinlining.so", "inlining.cpp",
                            f"-Wl,--build-id={build_id}")
    original = shutil.copy(library, tmp_path / "original")
    binaries.split_debug_info(library, tmp_path / place, link=True)
    with run_in(system_jdk, library) as jvm:
        assert_only_names(shopper(jvm), library, NAMES)
        assert_full_detail(shopper(jvm, "--lines"), library, original)

        # The debug file of another build, which has the same name.
        other = plugins.build(tmp_path / "other", "inlining.cpp", f"-Wl,--build-id={build_id}",
                              "-gdwarf-4")
        binaries.split_debug_info(other, tmp_path / place, link=False)
        assert_only_names(shopper(jvm, "--lines"), library, ["?", "inlining_entry"])


@needs_root
@pytest.mark.parametrize("side", ["target", "debugger"])
def test_build_id(system_jdk, library, original, tmp_path, side):
    """Only one side sees the debug file, through a mount of its own over /usr/lib/debug."""
    debug_file = tmp_path / "debug" / binaries.build_id_path(library).split("/debug/")[1]
    binaries.split_debug_info(library, debug_file, link=False)
    with_debug_files = [
        "unshare", "--mount", "sh", "-c",
        'mount -t overlay -o "lowerdir=$0:/usr/lib" overlay /usr/lib && exec "$@"', str(tmp_path)]
    launcher = [*with_debug_files, system_jdk.tool("java")] if side == "target" else []
    prefix = with_debug_files if side == "debugger" else []
    with run_in(system_jdk, library, launcher=launcher) as jvm:
        assert_only_names(shopper(jvm, prefix=prefix), library, NAMES)
        assert_full_detail(shopper(jvm, "--lines", prefix=prefix), library, original)


def test_mini_debug_info_gives_names(system_jdk, library):
    binaries.keep_only_mini_debug_info(library)
    assert ".symtab" not in binaries.sections(library)
    with run_in(system_jdk, library) as jvm:
        assert_only_names(shopper(jvm), library, NAMES)
        assert_only_names(shopper(jvm, "--lines"), library, NAMES)
