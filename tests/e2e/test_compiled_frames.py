"""Each kind of compiled frame, under C1 and C2, as testapps.Shapes constructs it."""
import re

import pytest

from harness import apps, debugger, native_tools, stacks, thread_print, vm_log
from harness.jvm import Jvm
from harness.stacks import describe, frame_named, pc_of, thread_named

SHAPES = "testapps.Shapes."
GATE = "testapps.Shapes$Gate.pass"
DRIVER = "testapps.Shapes$Driver."


@pytest.fixture(scope="module", params=apps.COMPILERS)
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def jvm(jdk, compiler):
    flags = [*apps.SHAPES_FLAGS, *apps.COMPILERS[compiler], "-XX:+PrintCompilation"]
    with Jvm(jdk, "Shapes", flags=flags) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def views(jvm):
    return thread_print.read_with_dump(jvm)


@pytest.fixture(scope="module")
def dump(views):
    return views[1]


def kinds_and_names(thread, first, count):
    start = stacks.names(thread["frames"]).index(first)
    return [(frame["kind"], frame.get("name")) for frame in thread["frames"][start:start + count]]


def test_java_frames_and_lines_equal_jcmd(views):
    oracle, dump = views
    assert oracle["deoptimized"].frames
    for name, expected in oracle.items():
        if expected.frames:
            assert thread_print.frames_of(thread_named(dump, name)) == expected.frames, name


def test_every_thread_is_complete(dump):
    for thread in dump["threads"]:
        stacks.assert_complete(thread)


def test_inlined_frames(dump):
    thread = thread_named(dump, "inlined")
    assert kinds_and_names(thread, GATE, 4) == [
        ("interpreted", GATE), ("inlined", SHAPES + "inner"), ("inlined", SHAPES + "middle"),
        ("compiled", SHAPES + "outer")]
    chain = [frame_named(thread, SHAPES + name) for name in ("inner", "middle", "outer")]
    assert len({frame["pc"] for frame in chain}) == 1
    assert [frame["bci"] for frame in chain] == [1, 1, 1]  # each call follows a one-byte load


def test_findpc_gives_the_inline_chain(jvm, compiler, dump):
    thread = thread_named(dump, "inlined")
    chain = [frame_named(thread, SHAPES + name) for name in ("inner", "middle", "outer")]
    location = debugger.location(jvm, pc_of(chain[0]))
    assert (location["kind"], location["name"]) == ("nmethod", SHAPES + "outer")
    assert not location.get("approximate")
    keys = ("kind", "name", "file", "line", "bci")
    assert [[frame[key] for key in keys] for frame in location["frames"]] == \
        [[frame[key] for key in keys] for frame in chain]

    (text,) = debugger.findpc(jvm, pc_of(chain[0]))
    assert text.startswith("In code in NMethod for testapps/Shapes.outer(I)I")
    assert compiler in text
    for frame in chain:
        assert frame["name"] in text and f"Shapes.java:{frame['line']}" in text


def test_interpreted_frame_between_compiled_ones(dump):
    assert kinds_and_names(thread_named(dump, "mixed"), GATE, 4) == [
        ("interpreted", GATE), ("compiled", SHAPES + "compiledCallee"),
        ("interpreted", DRIVER + "relay"), ("compiled", SHAPES + "compiledCaller")]


def test_osr_frame(dump):
    frame = frame_named(thread_named(dump, "osr"), SHAPES + "longLoop")
    assert frame["kind"] == "compiled" and frame["osr"]


def test_deoptimized_frame(jvm, dump):
    frame = frame_named(thread_named(dump, "deoptimized"), SHAPES + "speculate")
    assert (frame["kind"], frame["deoptimized"], frame["bci"]) == ("compiled", True, 1)
    location = debugger.location(jvm, pc_of(frame))
    assert (location["name"], location["state"]) == (SHAPES + "speculate", "not entrant")
    assert not frame_named(thread_named(dump, "inlined"), SHAPES + "outer").get("deoptimized")


def test_native_wrapper(jvm, compiler, dump):
    if compiler == "C2" and jvm.jdk.major in (20, 22) and "blockIf" not in jvm.log():
        pytest.skip("without tiers, this JDK never compiles a native wrapper")
    thread = thread_named(dump, "native-wrapper")
    assert kinds_and_names(thread, "block_forever", 4) == [
        ("native", "block_forever"), ("native", "Java_testapps_Native_blockIf"),
        ("compiled", "testapps.Native.blockIf"), ("compiled", SHAPES + "callNative")]
    frame = frame_named(thread, "testapps.Native.blockIf")
    assert "line" not in frame
    location = debugger.location(jvm, pc_of(frame))
    assert location["native_wrapper"] and location["name"] == "testapps.Native.blockIf"


def test_runtime_stub_between_the_vm_and_compiled_code(compiler, dump):
    thread = thread_named(dump, "runtime-stub")
    at = stacks.names(thread["frames"]).index(SHAPES + "contend")
    vm, stub, caller = thread["frames"][at - 2:at + 1]
    assert (vm.get("module"), stub["kind"], caller["kind"]) == ("libjvm.so", "stub", "compiled"), \
        describe(thread)
    assert {"C1": "monitorenter", "C2": "complete_monitor_locking"}[compiler] in stub["name"]


