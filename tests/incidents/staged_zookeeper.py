"""Incidents on ZooKeeper's server and client."""
import contextlib
import resource
from typing import Iterator, Sequence

import signs
from harness import procfs, servers
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.servers import LOOPBACK
from harness.waiting import wait_until
from incident import Incident, start

WORKERS = 6


def wait_for_work(client: Jvm) -> None:
    goal = int(client.ask("rounds")) + 20 * WORKERS
    wait_until(lambda: int(client.ask("rounds")) >= goal, "the workers work", 0.1)


@contextlib.contextmanager
def registry(jdk: Jdk, faulty: bool, flags: Sequence[str] = ()) -> Iterator[tuple[Jvm, Jvm]]:
    """Yields the server and its client."""
    (port,) = servers.free_ports(1)
    with servers.start(jdk, "Keeper", "1", f"clientPort={port}", f"clientPortAddress={LOOPBACK}",
                       "maxClientCnxns=0", "forceSync=no", "preAllocSize=1024",
                       flags=flags) as server:
        # A server that is still starting may never answer.
        wait_until(lambda: "Mode: " in servers.keeper_status(port, 1), "ZooKeeper serves", 0.1)
        with start(jdk, "zookeeper", "Registry", f"{LOOPBACK}:{port}", signs.mode(faulty)) as jvm:
            wait_for_work(jvm)
            yield server, jvm


@contextlib.contextmanager
def blocked_watcher(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with registry(jdk, faulty) as (_, client):
        client.ask("member")
        if faulty:
            signs.wait_for_threads(client, {"EventThread.*join.*onMembersChanged": 1,
                                            r"CompletableFuture\.get": WORKERS})
        else:
            wait_for_work(client)
        yield client.target


@contextlib.contextmanager
def frozen_server(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with registry(jdk, faulty) as (server, client), contextlib.ExitStack() as stack:
        if faulty:
            stack.enter_context(server.stopped())
            signs.wait_for_threads(client, {r"submitRequest|CompletableFuture\.get": WORKERS})
        yield client.target


@contextlib.contextmanager
def leaked_clients(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    limit = 256
    with registry(jdk, faulty) as (_, client):
        resource.prlimit(client.pid, resource.RLIMIT_NOFILE, (limit, limit))
        if faulty:
            wait_until(lambda: client.ask("verify") != "verified", "a connection fails")
            assert len(procfs.open_files(client.pid)) >= limit - 3
        else:
            assert {client.ask("verify") for _ in range(30)} == {"verified"}
        yield client.target


@contextlib.contextmanager
def unreaped_nodes(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with registry(jdk, faulty, ["-Xmx64m", signs.GC_LOG]) as (server, client):
        if faulty:
            wait_until(lambda: client.ask("jobs") and
                       signs.megabytes_after_collection(server) >= 57, "the heap is nearly full")
        else:
            assert {client.ask("jobs") for _ in range(10)} == {"done"}
        wait_for_work(client)
        yield server.target


INCIDENTS = [
    Incident("blocked-watcher", "a watcher waits for a callback that its own thread must deliver",
             "https://github.com/apache/bookkeeper/pull/149", blocked_watcher,
             ["deadlock", "starved_pool", "contention"], "EventThread|onMembersChanged"),
    Incident("frozen-zookeeper", "a client's requests have no timeout, and the server is frozen",
             "https://github.com/apache/curator/issues/1116", frozen_server,
             ["blocked_io", "contention", "starved_pool"], r"127\.0\.0\.1\]?:\d+|submitRequest"),
    Incident("leaked-clients", "each check opens a ZooKeeper client and never closes it",
             "https://github.com/apache/helix/issues/1184", leaked_clients,
             ["limit"], signs.DESCRIPTORS + "|SendThread"),
    Incident("unreaped-znodes", "nodes that are never deleted fill the server's heap",
             "https://github.com/bloomberg/chef-bach/issues/1232", unreaped_nodes,
             ["heap_suspect", "out_of_memory", "gc_pressure"], "DataTree|DataNode|NodeHashMap",
             heap=True),
]
