"""Virtual threads in the heap, and the deadlocks that they are in."""
import json
import re

import pytest
from pytest import mark, param

from harness import apps, cores, debugger, stacks
from harness.core_layout import PAGE, CoreLayout, overwrite
from harness.effort import scaled
from harness.jvm import Jvm
from harness.stacks import locks, thread_named
from harness.waiting import wait_until

pytestmark = pytest.mark.jdks(since=21)

COMPILING = [apps.TWO_CARRIERS, *apps.NO_SIGNING, *apps.SHAPES_FLAGS]
HEAPS = [
    param([*apps.COMPILERS["C1"], "-XX:+UseSerialGC"], id="C1-Serial"),
    param([*apps.COMPILERS["C2"], "-XX:+UseG1GC"], id="C2-G1"),
    param([*apps.COMPILERS["C2"], "-XX:+UseZGC"], id="Z"),
    param(["-XX:+UseZGC", "-XX:+ZGenerational"], id="generational-Z",
          marks=mark.jdks(since=21, until=22)),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah"),
    param(["-XX:+UseParallelGC", "-XX:+UseCompactObjectHeaders"], id="compact-headers",
          marks=mark.jdks(since=25)),
]

# Stack traces in Java leave these out, and have at most 1,024 frames.
HIDDEN = re.compile(r"\$\$Lambda|Continuation\.(enter|yield)|VThreadContinuation|Thread\.runWith"
                    r"|yieldContinuation")
MAX_TRACE = 1000


def traces_of_jcmd(jvm):
    path = jvm.directory / "threads.json"
    jvm.jcmd("Thread.dump_to_file", "-overwrite", "-format=json", str(path))
    containers = json.loads(path.read_text())["threadDump"]["threadContainers"]
    return {int(thread["tid"]): (thread["name"], [
        re.sub(r"^[\w.@-]*/+|\(Native Method\)", "", frame) for frame in thread["stack"]
        if not HIDDEN.search(frame)][:MAX_TRACE])
        for container in containers for thread in container["threads"]
        if any("VirtualThread.run(" in frame or "Virtuals.climb" in frame
               for frame in thread["stack"])}


def traces(dump):
    return {thread["java_id"]: (thread["name"], [
        frame["name"] + (f"({frame['file']}:{frame['line']})" if "line" in frame else "")
        for frame in stacks.java_frames(thread) if not HIDDEN.search(frame["name"])][:MAX_TRACE])
        for thread in dump["threads"] if thread["virtual"]}


def assert_is_the_waiting_scene(dump, jdk):
    for thread in dump["threads"]:
        stacks.assert_complete(thread)
    deep, compiled = thread_named(dump, "deep"), thread_named(dump, "compiled")
    assert stacks.names(deep["frames"]).count("testapps.Virtuals.climb") == 3000
    assert thread_named(dump, "sleeping")["state"] == "TIMED_WAITING"
    assert stacks.frame_named(compiled, "testapps.Shapes.inner")["kind"] == "inlined"
    assert locks(thread_named(dump, "lock-taker"))[0]["owner"] == "lock-owner"
    assert dump["deadlocks"] == []
    if jdk.major < 24:
        return
    (held,) = locks(thread_named(dump, "owner"))
    for name in ("contender", "compiled-contender"):
        (wanted,) = locks(thread_named(dump, name))
        assert (wanted["state"], wanted["address"], wanted["class"], wanted["owner"]) == \
            ("waiting_to_lock", held["address"], "testapps.Locks$Contended", "owner")
    assert [(lock["state"], lock["class"]) for lock in locks(thread_named(dump, "waiter"))] == \
        [("waiting_on", "testapps.Locks$Signal"), ("locked", "testapps.Locks$Signal")]


