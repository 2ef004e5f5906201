"""HotSpot's own files, lines and inlined frames, from Debian's openjdk-17-dbg."""
import pytest

from harness import binaries, debugger, jdk_copies, jdks, source_lines, stacks
from harness.jvm import Jvm

NAME = "17-dbg"

pytestmark = pytest.mark.jdks(named=NAME)


@pytest.fixture(scope="module")
def debug_file(jdk):
    path = binaries.build_id_path(jdk_copies.libjvm(jdk))
    return jdks.CACHE / NAME / "root" / path.removeprefix("/")


@pytest.fixture(scope="module")
def dumps(jdk, debug_file):
    """Of one instant, without and with --lines."""
    with jdk_copies.temporary(jdk) as copy:
        # The package is not installed, so it is found by libjvm's debuglink.
        libjvm = jdk_copies.libjvm(copy)
        libjvm.with_name(binaries.debuglink(libjvm)).symlink_to(debug_file)
        with Jvm(copy, "Parked") as jvm, jvm.stopped():
            return debugger.dump(jvm), debugger.dump(jvm, "--lines")


def test_every_frame_in_libjvm_equals_addr2line(dumps, debug_file):
    callers = {}
    for thread in dumps[1]["threads"]:
        callers |= source_lines.callers_in(thread, "libjvm.so")
    assert len(callers) > 40 and max(map(len, callers.values())) >= 3
    source_lines.assert_equal_addr2line(callers, debug_file)


def test_lines_only_add_detail(dumps):
    def outline(thread):
        return [(frame["pc"], frame.get("name")) for frame in thread["frames"]
                if not frame.get("inlined")]

    for plain, detailed in zip(*(dump["threads"] for dump in dumps), strict=True):
        stacks.assert_complete(detailed)
        assert outline(detailed) == outline(plain)
        assert not any("line" in frame for frame in plain["frames"]
                       if frame.get("module") == "libjvm.so")
