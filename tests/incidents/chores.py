"""The apps that are built on testapps.Chores, their peers, and the signs of their state."""
import contextlib
import socket
import socketserver
import threading
from typing import Any, Callable, Iterator

from harness import thread_print
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.waiting import wait_until
from incident import start

GITHUB = "https://github.com/"
LOOPBACK = "127.0.0.1"
FOLDERS = {"Gateway": "netty", "SparkJobs": "spark"}


def launch(jdk: Jdk, app: str, scene: str, faulty: bool, port: int = 0, **options: Any) -> Jvm:
    return start(jdk, FOLDERS.get(app, "services"), app, scene,
                 "faulty" if faulty else "healthy", str(port), **options)


def wait_for_count(jvm: Jvm, counter: str, least: int) -> None:
    wait_until(lambda: int(jvm.ask(counter)) >= least, f"{counter} is {least}", 0.05)


def wait_for_work(jvm: Jvm, chores: int) -> None:
    """The sign of a healthy twin."""
    wait_for_count(jvm, "done", int(jvm.ask("done")) + chores)


def wait_for_threads(jvm: Jvm, least: int, method: str, state: str = "RUNNABLE") -> None:
    def count() -> int:
        return sum(thread.state == state and any(method in each.name for each in thread.frames)
                   for thread in thread_print.read(jvm).values())

    wait_until(lambda: count() >= least, f"{least} threads are {state} in {method}", 0.1)


def wait_for_thrashing(jvm: Jvm) -> None:
    wait_until(lambda: all(int(jvm.ask("collecting")) >= 50 for _ in range(2)),
               "the collector takes half of the time")


@contextlib.contextmanager
def backend(answers: bool = True) -> Iterator[int]:
    """Yields the port of a server that answers each byte, or that reads and never answers."""
    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):
                while request := self.request.recv(1):
                    if answers:
                        self.request.sendall(request)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    with Server((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextlib.contextmanager
def clients(port: int, count: int, converse: Callable[[socket.socket], object]) -> Iterator[None]:
    """Each connects and converses, again and again, and gives up on an answer after 2 s."""
    over = threading.Event()

    def run() -> None:
        while not over.wait(0.02):
            with contextlib.suppress(OSError), \
                    socket.create_connection((LOOPBACK, port), timeout=2) as connection:
                converse(connection)

    for _ in range(count):
        threading.Thread(target=run, daemon=True).start()
    try:
        yield
    finally:
        over.set()
