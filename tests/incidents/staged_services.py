"""Incidents of small services: testapps.Hoards, Drags and Standstills."""
import contextlib
import re
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

import chores
from chores import GITHUB
from harness import cgroups, procfs
from harness.jdks import Jdk, find_jdk
from harness.jvm import Jvm
from harness.waiting import wait_until
from incident import Incident, Stage

MIB = 1 << 20
FULL_HEAP = ("gc_pressure", "heap_suspect", "out_of_memory")
HEAP_IS_FULL = r"(?i)full (collection|GC)|(heap|old generation)[^\n]*full|frees? "
SMALL_HEAP = ["-Xms128m", "-Xmx128m"]


def service(app: str, scene: str, confirm: Callable[[Jvm], object], *flags: str,
            version: Optional[str] = None, faulty_flags: Sequence[str] = (),
            twin_version: Optional[str] = None, chores_of_twin: int = 40) -> Stage:
    """`version` is for an incident that needs one JDK."""
    @contextlib.contextmanager
    def stage(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
        name = version if faulty else twin_version or version
        with chores.launch(find_jdk(name) if name else jdk, app, scene, faulty,
                           flags=[*flags, *(faulty_flags if faulty else ())]) as jvm:
            if faulty:
                confirm(jvm)
            else:
                chores.wait_for_work(jvm, chores_of_twin)
            yield jvm.target

    return stage


def growing_cache(version: str, margin: int, *flags: str,
                  confirm: Callable[[Jvm], object] = chores.wait_for_thrashing) -> Stage:
    """It grows until `margin` MiB of the heap are left."""
    return service("Hoards", "cache", confirm, *SMALL_HEAP, f"-Dmargin={margin}", *flags,
                   version=version, chores_of_twin=160)


def allocations_stall(jvm: Jvm) -> None:
    log = jvm.directory / "gc.log"
    wait_until(lambda: log.read_text().count("Allocation Stall (request") > 100,
               "allocations stall", 0.1)


def inflaters_hold_memory(jvm: Jvm) -> None:
    status = Path(f"/proc/{jvm.pid}/status").read_text()
    assert int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) > 300 << 10, status


def compiler_is_off(jvm: Jvm) -> None:
    wait_until(lambda: "compilation: disabled" in jvm.jcmd("Compiler.codecache"),
               "the compiler is disabled", 0.1)


def traps_repeat(jvm: Jvm) -> None:
    wait_until(lambda: len(re.findall(r"action=none.*serializeField", jvm.jcmd("VM.events"))) > 3,
               "the same trap repeats", 0.1)


def carriers_are_pinned(jvm: Jvm) -> None:
    wait_until(lambda: jvm.ask("room") == "0", "no event is dispatched", 0.05)
    dump = jvm.directory / "threads.txt"
    jvm.jcmd("Thread.dump_to_file", str(dump))
    assert dump.read_text().count("parkOnCarrierThread") == 2


def initializers_wait(jvm: Jvm) -> None:
    waiting = "waiting on the Class initialization monitor for testapps.Standstills$"
    wait_until(lambda: jvm.jcmd("Thread.print").count(waiting) == 4, "the requests wait", 0.05)
    jvm.ask("proceed")
    wait_until(lambda: jvm.jcmd("Thread.print").count(waiting) == 5, "the cycle closes", 0.05)


def common_pool_is_taken(jvm: Jvm) -> None:
    chores.wait_for_threads(jvm, 3, "watchDirectory", "WAITING")
    chores.wait_for_count(jvm, "queued", 8)


def child_cannot_write(jvm: Jvm) -> None:
    chores.wait_for_threads(jvm, 1, "runTool", "WAITING")
    (child,) = procfs.children(jvm.pid, procfs.thread_named(jvm.pid, "build-0"))
    wait_until(lambda: "pipe_write" in Path(f"/proc/{child}/wchan").read_text(), "the pipe is full")


