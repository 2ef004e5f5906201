"""A libjvm without a symbol table or debug file, against the same JDK as it was shipped."""
import re

import pytest

from harness import apps, debugger, jdk_copies, native_tools, stacks, vm_log
from harness.jvm import Jvm
from harness.stacks import pc_of, thread_named

FLAGS = [*apps.SHAPES_FLAGS, *apps.COMPILERS["C2"], *vm_log.FLAGS]
THREADS = ["inlined", "osr", "method-handle", "mixed", "native-wrapper", "runtime-stub",
           "deoptimized"]


@pytest.fixture(scope="module")
def stripped(jdk):
    with jdk_copies.temporary(jdk) as copy:
        jdk_copies.strip_libjvm(copy)
        with Jvm(copy, "Shapes", flags=FLAGS) as jvm:
            yield jvm


@pytest.fixture(scope="module")
def shipped(jdk):
    with Jvm(jdk, "Shapes", flags=FLAGS) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def dump(stripped):
    return debugger.dump(stripped)


def generated_frames(dump, name):
    # The name of a hidden class differs from run to run.
    return [(frame["kind"], re.sub(r"(\$\$Lambda|/)[^.]*", "", frame["name"]), frame.get("bci"),
             frame.get("line"), frame.get("compiler"), frame.get("osr"), frame.get("deoptimized"))
            for frame in thread_named(dump, name)["frames"] if frame["kind"] != "native"]


def test_java_and_stub_frames_are_the_same(shipped, dump):
    expected = debugger.dump(shipped)
    for name in THREADS:
        assert generated_frames(dump, name) == generated_frames(expected, name), name


def test_every_thread_is_complete(dump):
    for thread in dump["threads"]:
        stacks.assert_complete(thread)


def classifications(jvm):
    """Of the code that the VM generates once, by the VM's name for it."""
    spans = [span for span in vm_log.stubs(jvm) + vm_log.codelets(jvm)
             if span.end > span.begin and not re.search("adapters|table stub", span.name)]
    locations = debugger.locations(jvm, *(span.begin for span in spans))
    return {(span.name, each["kind"], each.get("name")) for span, each in zip(spans, locations)}


def test_stubs_and_codelets_have_the_same_names(shipped, stripped):
    ours = classifications(stripped)
    assert len(ours) > 250
    assert ours == classifications(shipped)


def test_threads_and_methods_are_classified(stripped, dump):
    thread = thread_named(dump, "inlined")
    code = debugger.location(stripped, pc_of(stacks.frame_named(thread, "testapps.Shapes.outer")))
    method, owner = debugger.locations(stripped, int(code["method"], 16), int(thread["tid"], 16))
    assert (code["kind"], method["kind"], owner["kind"]) == ("nmethod", "method", "java_thread")
    assert (method["name"], owner["thread"]["name"]) == ("testapps.Shapes.outer", "inlined")


def test_native_frames_have_an_exported_name_or_none(stripped, dump):
    base = native_tools.module(stripped.pid, "libjvm.so").begin
    frames = [frame for thread in dump["threads"] for frame in thread["frames"][1:]
              if frame.get("module") == "libjvm.so"]
    for frame in frames:
        covering = native_tools.names_at(stripped.pid, "libjvm.so", pc_of(frame) - 1)
        assert frame.get("name") in (covering or {None}), frame
        assert int(frame["module_offset"], 16) == pc_of(frame) - base
    assert {"name" in frame for frame in frames} == {True, False}


def test_text_shows_module_and_offset(stripped, dump):
    text = debugger.run("stack", stripped.pid, "--thread", "inlined").stdout
    nameless = [frame for frame in thread_named(dump, "inlined")["frames"] if "name" not in frame]
    assert nameless
    for frame in nameless:
        assert f"{frame['module']}+{frame['module_offset']}" in text