@pytest.mark.parametrize("flags", HEAPS)
def test_stacks_are_those_of_jcmd_while_collections_move_them(jdk, launch, flags):
    jvm = launch(jdk, "Virtuals", "waiting", flags=[*COMPILING, "-Xmx32m", *flags])
    before, expected = debugger.dump(jvm, "--virtual"), traces_of_jcmd(jvm)
    assert {"parked", "pooled", "adapted"} <= {name for name, _ in expected.values()}
    assert_is_the_waiting_scene(before, jdk)
    assert traces(before) == expected
    jvm.ask("collect-constantly")
    for dump in debugger.fully_searched_dumps(jvm, scaled(10), "--virtual"):
        assert_is_the_waiting_scene(dump, jdk)
        assert traces(dump) == expected


def test_a_core_has_them(jdk):
    with cores.small_jvm(jdk, "Virtuals", "waiting", flags=COMPILING) as jvm, \
            cores.scratch() as directory:
        expected = traces_of_jcmd(jvm)
        core = cores.kernel_core(jvm, directory / "core")
        assert traces(dump := debugger.dump(core, "--virtual")) == expected
        assert_is_the_waiting_scene(dump, jdk)
        assert not traces(debugger.dump(core))


def test_a_crowd_is_shown_on_request_and_folds(jdk, launch):
    jvm = launch(jdk, "Crowd", "300", "10", "meters", "virtual", flags=["-Xint"])
    assert not traces(debugger.dump(jvm))
    group = debugger.dump(jvm, "--virtual", "--group")["threads"][0]
    assert {each["name"] for each in group["members"]} == {f"worker-{i}" for i in range(300)}
    assert group["virtual"] and "nid" not in group
    text = debugger.run("stack", jvm.pid, "--virtual", "--thread", "worker-7").stdout
    assert re.search(r': 1 thread,.*\n\n"worker-7" #\d+ virtual WAITING \(parking\)\n', text)
    folded = debugger.run("stack", jvm.pid, "--virtual", "--format", "folded").stdout
    assert re.search(r"Parked.recurse.* 300\n", folded)


def test_untracked_threads_are_said_to_be_missing(jdk, launch):
    jvm = launch(jdk, "Virtuals", "waiting", flags=[*COMPILING, "-Djdk.trackAllThreads=false"])
    result = debugger.run("stack", jvm.pid, "--virtual", "--format", "json")
    (dump,) = debugger.json_lines(result.stdout)
    assert [name for name, _ in traces(dump).values()] == ["pooled"]
    assert "jdk.trackAllThreads" in result.stderr
    for each in (dump, debugger.dump(jvm)):
        assert "deadlocks" not in each and "trackAllThreads" in each["deadlock_search_incomplete"]


@pytest.mark.parametrize("scene, name", [("lock-cycle", "lock"), ("monitor-cycle", "monitor"),
                                         ("platform-cycle", "both")])
def test_deadlocks_are_found_without_being_asked(jdk, scene, name):
    members = [f"{name}-0", f"{name}-1"]
    with cores.small_jvm(jdk, "Virtuals", scene, flags=[apps.TWO_CARRIERS]) as jvm, \
            cores.scratch() as directory:
        assert f'which is held by "{name}-0"' in debugger.commands(jvm, "jstack")
        for dump in (debugger.dump(jvm), debugger.dump(cores.kernel_core(jvm, directory / "core"))):
            assert stacks.cycles(dump) == [members]
            assert [locks(thread_named(dump, each))[0]["owner"] for each in members] == \
                members[::-1]


@pytest.mark.parametrize("scene", ["lock-cycle", "monitor-cycle"])
def test_a_deadlock_in_a_crowd_shows_only_its_threads(jdk, launch, scene):
    if scene == "monitor-cycle" and jdk.major < 24:
        scene = "platform-cycle"  # pinned carriers would never start the crowd
    dump = debugger.dump(launch(jdk, "Virtuals", scene, "3000", flags=[apps.TWO_CARRIERS]))
    (cycle,) = stacks.cycles(dump)
    assert len(cycle) == 2 and "deadlock_search_incomplete" not in dump
    assert {each["name"] for each in dump["threads"] if each["virtual"]} - {"idle"} <= set(cycle)


