"""What each frame holds or waits for, and who owns it."""
import re

import pytest
from pytest import mark, param

from harness import apps, cores, debugger, stacks, thread_print
from harness.effort import scaled
from harness.jvm import Jvm
from harness.stacks import locks, thread_named
from harness.waiting import wait_until

OUTER, CONTENDED, SIGNAL = (f"testapps.Locks${name}" for name in ("Outer", "Contended", "Signal"))
REENTRANT = "java.util.concurrent.locks.ReentrantLock$NonfairSync"

# For each thread that waits: its state, the lock's class and its owner.
WAITS = {
    "wants-outer": ("waiting_to_lock", OUTER, "nested"),
    "wants-class": ("waiting_to_lock", "java.lang.Class for testapps.Locks", "methods"),
    **{f"contender-{i}": ("waiting_to_lock", CONTENDED, "owner") for i in range(3)},
    "waiter": ("waiting_on", SIGNAL, None),
    "notified": ("waiting_to_relock", SIGNAL, "notifier"),
    "jni-contender": ("waiting_to_lock", CONTENDED, "jni-owner"),
    **{f"lock-taker-{i}": ("parked_for", REENTRANT, "lock-owner") for i in range(2)},
    "reader": ("parked_for", "java.util.concurrent.locks.ReentrantReadWriteLock$NonfairSync",
               "writer"),
    "abandoned": ("parked_for", REENTRANT, None),
    "latched": ("parked_for", "java.util.concurrent.CountDownLatch$Sync", None),
    "class-user": ("class_initialization", "testapps.Locks$SlowClass", "initializer"),
}

RELOCKED = {"testapps.Relocking.outer": OUTER, "testapps.Relocking.contended": CONTENDED}

C1, C2 = ([*apps.WARM_LOCKS_FLAGS, *apps.COMPILERS[name]] for name in ("C1", "C2"))
SCHEMES = [
    param(C1, id="C1"),
    param(C2, id="C2"),
    param([*C2, "-XX:-UseCompressedOops"], id="wide-oops"),
    param([*C2, *apps.STILL_ZGC], id="Z", marks=mark.jdks(since=17)),
    param([*C2, "-XX:+UseBiasedLocking", "-XX:BiasedLockingStartupDelay=0"], id="biased",
          marks=mark.jdks(until=17)),
    param(["-XX:LockingMode=0"], id="monitors-only", marks=mark.jdks(since=21, until=25)),
    param(["-XX:LockingMode=1"], id="stack-locks", marks=mark.jdks(since=23, until=25)),
    param(["-XX:LockingMode=2"], id="lock-stacks", marks=mark.jdks(since=21, until=22)),
    param(["-XX:+UseCompactObjectHeaders"], id="monitor-table", marks=mark.jdks(since=24)),
]


def start(jdk, flags=()):
    warm = ["warm"] if "-Xbatch" in flags else []
    return Jvm(jdk, "Locks", *warm, flags=["-XX:+UnlockExperimentalVMOptions", *flags])


@pytest.fixture(scope="module")
def jvm(jdk):
    with start(jdk) as jvm:
        yield jvm


def waits_in(dump):
    first = {name: (locks(thread_named(dump, name)) or [{}])[0] for name in WAITS}
    return {name: (lock.get("state"), lock.get("class"), lock.get("owner"))
            for name, lock in first.items()}


def settled_dump(jvm):
    """Java code cannot tell when a thread has begun to wait for a class."""
    return wait_until(lambda: (dump := debugger.dump(jvm))
                      and locks(thread_named(dump, "class-user")) and dump, "class-user waits")


def comparable(jdk, name, lines):
    """Without what the JDK leaves out or gets wrong."""
    if name in ("jni-contender", "class-user"):
        return [line for line in lines if not line.startswith("\t- ")]
    if jdk.major <= 11:
        return [re.sub(r"- (waiting on|waiting to re-lock in wait\(\)|locked)", "-", line)
                for line in lines]
    return lines


def assert_agrees_with_jcmd(jvm):
    assert waits_in(dump := settled_dump(jvm)) == WAITS
    assert dump["deadlocks"] == [] and "deadlock_search_incomplete" not in dump
    real = thread_print.paragraphs(jvm.jcmd("Thread.print"))
    ours = thread_print.paragraphs(debugger.run("stack", jvm.pid, "--format", "jcmd").stdout)
    names = [thread["name"] for thread in dump["threads"]
             if "testapps.App.lambda$orExit$0" in stacks.names(thread["frames"])]
    assert len(names) > len(WAITS)
    for name in [*names, "VM Thread"]:
        assert comparable(jvm.jdk, name, ours[name]) == comparable(jvm.jdk, name, real[name])
    return dump


def test_interpreted_frames(jvm):
    assert_agrees_with_jcmd(jvm)


@pytest.mark.parametrize("flags", SCHEMES)
def test_compiled_frames_and_ways_of_locking(jdk, flags):
    with start(jdk, flags) as jvm:
        dump = assert_agrees_with_jcmd(jvm)
    if "-Xbatch" in flags:
        for name in ("nested", "methods", "constant", "eliminated", "contender-0"):
            kinds = {frame["kind"] for frame in thread_named(dump, name)["frames"]
                     if "locks" in frame}
            assert kinds and "interpreted" not in kinds, name
    if "-XX:-TieredCompilation" in flags:
        assert locks(thread_named(dump, "eliminated")) == [
            {"state": "eliminated", "class": "testapps.Locks$Temporary",
             "frame": "testapps.Locks.eliminated"}]


