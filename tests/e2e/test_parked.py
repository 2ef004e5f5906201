"""Threads that stand still, on every JDK and in every execution mode."""
import itertools
import platform
import re

import pytest

from harness import apps, debugger, machine, native_tools, procfs, stacks, thread_print
from harness.jvm import Jvm
from harness.stacks import describe, pc_of, thread_named


@pytest.fixture(scope="module", params=apps.MODES)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def jvm(jdk, mode):
    with Jvm(jdk, "Parked", flags=apps.MODES[mode]) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def views(jvm):
    return thread_print.read_with_dump(jvm)


@pytest.fixture(scope="module")
def oracle(views):
    return views[0]


@pytest.fixture(scope="module")
def dump(views):
    return views[1]


@pytest.fixture(scope="module")
def frozen(jvm, views):
    """Several views of one instant, in which even the periodic threads stand still."""
    with jvm.stopped():
        return {"libdw": debugger.dump(jvm, "--unwinder", "libdw"),
                "libunwind": debugger.dump(jvm, "--unwinder", "libunwind"),
                "thread ids": procfs.thread_ids(jvm.pid),
                "eu-stack": native_tools.eu_stack(jvm.pid)}


def test_summary(jvm, dump):
    assert (dump["schema"], dump["pid"]) == (1, jvm.pid)
    assert dump["jvm"]["arch"] == platform.machine()
    assert dump["jvm"]["version"].startswith(jvm.jdk.version.split("-")[0])
    assert dump["pause_us"] > 0


def test_java_frames_and_lines_equal_jcmd(oracle, dump):
    assert len(oracle["recursion"].frames) > 300
    for name, expected in oracle.items():
        if expected.java_id:
            assert thread_print.frames_of(thread_named(dump, name)) == expected.frames, name


def test_java_threads_equal_jcmd(oracle, dump):
    for name, expected in oracle.items():
        if expected.frames:
            ours = thread_named(dump, name)
            assert (ours["java"], ours["nid"], int(ours["tid"], 16), ours["java_id"]) == \
                (True, expected.nid, expected.address, expected.java_id), name
            assert (ours["priority"], ours["daemon"], ours["state"], ours.get("state_detail")) == \
                (expected.priority, expected.daemon, expected.state, expected.state_detail), name


def test_frame_kinds_follow_the_mode(mode, dump):
    frames = [frame for frame in thread_named(dump, "recursion")["frames"]
              if frame.get("name") == "testapps.Parked.recurse"]
    kinds = {frame["kind"] for frame in frames}
    assert len(frames) == 300
    if mode == "Xint":
        assert kinds == {"interpreted"}
    elif mode == "Xcomp":
        assert "compiled" in kinds
    else:
        assert "interpreted" in kinds  # its outer calls came before any compilation


def test_every_thread_is_there_and_complete(frozen):
    threads = frozen["libdw"]["threads"]
    assert sorted(thread["nid"] for thread in threads) == sorted(frozen["thread ids"])
    for thread in threads:
        stacks.assert_complete(thread)


def test_no_thread_is_walked_past_its_first_frame(jvm, oracle, frozen):
    # Every thread but the process's first is born in clone and start_thread.
    birthplace = frozen["eu-stack"][oracle["VM Thread"].nid][-2:]
    for thread in frozen["libdw"]["threads"]:
        expected = frozen["eu-stack"][jvm.pid][-2:] if thread["nid"] == jvm.pid else birthplace
        assert [pc_of(frame) for frame in thread["frames"][-2:]] == expected, describe(thread)


def test_frames_of_blocked_threads_are_not_guesses(dump):
    for name in [*apps.THREAD_STATES, "sandwich", "recursion", "method-handle"]:
        thread = thread_named(dump, name)
        assert not any(frame.get("guessed") or frame.get("approximate")
                       for frame in thread["frames"]), describe(thread)


def test_native_frames_equal_eu_stack(mode, frozen):
    def is_beyond_eu_stack(frame):
        """Without CFI it needs frame pointers throughout, and on AArch64 those are not enough."""
        if machine.IS_AARCH64:
            return frame["kind"] != "native"
        return mode != "Xint" and "module" not in frame

    for thread in frozen["libdw"]["threads"]:
        ours, theirs = thread["frames"], frozen["eu-stack"][thread["nid"]]
        lost_at = next((i for i, frame in enumerate(ours) if is_beyond_eu_stack(frame)), None)
        assert [pc_of(frame) for frame in ours[:lost_at]] == theirs[:lost_at], describe(thread)
        assert lost_at != 0


def test_native_names_equal_nm(jvm, dump):
    callers = {(frame["module"], pc_of(frame), frame.get("name"))
               for thread in dump["threads"] for frame in thread["frames"][1:]
               if frame.get("module") in ("libjvm.so", "libjava.so", "libtestapps.so")}
    checked = 0
    for module, return_address, name in callers:
        if aliases := native_tools.names_at(jvm.pid, module, return_address - 1):
            assert name in aliases
            checked += 1
    assert checked >= 6  # the JNI library's, even if the JDK is stripped


