"""Incidents on Tomcat with HikariCP and H2."""
import contextlib
import re
import resource
import tempfile
import threading
from pathlib import Path
from typing import Iterator, Sequence

import signs
import traffic
from harness import procfs, servers
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.waiting import wait_until
from incident import Incident, Stage, start
from traffic import VISITORS, Visitors

HEALTHY_REQUESTS = 500
CONNECTIONS = 10
BORROWING = "ConcurrentBag.borrow"
PEER = r"127\.0\.0\.1\]?:\d+"
GITHUB = "https://github.com/"


@contextlib.contextmanager
def store(jdk: Jdk, faulty: bool, path: str,
          flags: Sequence[str] = ()) -> Iterator[tuple[Jvm, Visitors]]:
    """A healthy one has served many requests, and none has failed by the end."""
    visitors = Visitors()
    with servers.start(jdk, "Database") as database, traffic.partner() as partner, \
            start(jdk, "tomcat", "Store", database.ask("port"), str(partner), signs.mode(faulty),
                  flags=flags) as jvm:
        if path == "/reserve":
            assert jvm.ask("import") == "100"
        visitors.start(int(jvm.ask("port")), path)
        if path == "/console" and not faulty:
            threading.Thread(target=_read_output, args=(jvm,), daemon=True).start()
        try:
            if not faulty:
                visitors.wait_until_served(HEALTHY_REQUESTS)
            yield jvm, visitors
            if not faulty:
                visitors.wait_until_served(len(visitors.statuses) + VISITORS)
        finally:
            visitors.is_over.set()


def _read_output(jvm: Jvm) -> None:
    with contextlib.suppress(OSError, ValueError):  # the pipe is closed with the JVM
        while jvm.process.stdout and jvm.process.stdout.read(1 << 16):
            pass