def test_threads_that_change_carriers_are_neither_lost_nor_taken_for_dead(jdk, launch):
    jvm = launch(jdk, "Virtuals", "restless", flags=[apps.TWO_CARRIERS])
    rounds = ["--count", scaled(150), "--interval", "1ms"]
    for dump in debugger.dumps(jvm, "--virtual", *rounds):
        assert sorted(thread["name"] for thread in dump["threads"] if thread["virtual"]) == \
            [f"restless-{i}" for i in range(4)]
    for dump in debugger.dumps(jvm, *rounds):
        assert not dump.get("deadlocks")
        assert not any("owner_exited" in lock for lock in dump.get("contended_locks", []))


def test_a_wait_for_a_class_has_its_owner_or_leaves_the_search_incomplete(jdk, launch):
    def wait_of_the_user():
        dump = debugger.dump(jvm, "--virtual")
        return locks(thread_named(dump, "class-user")) and dump

    jvm = launch(jdk, "Virtuals", "class", flags=[apps.TWO_CARRIERS])
    dump = wait_until(wait_of_the_user, "it waits")
    wait = locks(thread_named(dump, "class-user"))[0]
    assert wait["state"] == "class_initialization"
    if "carrier" in thread_named(dump, "class-user"):
        assert wait["owner"] == "initializer"
    else:
        assert "deadlocks" not in dump and "deadlocks" not in debugger.dump(jvm)


@pytest.mark.jdks(since=24)
def test_damage_never_turns_a_deadlock_into_none(jdk):
    with cores.small_jvm(jdk, "Virtuals", "monitor-cycle", flags=[apps.TWO_CARRIERS]) as jvm, \
            cores.scratch() as directory:
        core = cores.kernel_core(jvm, directory / "core")
        layout = CoreLayout(core.path)
        lock = int(locks(thread_named(debugger.dump(core), "monitor-0"))[0]["address"], 16)
        pages = [((lock + step * PAGE) & -PAGE, PAGE) for step in range(-8, 9)]
        for address, size in [(lock, 8), *pages]:
            if (offset := layout.offset_of(address)) is None:
                continue
            intact = layout.bytes_at(offset, size)
            overwrite(core.path, offset, bytes(size))
            assert debugger.dump(core).get("deadlocks") != [], hex(address)
            overwrite(core.path, offset, intact)


def test_busy_threads_raise_no_false_alarm(jdk, launch):
    jvm = launch(jdk, "Workloads", "Virtual",
                 flags=["-Xmx32m", apps.TWO_CARRIERS, *apps.NO_SIGNING])
    for options in ([], ["--virtual"]):
        for dump in debugger.dumps(jvm, *options, "--count", scaled(100), "--interval", "1ms"):
            assert not dump.get("deadlocks") and "safepoint_held_up_by" not in dump
    jvm.assert_unharmed()


@pytest.mark.jdks(since=21, until=23)
@pytest.mark.parametrize("scene", ["starved-owner", "starved-taker", "starved-chain"])
def test_every_carrier_is_pinned(jdk, scene):
    with Jvm(jdk, "Virtuals", scene, flags=[apps.TWO_CARRIERS]) as jvm:
        dump, text = debugger.dump(jvm), debugger.run("stack", jvm.pid).stdout
    assert [(each["kind"], sorted(each["threads"])) for each in dump["deadlocks"]] == \
        [("pinned_carriers", ["pinned-0", "pinned-1", "starved"])]
    assert thread_named(dump, "pinned-0")["pinned"] == \
        ("waiting for a monitor" if scene == "starved-chain" else "holding a monitor")
    assert thread_named(dump, "starved")["awaits_carrier"]
    assert "Deadlock: every carrier is pinned" in text


@pytest.mark.jdks(since=21, until=23)
def test_a_free_carrier_means_no_deadlock(jdk, launch):
    jvm = launch(jdk, "Virtuals", "starved-owner",
                 flags=["-Djdk.virtualThreadScheduler.parallelism=3"])
    assert debugger.dump(jvm)["deadlocks"] == []
