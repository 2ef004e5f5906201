"""The visitors of a web application, and a service that it calls."""
import contextlib
import http.client
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Iterator

from harness.servers import LOOPBACK
from harness.waiting import TIMEOUT, wait_until

VISITORS = 24
THINKING_SECONDS = 0.1
COLLECTOR_SECONDS = 0.03


class Visitors:
    """They ask for one page again and again, whether or not it is served."""

    def __init__(self) -> None:
        self.statuses: list[int] = []  # 0 for a broken connection
        self.is_over = threading.Event()

    def start(self, port: int, path: str) -> None:
        for seed in range(VISITORS):
            threading.Thread(target=self._browse, args=(port, path, seed), daemon=True).start()

    def _browse(self, port: int, path: str, seed: int) -> None:
        chance = random.Random(seed)
        connection = http.client.HTTPConnection(LOOPBACK, port, timeout=TIMEOUT)
        while not self.is_over.wait(chance.uniform(0, 2 * THINKING_SECONDS)):
            try:
                connection.request("GET", path)
                response = connection.getresponse()
                response.read()
                self.statuses.append(response.status)
            except (OSError, http.client.HTTPException):
                self.statuses.append(0)
                connection.close()
        connection.close()

    def wait_until_served(self, count: int) -> None:
        wait_until(lambda: len(self.statuses) >= count, "the visitors are served", 0.05)
        assert set(self.statuses) == {200}, set(self.statuses)


@contextlib.contextmanager
def partner() -> Iterator[int]:
    """Yields its port. It never answers /silent, and is slow to answer /log."""
    is_over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not is_over.wait({"/silent": None, "/log": COLLECTOR_SECONDS}.get(self.path, 0)):
                self.send_response_only(200)
                self.end_headers()

    class Server(ThreadingHTTPServer):
        request_queue_size = 2 * VISITORS

    with Server((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            is_over.set()
            server.shutdown()
