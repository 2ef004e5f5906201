"""Running a diagnostic command in a JVM as jcmd does, without the cost of starting jcmd's JVM."""
import os
import signal
import socket
from pathlib import Path

from harness import procfs
from harness.waiting import TIMEOUT, wait_until


def _listening_socket(pid: int) -> Path:
    own_pid = procfs.own_id(pid, pid)
    path = Path(f"/proc/{pid}/root/tmp/.java_pid{own_pid}")
    # One that a killed JVM of the same pid left is removed when this one starts.
    if not path.exists():
        request = Path(f"/proc/{pid}/root/tmp/.attach_pid{own_pid}")
        request.touch()
        os.kill(pid, signal.SIGQUIT)
        wait_until(path.exists, "the JVM listens for commands")
        request.unlink()
    return path


def diagnostic_command(pid: int, line: str) -> str:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(TIMEOUT)
        connection.connect(str(_listening_socket(pid)))
        connection.sendall(f"1\0jcmd\0{line}\0\0\0".encode())
        with connection.makefile(encoding="utf-8", errors="replace") as stream:
            status, text = stream.readline(), stream.read()
    assert status == "0\n", text
    return text