def outline(thread):
    """The app's own frames, with each run of the VM's frames between them as one word."""
    def label(frame):
        if frame.get("module") == "libtestapps.so" or frame.get("name") == "call_stub":
            return frame["name"]
        if frame["kind"] in stacks.JAVA_KINDS:
            return frame["name"] if frame["name"].startswith("testapps.Sandwich.") else "java"
        return frame.get("module", frame["kind"])

    return [word for word, _ in itertools.groupby(map(label, thread["frames"]))]


@pytest.mark.parametrize("name, layers", [("sandwich", 2), ("deep-sandwich", 40)])
def test_jni_sandwich_is_in_exact_order(dump, name, layers):
    layer = ["sandwich_lower", "sandwich_upper", "Java_testapps_Sandwich_cross",
             "testapps.Sandwich.cross", "testapps.Sandwich.descend"]
    upcall = ["call_stub", "libjvm.so"]
    assert outline(thread_named(dump, name)) == [
        "libc.so.6", "block_forever", *(layer + upcall) * (layers - 1), *layer,
        "java", *upcall, "libc.so.6"]


def test_signal_frame_is_crossed(dump):
    assert outline(thread_named(dump, "in-signal-handler"))[:3] == \
        ["libc.so.6", "block_forever", "blocking_handler"]
    frames = thread_named(dump, "in-signal-handler")["frames"]
    names = stacks.names(frames)
    assert frames[names.index("blocking_handler") + 1]["kind"] == "signal"
    caller = names.index("Java_testapps_Native_blockInSignalHandler") + 1
    assert names[caller] == "testapps.Native.blockInSignalHandler"


def test_libunwind_agrees_with_libdw(frozen):
    assert stacks.threads_without_times(frozen["libunwind"]) == \
        stacks.threads_without_times(frozen["libdw"])


def clhsdb(jvm, *commands):
    """The answer to each command."""
    script = "".join(f"{command}\n" for command in [*commands, "quit"])
    return debugger.run("clhsdb", "--pid", jvm.pid, stdin=script).stdout.split("hsdb> ")[1:-1]


def test_clhsdb_findpc_agrees_with_jstack_on_each_java_frame(jvm, mode, views):
    """The first rows of OpenJDK's ClhsdbFindPC test, which takes its addresses from jstack -v."""
    (text,) = clhsdb(jvm, "jstack -v")
    frames = sorted(set(re.findall(
        r" - (testapps\.\w+)\.(\w+)\(.*pc=(0x\w+), Method\*=(0x\w+) \((\w+) frame", text)))
    assert {"Xcomp": "Compiled"}.get(mode, "Interpreted") in {frame[-1] for frame in frames}
    answers = iter(clhsdb(jvm, *(command for _, _, pc, method, _ in frames for command in
                                 (f"findpc {pc}", f"findpc {method}", f"whatis {method}"))))
    for holder, name, pc, method, kind in frames:
        answer = next(answers)
        assert answer.startswith(f"Address {int(pc, 16):#018x}: ")
        if kind == "Interpreted":
            assert "In interpreter codelet" in answer
        else:
            for part in ("In code in NMethod for ", f"{holder}.{name}", "content:", "oops:",
                         "frame size:"):
                assert part in answer
        for answer in (next(answers), next(answers)):
            assert f"Method {holder.replace('.', '/')}.{name}" in answer
            assert f"@{int(method, 16):#018x}" in answer


def test_clhsdb_findpc_names_the_method_of_a_compiled_pc(jvm, dump):
    frame = [frame for frame in thread_named(dump, "recursion")["frames"]
             if frame.get("name") == "testapps.Parked.recurse" and frame["kind"] != "inlined"][9]
    (answer,) = clhsdb(jvm, f"findpc {frame['pc']}")
    assert ("In code in NMethod for testapps/Parked.recurse" if frame["kind"] == "compiled"
            else "In interpreter codelet") in answer


def test_clhsdb_findpc_table(jvm, oracle):
    thread = oracle["parker"]
    method = int(jvm.ask("method-pointer"))
    table = {
        f"findpc {thread.address:#x}": "Is of type JavaThread",
        f"examine {thread.address:#x}": f"{procfs.read_word(jvm.pid, thread.address):#018x}",
        f"findpc {procfs.read_word(jvm.pid, thread.address):#x}": "vtable for JavaThread",
        f"findpc {procfs.blocked_stack_pointer(jvm.pid, thread.nid):#x}": "In java stack",
        f"mem -v {method:#x}/30": "In interpreter codelet: method entry point",
        "findpc 0x1234": "In unknown location",
    }
    for (command, expected), answer in zip(table.items(), clhsdb(jvm, *table), strict=True):
        assert expected in answer, command

    (answer,) = clhsdb(jvm, "findsym MaxJNILocalCapacity")
    (answer,) = clhsdb(jvm, "findpc " + re.findall(r"0x[0-9a-f]+", answer)[0])
    assert "MaxJNILocalCapacity" in answer


def test_the_jvm_is_unharmed(jvm, views, frozen):
    jvm.assert_unharmed()