@pytest.fixture(scope="module")
def by_frame_pointers(jvm, dump):
    with jvm.stopped():
        return native_tools.eu_stack(jvm.pid)


@pytest.mark.parametrize("name, callee, caller", [("runtime-stub", "contend", "callContend"),
                                                  ("native-write", "write", "callWrite")])
def test_callers_that_keep_no_frame_pointer(jvm, views, by_frame_pointers, name, callee, caller):
    """Tools that follow frame pointers, such as perf, lose these stacks after one Java frame."""
    oracle, dump = views
    thread = thread_named(dump, name)
    assert kinds_and_names(thread, SHAPES + callee, 2) == \
        [("compiled", SHAPES + callee), ("compiled", SHAPES + caller)]
    assert pc_of(frame_named(thread, SHAPES + caller)) not in by_frame_pointers[thread["nid"]]
    assert thread_print.frames_of(thread) == oracle[name].frames

    call_stub, call_helper, *rest = thread["frames"][stacks.names(thread["frames"]).index(
        "java.lang.Thread.run") + 1:]
    assert (call_stub["name"], call_helper["module"]) == ("call_stub", "libjvm.so")
    if native_tools.names_at(jvm.pid, "libjvm.so", pc_of(call_helper)):  # else it is stripped
        assert call_helper["name"].startswith("JavaCalls::call_helper(")
    start_thread_and_clone = by_frame_pointers[oracle["VM Thread"].nid][-2:]
    assert [pc_of(frame) for frame in rest[-2:]] == start_thread_and_clone


def test_jstack_and_findpc_agree_on_each_kind_of_frame(jvm):
    text = debugger.commands(jvm, "jstack -v")
    shown = {name: (int(pc, 16), kind) for name, pc, kind in re.findall(
        r" - testapps\.Shapes[.$]([\w.]+)\(.*pc=(0x\w+), Method\*=\w+ \((.*)\)", text)}
    for name, kind, answer in [
            ("compiledCallee", "Compiled frame", "NMethod for testapps/Shapes.compiledCallee("),
            ("Driver.relay", "Interpreted frame", "In interpreter codelet"),
            ("compiledCaller", "Compiled frame", "NMethod for testapps/Shapes.compiledCaller("),
            ("speculate", "Compiled frame [deoptimized]", "for testapps/Shapes.speculate(")]:
        assert shown[name][1] == kind
        assert answer in debugger.findpc(jvm, shown[name][0])[0]


def test_method_handle_frames(dump):
    frames = thread_named(dump, "method-handle")["frames"]
    names = stacks.names(frames)
    target, caller = names.index(SHAPES + "handleTarget"), names.index(SHAPES + "viaHandle")
    assert frames[caller]["kind"] == "compiled"
    between = frames[target + 1:caller]
    assert between and all(frame["name"].startswith("java.lang.invoke.") for frame in between)
    assert {frame["kind"] for frame in between} <= {"compiled", "inlined"}


def test_compile_id_tier_osr_and_state_equal_the_compilation_log(jvm, compiler, dump):
    frames = [frame for thread in dump["threads"] for frame in thread["frames"]
              if frame["kind"] == "compiled" and frame["name"].startswith(SHAPES)]
    assert len(frames) >= 8
    log = vm_log.compilations(jvm)
    for frame, location in zip(frames, debugger.locations(jvm, *map(pc_of, frames))):
        assert vm_log.Compilation(
            location["compile_id"], location["name"], location["tier"],
            location.get("osr_bci", -1), location["state"] == "in use") == log[frame["compile_id"]]
        assert location["name"] == frame["name"]
        assert (location["compiler"], frame["compiler"]) == (compiler, compiler)
        assert (frame["tier"], frame.get("osr")) == (location["tier"], location.get("osr"))


@pytest.mark.jdks(since=11)
def test_every_tier_equals_the_code_list(jdk, launch):
    jvm = launch(jdk, "Shapes", flags=["-Xbatch", "-XX:-UseCodeCacheFlushing"])
    pattern = r"^(\d+) ([1-4]) \d (testapps\.\w+\.\w+)\(\S* \[(0x\w+), (0x\w+) - (0x\w+)\]"
    listed = re.findall(pattern, jvm.jcmd("Compiler.codelist"), re.MULTILINE)
    assert {tier for _, tier, *_ in listed} >= {"3", "4"}
    locations = debugger.locations(jvm, *(int(entry[4], 16) for entry in listed))
    for (compile_id, tier, name, header, begin, _), location in zip(listed, locations):
        assert (location["compile_id"], location["tier"], location["name"]) == \
            (int(compile_id), int(tier), name)
        assert location["compiler"] == ("C2" if tier == "4" else "C1")
        assert (location["blob"]["range"]["begin"], location["blob"]["code"]["begin"]) == \
            (header, begin)
