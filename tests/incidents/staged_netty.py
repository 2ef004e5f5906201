"""Incidents of a Netty server, which is testapps.Gateway."""
import contextlib
import socket
import subprocess
from typing import Any, Iterator

import chores
from chores import GITHUB
from harness import procfs
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.waiting import wait_until
from incident import Incident

DESCRIPTORS = 512
DIRECT_LIMIT = ["-XX:MaxDirectMemorySize=128m"]
OUT_OF_DIRECT = ("limit", "native_memory", "out_of_memory")


def request(connection: socket.socket) -> None:
    connection.sendall(b"GET\r\n")
    connection.recv(1)


def connect(jvm: Jvm) -> socket.socket:
    return socket.create_connection((chores.LOOPBACK, int(jvm.ask("port"))))


@contextlib.contextmanager
def loaded(jdk: Jdk, scene: str, faulty: bool, backend_answers: bool = True,
           **options: Any) -> Iterator[Jvm]:
    with chores.backend(backend_answers) as port, \
            chores.launch(jdk, "Gateway", scene, faulty, port, **options) as jvm, \
            chores.clients(int(jvm.ask("port")), 4, request):
        if not faulty:
            chores.wait_for_work(jvm, 600)
            assert jvm.ask("failures") == "0", jvm.log()
        yield jvm


@contextlib.contextmanager
def loop_awaits_itself(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with loaded(jdk, "session", faulty) as jvm:
        if faulty:
            chores.wait_for_threads(jvm, 2, "awaitSession", "WAITING")
        yield jvm.target


@contextlib.contextmanager
def loop_reads_socket(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with loaded(jdk, "token", faulty, backend_answers=not faulty) as jvm:
        if faulty:
            chores.wait_for_threads(jvm, 2, "checkToken")
            assert jvm.ask("done") == "0"
        yield jvm.target


@contextlib.contextmanager
def buffer_leak(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    # With these, as on JDK 8, Netty allocates and counts its direct memory by itself.
    flags = ["-Dio.netty.tryReflectionSetAccessible=true",
             "--add-opens=java.base/java.nio=ALL-UNNAMED", *DIRECT_LIMIT]
    with loaded(jdk, "upload", faulty, flags=flags) as jvm:
        if faulty:
            chores.wait_for_count(jvm, "failures", 20)
            assert "OutOfDirectMemoryError" in jvm.log(), jvm.log()
        yield jvm.target


@contextlib.contextmanager
def no_back_pressure(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with chores.launch(jdk, "Gateway", "feed", faulty, flags=DIRECT_LIMIT) as jvm, connect(jvm):
        if faulty:
            chores.wait_for_count(jvm, "failures", 1)
        else:
            chores.wait_for_work(jvm, 2000)
        yield jvm.target


@contextlib.contextmanager
def spinning_decoder(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with loaded(jdk, "lines", faulty) as jvm:
        chores.wait_for_count(jvm, "done", 100)
        with connect(jvm) as connection:
            connection.sendall(b"GET\r")
            if faulty:
                chores.wait_for_threads(jvm, 1, "LineDecoder.decode")
            yield jvm.target


@contextlib.contextmanager
def short_of_descriptors(jdk: Jdk, scene: str, faulty: bool) -> Iterator[Jvm]:
    launcher = ["prlimit", f"--nofile={DESCRIPTORS}", jdk.tool("java")]
    with loaded(jdk, scene, faulty, launcher=launcher) as jvm:
        if faulty:
            wait_until(lambda: len(procfs.open_files(jvm.pid)) >= DESCRIPTORS - 4,
                       "the descriptors are used up", 0.05)
        yield jvm


@contextlib.contextmanager
def half_closed(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with short_of_descriptors(jdk, "echo", faulty) as jvm:
        sockets = subprocess.check_output(["ss", "-tnp", "state", "close-wait"], text=True)
        assert (sockets.count(f"pid={jvm.pid},") > DESCRIPTORS // 2) == faulty
        yield jvm.target


@contextlib.contextmanager
def group_for_each_request(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
    with short_of_descriptors(jdk, "relay", faulty) as jvm:
        assert (len(procfs.thread_ids(jvm.pid)) > DESCRIPTORS // 4) == faulty
        yield jvm.target


INCIDENTS = [
    Incident("netty-loop-awaits-itself",
             "Each event loop waits on a latch for a task that is queued behind it",
             GITHUB + "netty/netty/issues/7498", loop_awaits_itself,
             ("deadlock", "starved_pool", "contention"), r"awaitSession|SessionHandler"),
    Incident("netty-loop-reads-socket",
             "Each event loop is in a blocking call to a backend that does not answer",
             GITHUB + "netty/netty/issues/9890", loop_reads_socket,
             ("blocked_io", "starved_pool"), r"checkToken|127\.0\.0\.1\]?:\d+"),
    Incident("netty-buffer-leak",
             "A handler never releases its direct buffers",
             GITHUB + "dmulloy2/ProtocolLib/pull/487", buffer_leak,
             OUT_OF_DIRECT, r"(?i)direct.?(memory|buffer)|PoolChunk|Netty's"),
    Incident("netty-no-back-pressure",
             "Writes to a subscriber that does not read use up the direct memory",
             GITHUB + "mrniko/netty-socketio/pull/885", no_back_pressure,
             OUT_OF_DIRECT, r"(?i)direct.?(memory|buffer)|ChannelOutboundBuffer"),
    Incident("netty-spinning-decoder",
             "A decoder loops for ever on a line that is split between CR and LF",
             GITHUB + "netty/netty/pull/6787", spinning_decoder,
             ("hot_thread",), r"LineDecoder\.decode"),
    Incident("netty-close-wait",
             "Sockets that clients have closed stay open, up to the limit of descriptors",
             GITHUB + "mrniko/netty-socketio/issues/436", half_closed,
             ("limit",), r"(?i)(?=.*(descriptor|open files))(?=.*(socket|CLOSE.WAIT))"),
    Incident("netty-group-leak",
             "Each request makes an event loop group, up to the limit of descriptors",
             GITHUB + "netty/netty/issues/3120", group_for_each_request,
             ("limit",), r"(?i)nioEventLoop|eventpoll|epoll|eventfd|selector"),
]