def test_heading_of_the_jcmd_format(jvm):
    real = jvm.jcmd("Thread.print")
    ours = debugger.run("stack", jvm.pid, "--format", "jcmd").stdout
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", ours.split("\n")[0])
    assert ours.split("\n")[1].rstrip(":") == real.split("\n")[1].rstrip(":")
    assert ("cpu=" in ours) == ("cpu=" in real)
    assert {name for name in thread_print.paragraphs(ours) if "Compiler" not in name} == \
        {name for name in thread_print.paragraphs(real) if "Compiler" not in name}


def test_summary_names_the_most_contended_first(jvm):
    dump = settled_dump(jvm)
    assert [(each["waiters"], each.get("owner"), each.get("owner_exited"))
            for each in dump["contended_locks"]] == [
        (3, "owner", None), (2, "lock-owner", None), (1, None, True), (1, "initializer", None)]
    summary = debugger.run("stack", jvm.pid).stdout.split("\n\n")[-1]
    assert re.fullmatch(
        r"Contended locks:\n"
        r'  3 threads wait for <0x\w+> \(a \S+Contended\), held by "owner" #\d+ in testapps.*\n'
        r'  2 threads wait for <0x\w+> \(a \S+Sync\), held by "lock-owner" .*\n'
        r"  1 thread waits for <0x\w+> \(a \S+Sync\), held by thread #\d+, which has exited\n"
        r'  1 thread waits for the initialisation of \S+SlowClass, run by "initializer" .*\n',
        summary), summary


def test_a_group_shows_only_what_its_threads_share(jvm):
    names = [word for i in range(3) for word in ("--thread", f"contender-{i}")]
    # One of them may wait in another way, to watch over the rest.
    group = debugger.dump(jvm, "--group", *names)["threads"][0]
    wanted, own = locks(group)
    assert group["count"] > 1 and (wanted["owner"], own["class"]) == ("owner", OUTER)
    assert "address" in wanted and "address" not in own
    text = debugger.run("stack", jvm.pid, "--group", *names).stdout
    assert f"- locked <various> (a {OUTER})" in text


def test_a_healthy_jvm_has_no_summary(jdk, launch, parked):
    jvm = launch(jdk, "Churn")
    for dump in debugger.dumps(jvm, "--count", scaled(30), "--interval", "1ms"):
        assert dump["deadlocks"] == [] and "safepoint_held_up_by" not in dump
    assert debugger.run("stack", parked.pid).stdout.endswith("\n\n")


def test_a_core_shows_the_same(jdk):
    with cores.small_jvm(jdk, "Locks") as jvm, cores.scratch() as directory:
        live = settled_dump(jvm)
        dump = debugger.dump(cores.kernel_core(jvm, directory / "core"))
    assert waits_in(dump) == WAITS
    for name in (*WAITS, "nested", "methods"):
        assert locks(thread_named(dump, name)) == locks(thread_named(live, name))


@pytest.mark.parametrize("flags", [
    param(["-XX:+UseSerialGC"], id="Serial"),
    param(["-XX:+UseG1GC"], id="G1"),
    param(["-XX:+UseParallelGC"], id="Parallel"),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17)),
    param(["-XX:+UseZGC"], id="Z", marks=mark.jdks(since=17)),
])
def test_locks_that_collections_keep_moving(jdk, launch, flags):
    jvm = launch(jdk, "Relocking", flags=["-Xmx32m", *flags])
    jvm.ask("collect-constantly")
    owned, known = [], []

    def has_seen_enough():
        for dump in debugger.dumps(jvm, "--count", scaled(50), "--interval", "1ms"):
            assert not dump.get("deadlocks")
            lockers = {name: thread_named(dump, name) for name in map("locker-{}".format, range(3))}
            for lock in (lock for each in lockers.values() for lock in locks(each)):
                if lock["frame"] in RELOCKED:
                    assert lock.get("class") in (RELOCKED[lock["frame"]], None), lock
                    known.append("class" in lock)
                owner = lockers.get(lock.get("owner"), {})
                if owner.get("state") == "TIMED_WAITING":  # asleep in the lock
                    owned.append(lock)
                    # Either address is unknown if a collection was moving the lock.
                    assert len({locks(owner)[0].get("address"), lock.get("address")} - {None}) <= 1
        return owned and sum(known) > 0.8 * len(known)

    wait_until(has_seen_enough, "most locks are known, and some are contended")
    jvm.assert_unharmed()


def test_fields_of_subclasses_do_not_hide_those_of_the_jdk(jdk):
    with Jvm(jdk, "Shadows") as jvm:
        dump = debugger.dump(jvm)
        owned = debugger.run("jstack", "--pid", jvm.pid, "--locks").stdout
    (lock,) = locks(thread_named(dump, "taker"))
    assert (lock["class"], lock["owner"]) == ("testapps.Shadows$Mutex", "owner")
    holders = [block.split('"')[0] for block in re.split(r'^"', owned, flags=re.M)
               if "Shadows$Mutex" in block.partition("synchronizers:")[2]]
    assert holders == ["owner"]