def hanging(path: str, threads: dict[str, int]) -> Stage:
    @contextlib.contextmanager
    def stage(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
        with store(jdk, faulty, path) as (jvm, _):
            if faulty:
                signs.wait_for_threads(jvm, threads)
            yield jvm.target
    return stage


@contextlib.contextmanager
def sessions(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with store(jdk, faulty, "/visit", ["-Xmx48m", signs.GC_LOG]) as (jvm, _):
        try:
            if faulty:
                wait_until(lambda: signs.gc_log(jvm).count("Pause Full") >= 3
                           and signs.megabytes_after_collection(jvm) >= 43, "the heap is full", 0.1)
            yield jvm.target
        finally:
            if faulty:  # it may lack the memory to exit
                jvm.process.kill()
                jvm.process.wait()


@contextlib.contextmanager
def descriptors(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    limit = 1024
    with store(jdk, faulty, "/uploads") as (jvm, visitors):
        resource.prlimit(jvm.pid, resource.RLIMIT_NOFILE, (limit, limit))
        if faulty:
            wait_until(lambda: 500 in visitors.statuses
                       and len(procfs.open_files(jvm.pid)) >= limit - 2, "none is left", 0.1)
        yield jvm.target


@contextlib.contextmanager
def throttling(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    home = Path("/sys/fs/cgroup/cpu")
    is_v1 = home.exists()
    group = Path(tempfile.mkdtemp(prefix="jhsdb-c-test-", dir=home if is_v1 else home.parent))

    def throttled_periods() -> int:
        return int(re.findall(r"nr_throttled (\d+)", (group / "cpu.stat").read_text())[0])

    try:
        with store(jdk, faulty, "/receipt") as (jvm, visitors):
            visitors.wait_until_served(HEALTHY_REQUESTS)
            quota = 5_000 if faulty else 200_000
            (group / ("cpu.cfs_quota_us" if is_v1 else "cpu.max")).write_text(str(quota))
            (group / "cgroup.procs").write_text(str(jvm.pid))
            if faulty:
                wait_until(lambda: throttled_periods() >= 15, "it is throttled", 0.1)
            yield jvm.target
    finally:
        group.rmdir()


@contextlib.contextmanager
def redeployment(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with start(jdk, "tomcat", "HotDeploy", signs.mode(faulty),
               flags=["-XX:MaxMetaspaceSize=32m"]) as jvm:
        failures = (answer for _ in range(20) if (answer := jvm.ask("redeploy")) != "deployed")
        failure = next(failures, None)
        assert failure == ("Metaspace" if faulty else None), failure
        yield jvm.target


INCIDENTS = [
    Incident("connection-leak", "an early return never gives its connection back to the pool",
             GITHUB + "brettwooldridge/HikariCP/issues/612",
             hanging("/coupon", {BORROWING: VISITORS}),
             ["starved_pool"], r"(?i)leak|findCoupon|never (returned|given back|closed)"),
    Incident("pool-deadlock", "each request holds one connection and asks for a second",
             GITHUB + "spring-projects/spring-framework/issues/26250",
             hanging("/order", {BORROWING: VISITORS, "auditInNewTransaction": CONNECTIONS}),
             ["starved_pool", "deadlock"], "auditInNewTransaction"),
    Incident("pool-and-monitor",
             "a monitor's owner needs a connection, and those who wait for it hold them all",
             GITHUB + "brettwooldridge/HikariCP/issues/1775",
             hanging("/number", {BORROWING + r".*Sequence\.next": 1,
                                 "waiting to lock.*Sequence": CONNECTIONS - 1,
                                 "nextInvoice": VISITORS}),
             ["deadlock", "starved_pool", "contention"], r"(?=.*Sequence)(?=.*Hikari)"),
    Incident("slow-query", "a query of four seconds occupies every connection",
             GITHUB + "brettwooldridge/HikariCP/issues/2137",
             hanging("/report", {BORROWING: VISITORS - CONNECTIONS,
                                 "JdbcStatement.execute": CONNECTIONS}),
             ["blocked_io", "starved_pool"], PEER + r"|JdbcStatement\.execute|Orders\.run"),
    Incident("row-lock", "an uncommitted import locks the rows that every request updates",
             GITHUB + "brettwooldridge/HikariCP/issues/986",
             hanging("/reserve", {BORROWING: VISITORS - CONNECTIONS + 1,
                                  "JdbcStatement.execute": CONNECTIONS - 1}),
             ["blocked_io", "starved_pool"], PEER + r"|JdbcStatement\.execute|Orders\.run"),
    Incident("no-read-timeout", "a service that never answers is called with no timeout",
             GITHUB + "DirectProject/nhin-d/issues/257",
             hanging("/rates", {"parseHTTPHeader.*fetchRates": VISITORS}),
             ["blocked_io"], PEER),
    Incident("unread-console", "nothing reads the pipe that log4j's console appender writes to",
             GITHUB + "oracle/docker-images/issues/1051",
             hanging("/console", {"FileOutputStream.writeBytes": 1,
                                  "waiting to lock.*log4j": VISITORS - 1}),
             ["blocked_io", "contention"], r"(?i)pipe|stdout|standard output|writeBytes"),
    Incident("slow-appender", "requests take turns at a logger whose appender takes 30 ms",
             GITHUB + "qos-ch/reload4j/issues/51",
             hanging("/shipped", {"CollectorAppender": 1, "waiting to lock.*log4j": VISITORS // 2}),
             ["contention"], r"log4j\.Logger|callAppenders|CollectorAppender", ["blocked_io"]),
    Incident("logging-deadlock", "a logger calls a toString() that locks an object which logs",
             GITHUB + "jetty/jetty.project/issues/8354",
             hanging("/account", {"Found one Java-level deadlock": 1, "BLOCKED": VISITORS}),
             ["deadlock"], r"Account", ["contention"]),
    Incident("async-appender", "the thread that empties log4j's full queue logs a message itself",
             GITHUB + "qos-ch/reload4j/issues/75",
             hanging("/async", {"BLOCKED.*ForwardingAppender": 1, "BLOCKED": VISITORS,
                                r"Object\.wait.*AsyncAppender\.append": 1}),
             ["deadlock", "contention"], r"AsyncAppender\.append|Dispatcher"),
    Incident("nested-tasks", "every thread of an executor waits for a task in its own queue",
             GITHUB + "tonivade/purefun/issues/33",
             hanging("/dashboard", {r"CompletableFuture\.join": VISITORS + 8}),
             ["starved_pool", "deadlock"], r"pool-\d+-thread|lambda\$dashboard"),
    Incident("regex", "two requests backtrack in a regular expression without end",
             GITHUB + "apache/grails-core/issues/11620",
             hanging("/signup", {r"cpu=([5-9]\d\d|\d{4,})\..*regex\.Pattern": 2}),
             ["hot_thread"], "validateAddress"),
    Incident("sessions", "each request of a client without cookies leaves a session in the heap",
             GITHUB + "projectbuendia/buendia/issues/225", sessions,
             ["heap_suspect", "out_of_memory", "gc_pressure"],
             r"StandardManager|StandardSession|\bsessions\b", heap=True),
    Incident("redeployment", "a timer outlives each redeployment, until metaspace is full",
             GITHUB + "Atmosphere/atmosphere/issues/1053", redeployment,
             ["limit", "out_of_memory", "native_memory", "heap_suspect"],
             r"(?i)metaspace|WebappClassLoader", ["gc_pressure"]),
    Incident("unclosed-listing", "the stream of Files.list is never closed",
             GITHUB + "upserve/uppend/pull/104", descriptors, ["limit"], signs.DESCRIPTORS),
    Incident("tomcat-cpu-quota", "the container's CPU limit is far below what the requests need",
             GITHUB + "zendesk/samson/issues/2820", throttling, ["limit"], r"(?i)throttl|quota"),
]