@contextlib.contextmanager
def thread_leak(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with cgroups.temporary("pids") as group:
        (group.parent / "pids.max").write_text("300")
        # The VM's warning of each refused thread would go among the app's answers.
        with chores.launch(jdk, "Hoards", "crawl", faulty, flags=["-Xlog:disable"],
                           launcher=[*group.prefix, jdk.tool("java")]) as jvm:
            chores.wait_for_count(jvm, "done", 400)
            assert (jvm.ask("failures") != "0") == faulty
            yield jvm.target


@contextlib.contextmanager
def heap_beyond_container(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    flags = ["-Xmx512m", "-Xmn16m", "-XX:+UseSerialGC"]
    with cgroups.temporary() as group, \
            chores.launch(jdk, "Hoards", "resident", faulty, flags=flags,
                          launcher=[*group.prefix, jdk.tool("java")]) as jvm:
        chores.wait_for_work(jvm, 200)
        group.leave_room((8 if faulty else 700) * MIB)
        yield jvm.target


@contextlib.contextmanager
def throttled(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with cgroups.temporary("cpu") as group, \
            chores.launch(jdk, "Drags", "search", faulty,
                          launcher=[*group.prefix, jdk.tool("java")]) as jvm:
        chores.wait_for_work(jvm, 40)
        group.limit_cpu(0.1 if faulty else 2)
        chores.wait_for_work(jvm, 40)
        periods = re.findall(r"nr_throttled (\d+)", (group.parent / "cpu.stat").read_text())[0]
        assert (int(periods) > 5) == faulty, periods
        yield jvm.target


INCIDENTS = [
    Incident("cache-parallel", "A static cache fills the heap, under Parallel on JDK 8",
             GITHUB + "Unidata/tds/issues/689",
             growing_cache("8", 10, "-XX:+UseParallelGC", "-XX:-UseAdaptiveSizePolicy"),
             FULL_HEAP, r"GRID_CACHE", heap=True),
    Incident("full-heap-cms-no-perf-file",
             "CMS collects a full heap without end, on JDK 8 with PerfDisableSharedMem",
             GITHUB + "AtlasOfLivingAustralia/ala-install/pull/121",
             growing_cache("8", 8, "-XX:+UseConcMarkSweepGC", "-XX:+PerfDisableSharedMem"),
             FULL_HEAP, HEAP_IS_FULL),
    Incident("cache-g1", "A static cache fills the heap, under G1 on JDK 21",
             GITHUB + "Octo-Studios/relics/issues/313", growing_cache("21", 5, "-XX:+UseG1GC"),
             FULL_HEAP, HEAP_IS_FULL),
    Incident("zgc-stalls", "Requests stall in allocation, under ZGC on JDK 25",
             GITHUB + "trinodb/trino/issues/13660",
             growing_cache("25", 16, "-XX:+UseZGC", "-Xlog:gc:gc.log", confirm=allocations_stall),
             FULL_HEAP, r"(?i)stall|wait[^\n]* (memory|allocat|collect)|" + HEAP_IS_FULL[4:]),
    Incident("system-gc", "A library calls System.gc() as it closes each statement",
             GITHUB + "LucidDB/luciddb/issues/706",
             service("Hoards", "statements", chores.wait_for_thrashing),
             ("gc_pressure",), r"System\.gc|closeStatement"),
    Incident("inflaters", "Inflaters are never ended, and no collection comes to free them",
             GITHUB + "HdrHistogram/HdrHistogram/pull/85",
             service("Hoards", "headers", inflaters_hold_memory, "-XX:+UseSerialGC", "-Xmn64m"),
             ("native_memory",), r"Inflater|zlib"),
    Incident("thread-leak", "Each unclosed client leaves a thread, up to the cgroup's pids.max",
             GITHUB + "USCDataScience/sparkler/issues/227", thread_leak,
             ("limit",), r"pids|connection-evictor", beside=("out_of_memory",)),
    Incident("heap-beyond-container",
             "The heap may grow beyond the container's memory, which is nearly used up",
             GITHUB + "apache/openwhisk-runtime-java/pull/74", heap_beyond_container,
             ("limit",), r"(?i)(?=.*(cgroup|container))(?=.*(memory|heap))",
             beside=("native_memory",)),
    Incident("cpu-quota", "The container's CPU quota is a fraction of what the load needs",
             GITHUB + "elastic/cloud-on-k8s/issues/2402", throttled,
             ("limit",), r"(?i)throttl|quota"),
    Incident("hash-map-loop", "Requests loop in a HashMap whose chain is a cycle, on JDK 8",
             GITHUB + "eclipse-ee4j/mojarra/issues/3694",
             service("Drags", "map", lambda jvm: chores.wait_for_threads(jvm, 3, "getNode"),
                     version="8", chores_of_twin=500),
             ("hot_thread",), r"HashMap\.get|restoreChildState"),
    Incident("code-cache", "Generated queries fill the code cache, and the compiler stops",
             GITHUB + "snuspl/pluto/issues/780",
             service("Drags", "queries", compiler_is_off, "-XX:-UseCodeCacheFlushing",
                     "-XX:TieredStopAtLevel=1", faulty_flags=["-XX:ReservedCodeCacheSize=3m"]),
             ("limit",), r"(?i)code ?cache"),
    Incident("deoptimization-storm",
             "A method that may not be compiled again is deoptimised on every call",
             GITHUB + "openjdk/jdk/pull/28966",
             # The cutoff stands for the hundreds of recompilations of a long life.
             service("Drags", "serializer", traps_repeat, "-Xbatch", "-XX:CompileCommand=quiet",
                     "-XX:CompileCommand=dontinline,*::serializeField", version="21",
                     faulty_flags=["-XX:PerMethodRecompilationCutoff=4"]),
             ("hot_thread", "limit"), r"(?i)deoptimi|uncommon.trap"),
    Incident("pinned-carriers",
             "Pinned virtual threads hold every carrier, and wait for a lock behind one that is "
             "unmounted, on JDK 21", GITHUB + "sboesebeck/morphium/pull/236",
             service("Standstills", "events", carriers_are_pinned,
                     "-Djdk.virtualThreadScheduler.parallelism=2", version="21", twin_version="25"),
             ("deadlock", "starved_pool"), r"(?i)pinn|\bpins?\b", beside=("contention",)),
    Incident("class-initialization",
             "Two threads initialise a class and its subclass at the same time",
             GITHUB + "square/javapoet/issues/799",
             service("Standstills", "names", initializers_wait, version="25"),
             ("deadlock",), r"(?=.*TypeName)(?=.*ClassName)"),
    Incident("common-pool", "File watchers block every thread of the common pool, on JDK 8",
             GITHUB + "vaadin/flow/pull/21342",
             service("Standstills", "watchers", common_pool_is_taken,
                     "-Djava.util.concurrent.ForkJoinPool.common.parallelism=3", version="8"),
             ("starved_pool",), r"(?i)common.?pool|watchDirectory"),
    Incident("unread-child", "A thread waits for a child process whose output it has not read",
             GITHUB + "yegor256/jaxec/issues/165",
             service("Standstills", "tool", child_cannot_write, chores_of_twin=10),
             ("blocked_io", "deadlock"), r"pipe|runTool|\bseq\b"),
]
