"""A JVM in a container, seen from the host and from a debug container."""
import re

import pytest

from harness import containers, debugger, perf_maps, procfs, profiles, stacks, thread_print
from harness.containers import ContainedJvm, Root
from harness.privileges import WITHOUT_SYS_ADMIN, needs_root
from harness.stacks import frame_named, thread_named

pytestmark = needs_root


@pytest.fixture(scope="module")
def root(system_jdk):
    with Root(system_jdk) as root:
        yield root


@pytest.fixture(scope="module", params=containers.WAYS_IN)
def jvm(root, request):
    with ContainedJvm(root, "Parked", way_in=request.param) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def oracle(jvm):
    """Its thread ids are the JVM's own."""
    return thread_print.read_with_dump(jvm)[0]


def run_inside(jvm, *args):
    return debugger.run(*args, prefix=jvm.debug_container())


def assert_equals_jcmd(result, oracle, id_key):
    (dump,) = debugger.json_lines(result.stdout)
    assert result.stderr == ""
    assert len(oracle["recursion"].frames) > 300
    for name, expected in oracle.items():
        if expected.frames:
            thread = thread_named(dump, name)
            stacks.assert_complete(thread)
            assert (thread[id_key], thread_print.frames_of(thread)) == \
                (expected.nid, expected.frames), name
    # Only the library's file has the name of a static function.
    assert frame_named(thread_named(dump, "sandwich"), "sandwich_lower")["file"] == "sandwich.c"
    return dump


@pytest.mark.parametrize("prefix", [[], WITHOUT_SYS_ADMIN], ids=["root", "without-sys-admin"])
def test_stacks_from_the_host(jvm, oracle, prefix):
    result = debugger.run("stack", jvm.pid, "--format", "json", prefix=prefix)
    assert assert_equals_jcmd(result, oracle, "ns_nid")["pid"] == jvm.pid
    jvm.assert_unharmed()


def test_stacks_from_a_debug_container(jvm, oracle):
    dump = assert_equals_jcmd(run_inside(jvm, "stack", 1, "--format", "json"), oracle, "nid")
    assert dump["pid"] == 1
    assert not any("ns_nid" in thread for thread in dump["threads"])
    jvm.assert_unharmed()


def test_both_ids_of_every_thread_equal_the_kernels(jvm):
    with jvm.stopped():
        ours = {thread["nid"]: thread["ns_nid"] for thread in debugger.dump(jvm)["threads"]}
        assert ours == containers.ids_in_namespace(jvm.pid)
    assert ours[jvm.pid] == 1


def test_text_shows_both_ids(jvm, oracle):
    thread = thread_named(debugger.dump(jvm), "sleeper")
    lines = debugger.run("stack", jvm.pid, "--thread", "sleeper").stdout.splitlines()
    (header,) = [line for line in lines if '"sleeper"' in line]
    assert {thread["nid"], oracle["sleeper"].nid} <= set(map(int, re.findall(r"\b\d+\b", header)))


def test_findpc_names_a_thread_by_both_ids(jvm, oracle):
    expected = oracle["parker"]
    (nid,) = [outer for outer, inner in containers.ids_in_namespace(jvm.pid).items()
              if inner == expected.nid]
    locations = debugger.locations(jvm, expected.address,
                                   procfs.blocked_stack_pointer(jvm.pid, nid))
    assert [each["kind"] for each in locations] == ["java_thread", "thread_stack"]
    for thread in (each["thread"] for each in locations):
        assert (thread["name"], thread["nid"], thread["ns_nid"]) == ("parker", nid, expected.nid)


def test_list_from_the_host(jvm):
    listed = debugger.json_lines(debugger.run("list", "--format", "json").stdout)
    (entry,) = [each for each in listed if each["pid"] == jvm.pid]
    assert (entry["ns_pid"], entry["uid"], entry["main"]) == (1, 65534, "testapps.Parked")


def test_list_from_a_debug_container(jvm):
    (entry,) = debugger.json_lines(run_inside(jvm, "list", "--format", "json").stdout)
    assert (entry["pid"], entry["main"]) == (1, "testapps.Parked")


def test_sample_finds_java_threads_by_their_inner_ids(jvm):
    profile = profiles.sample(jvm, "--mode", "wall", "--thread", "sandwich", seconds=0.1)
    assert profile.share_in("[sandwich]", "sandwich_lower", "java.lang.Thread.run") == 1


def test_perfmap_writes_inside_and_outside(root, jvm):
    with perf_maps.usual_path(jvm.pid) as outside:
        debugger.run("perfmap", jvm.pid)
        assert " Interpreter\n" in outside.read_text()
        assert root.outside("/tmp/perf-1.map").read_text() == outside.read_text()
    root.outside("/tmp/perf-1.map").unlink()
