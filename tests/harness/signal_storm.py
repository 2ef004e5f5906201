"""Real-time signals for testapps.Signals. The kernel queues each one, so all must arrive."""
import contextlib
import ctypes
import errno
import os
import threading
from typing import Iterator

from harness.jvm import Jvm
from harness.waiting import wait_until

_LIBC = ctypes.CDLL(None, use_errno=True)


class SignalSender:
    def __init__(self, jvm: Jvm, thread_id: int = 0) -> None:
        self.jvm, self.thread_id = jvm, thread_id
        self.signal_number = int(jvm.ask("signal-number"))
        self.sent = 0

    def send(self) -> None:
        # Unlike kill, these report a full queue instead of merging signals.
        if (_LIBC.tgkill(self.jvm.pid, self.thread_id, self.signal_number) if self.thread_id else
                _LIBC.sigqueue(self.jvm.pid, self.signal_number, ctypes.c_void_p())) == 0:
            self.sent += 1
        elif (code := ctypes.get_errno()) != errno.EAGAIN:
            raise OSError(code, os.strerror(code))

    @contextlib.contextmanager
    def storm(self) -> Iterator[None]:
        """Sends without a break until the end of the block."""
        over = threading.Event()

        def send_until_over() -> None:
            while not over.is_set():
                self.send()

        sender = threading.Thread(target=send_until_over)
        sender.start()
        try:
            yield
        finally:
            over.set()
            sender.join()

    def received(self) -> int:
        return int(self.jvm.ask("signals-received"))

    def assert_all_arrive(self) -> None:
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: self.received() >= self.sent, "the signals arrive")
        assert self.received() == self.sent > 0
