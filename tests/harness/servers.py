"""Tomcat, HikariCP, H2 and ZooKeeper from Debian's packages, on the loopback address."""
import contextlib
import http.client
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Iterator, Sequence

from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.paths import APPS
from harness.waiting import TIMEOUT, wait_until

LOOPBACK = "127.0.0.1"
HEALTHY_PATHS = ("/hello", "/orders", "/prices")
HTTP_CLIENTS = 16
THINKING_SECONDS = 0.02
KEEPERS = 3


def start(jdk: Jdk, app: str, *args: str, wait: bool = True, flags: Sequence[str] = ()) -> Jvm:
    class_path = (APPS / "servers.classpath").read_text().strip()
    return Jvm(jdk, app, *args, jars=[str(APPS / "servers"), class_path], wait=wait, flags=flags)


class Shop:
    """Tomcat with its database. Closing `stack` ends both."""

    def __init__(self, jdk: Jdk, stack: contextlib.ExitStack, flags: Sequence[str] = ()) -> None:
        self.database = stack.enter_context(start(jdk, "Database"))
        self.database_port = self.database.ask("port")
        self.tomcat = stack.enter_context(start(jdk, "Shop", self.database_port, flags=flags))
        self._port = int(self.tomcat.ask("port"))
        self._stack = stack

    def _connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(LOOPBACK, self._port, timeout=TIMEOUT)

    def send(self, path: str, count: int = 1) -> None:
        """For requests that will not be answered."""
        for _ in range(count):
            self._stack.enter_context(contextlib.closing(self._connect())).request("GET", path)

    def _browse(self, is_over: threading.Event) -> int:
        rounds = 0
        with contextlib.closing(self._connect()) as connection:
            while not is_over.wait(THINKING_SECONDS):
                for path in HEALTHY_PATHS:
                    connection.request("GET", path)
                    response = connection.getresponse()
                    body = response.read()
                    assert response.status == 200, body
                rounds += 1
        return rounds

    @contextlib.contextmanager
    def loaded(self) -> Iterator[None]:
        """Checks that every client was served, and that no request failed."""
        is_over = threading.Event()
        with ThreadPoolExecutor(HTTP_CLIENTS) as pool:
            clients = [pool.submit(self._browse, is_over) for _ in range(HTTP_CLIENTS)]
            try:
                yield
            finally:
                is_over.set()
        assert all(client.result() for client in clients)


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1]
                 for _ in range(count)]
    return ports


def keeper_status(port: int, timeout: float = TIMEOUT) -> str:
    with contextlib.suppress(ConnectionError, TimeoutError), \
            socket.create_connection((LOOPBACK, port), timeout) as connection:
        connection.sendall(b"srvr")
        with connection.makefile() as answer:
            return answer.read()
    return ""


class Ensemble:
    """Three ZooKeeper servers and a JVM of their clients. Closing `stack` ends them."""

    def __init__(self, jdk: Jdk, stack: contextlib.ExitStack) -> None:
        ports = free_ports(3 * KEEPERS)
        members = [f"server.{i + 1}={LOOPBACK}:{ports[KEEPERS + i]}:{ports[2 * KEEPERS + i]}"
                   for i in range(KEEPERS)]
        by_port = {port: stack.enter_context(start(
            jdk, "Keeper", str(i + 1), "initLimit=30", "syncLimit=30", f"clientPort={port}",
            f"clientPortAddress={LOOPBACK}", *members, wait=False))
            for i, port in enumerate(ports[:KEEPERS])}
        for port, jvm in by_port.items():
            jvm.wait_until_ready()
            wait_until(lambda: "Mode: " in keeper_status(port), "ZooKeeper serves",
                       poll_seconds=0.1)
        self.leader, self.follower = (
            next(jvm for port, jvm in by_port.items() if f"Mode: {mode}" in keeper_status(port))
            for mode in ("leader", "follower"))
        self.clients = stack.enter_context(
            start(jdk, "KeeperClients", *(f"{LOOPBACK}:{port}" for port in by_port)))

    @contextlib.contextmanager
    def loaded(self) -> Iterator[None]:
        """The load stays until the end. A request that fails ends the clients' JVM."""
        self.clients.ask("load")
        yield
        assert int(self.clients.ask("rounds"))
