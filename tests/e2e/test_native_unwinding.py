"""Native code whose unwind data is unusual or missing, under both unwinders."""
import pytest

from harness import binaries, debugger, machine, native_tools, plugins, procfs, stacks
from harness import thread_print
from harness.plugins import CALLERS, CHAIN
from harness.stacks import describe, frame_named, pc_of, thread_named
from harness.waiting import wait_until

NO_EH_FRAME = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
CHAINS = {
    "plain": [],
    "debug-frame": NO_EH_FRAME,
    "split": [*NO_EH_FRAME, "-O2"],
    "no-cfi": [*NO_EH_FRAME, "-g0"],
    "frame-pointers": [*NO_EH_FRAME, "-g0", "-fno-omit-frame-pointer", "-DKEEP_FRAME_POINTER"],
}
SIGNALS = {"bare-restorer": "with_bare_restorer", "lower-stack": "on_lower_stack",
           "higher-stack": "on_higher_stack"}


@pytest.fixture(scope="module", params=["libdw", "libunwind"])
def unwinder(request):
    return ["--unwinder", request.param]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("plugins")


@pytest.fixture(scope="module")
def jvm(system_jdk, directory):
    calls = {name: (plugins.build(directory / f"lib{name}.so", "chain.c", *flags), "chain_entry")
             for name, flags in CHAINS.items()}
    assert ".debug_frame" in binaries.sections(directory / "libdebug-frame.so")
    binaries.split_debug_info(directory / "libsplit.so", directory / "split.debug", link=True)
    signals = plugins.build(directory / "libsignals.so", "signal_frames.c")
    calls |= {name: (signals, function) for name, function in SIGNALS.items()}
    with plugins.start(system_jdk, calls) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def dump(jvm, unwinder):
    return debugger.dump(jvm, *unwinder)


def guessed_names(thread):
    return stacks.names([frame for frame in thread["frames"] if frame.get("guessed")])


def test_java_frames_equal_jcmd_whatever_lies_above_them(jvm, dump):
    oracle = thread_print.read(jvm)
    for name in [*CHAINS, *SIGNALS]:
        assert thread_print.frames_of(thread_named(dump, name)) == oracle[name].frames, name


@pytest.mark.parametrize("name", ["plain", "debug-frame", "split"])
def test_eh_frame_and_debug_frame(dump, name):
    thread = thread_named(dump, name)
    stacks.assert_complete(thread)
    assert plugins.names_below_java(thread) == CHAIN + CALLERS
    assert not guessed_names(thread)


def test_no_cfi_leaves_a_marked_gap(dump):
    thread = thread_named(dump, "no-cfi")
    assert plugins.names_below_java(thread) == ["chain_inner", "?", *CALLERS[1:]]
    (gap,) = [frame for frame in thread["frames"] if frame["kind"] == "unknown"]
    assert "pc" not in gap and "libno-cfi.so" in gap["note"]
    assert (thread["complete"], thread["stop_reason"]) == (False, "gap")
    assert thread["frames"][-1]["pc"] == thread_named(dump, "plain")["frames"][-1]["pc"]


def test_a_gap_shows_in_text_and_fails_strict(jvm):
    text = debugger.run("stack", jvm.pid, "--thread", "no-cfi", "--strict", status=3).stdout
    assert text.index("chain_inner") < text.index("missing") < text.index("testapps.Plugins.call")
    debugger.run("stack", jvm.pid, "--thread", "plain", "--strict", status=0)


def test_frames_found_by_frame_pointer_are_marked_as_guesses(dump):
    thread = thread_named(dump, "frame-pointers")
    stacks.assert_complete(thread)
    assert plugins.names_below_java(thread) == CHAIN + CALLERS
    assert guessed_names(thread) == [*CHAIN[1:], CALLERS[0]], describe(thread)


@pytest.mark.parametrize("name", SIGNALS)
def test_signal_frame_is_crossed(dump, name):
    thread = thread_named(dump, name)
    stacks.assert_complete(thread)
    assert [frame["name"] if frame["kind"] == "native" else frame["kind"]
            for frame in thread["frames"]
            if frame["kind"] == "signal" or frame.get("module") == "libsignals.so"] == \
        ["handler", "signal", "interrupted", SIGNALS[name]]
    assert plugins.names_below_java(thread)[-3:] == CALLERS
    assert not guessed_names(thread)


def test_the_bare_restorer_is_the_librarys_own_and_has_no_symbol(jvm, dump):
    (frame,) = [each for each in thread_named(dump, "bare-restorer")["frames"]
                if each["kind"] == "signal"]
    assert frame["module"] == "libsignals.so"
    assert not native_tools.names_at(jvm.pid, "libsignals.so", pc_of(frame))


def test_vdso_frames_equal_eu_stack(launch, system_jdk, directory, unwinder):
    library = plugins.build(directory / "libclocks.so", "clocks.c")
    jvm = launch(system_jdk, "Plugins", *plugins.arguments({"clocks": (library, "read_clocks")}))
    vdso = next(each for each in procfs.mappings(jvm.pid) if each.path == "[vdso]")

    def caught_in_vdso():
        with jvm.stopped():
            thread = thread_named(debugger.dump(jvm, *unwinder), "clocks")
            if vdso.begin <= pc_of(thread["frames"][0]) < vdso.end:
                return thread, native_tools.eu_stack(jvm.pid)[thread["nid"]]

    thread, expected = wait_until(caught_in_vdso, "the thread is in the vDSO")
    stacks.assert_complete(thread)
    assert thread["frames"][0]["module"] == "[vdso]"
    depth = thread["frames"].index(frame_named(thread, CALLERS[0])) + 1
    if machine.IS_AARCH64:  # its vDSO has no unwind data, so eu-stack can skip a frame
        assert thread["frames"][depth - 3]["name"] in ("clock_gettime", "__clock_gettime")
        assert len(guessed_names(thread)) == depth - 3
    else:
        assert not guessed_names(thread)
        assert [pc_of(frame) for frame in thread["frames"][:depth]] == expected[:depth]
    assert stacks.names(thread["frames"][depth - 2:depth + 2]) == ["read_clocks", *CALLERS]
