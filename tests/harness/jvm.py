"""A running app from testapps/."""
import contextlib
import os
import select
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

from harness import attach, procfs
from harness.jdks import Jdk
from harness.paths import APPS
from harness.waiting import TIMEOUT, wait_until

# A small heap, and the same collector and compilers whatever the size of the machine. The VM's
# own output goes to the log, which leaves standard output to the app.
COMMON_FLAGS = ["-Xmx256m", "-XX:+DisplayVMOutputToStderr"]
AS_SERVER = "-XX:+AlwaysActAsServerClassMachine"  # JDK 28 always does, and has no such flag

COMMON_FLAGS += os.environ.get("JHSDB_JAVA_FLAGS", "").split()

# At normal priority, these would starve jhsdb-c and the tests that run beside them.
SPINNING_APPS = ("Burn", "Busy", "Calls", "Churn", "FirstCall", "Relocating", "Relocking",
                 "Returning", "Service", "Shares", "Variables", "Workloads")


class Jvm:
    """Starts testapps.APP and waits until it is ready. Closing it ends it.

    `launcher` is a command to run in the place of `java`, and `jars` join the class path.
    """

    def __init__(self, jdk: Jdk, app: str, *args: str, flags: Sequence[str] = (),
                 wait: bool = True, allow_ptrace: bool = True,
                 launcher: Sequence[str] = (), jars: Sequence[str] = ()) -> None:
        self.jdk = jdk
        self.directory = Path(tempfile.mkdtemp(prefix="jhsdb-c-test-"))  # its working directory
        command = [*(launcher or [jdk.tool("java")]), *COMMON_FLAGS,
                   *([AS_SERVER] if jdk.major < 28 else []), *flags,
                   f"-Djava.library.path={APPS}", "-cp", ":".join([*jars, str(APPS / "classes")]),
                   f"testapps.{app}", *args]
        if app in SPINNING_APPS or "churn" in args:
            command = ["nice", "-n", "10", *command]
        if allow_ptrace:
            command.insert(0, str(APPS / "allow-ptrace"))
        with open(self.directory / "vm.log", "ab") as log:
            self.process = subprocess.Popen(command, cwd=self.directory, bufsize=0, stderr=log,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self.process.pid
        if wait:
            try:
                self.wait_until_ready()
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> "Jvm":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def target(self) -> list[str]:
        """The arguments that name it to jhsdb-c."""
        return [str(self.pid)]

    def log(self) -> str:
        return (self.directory / "vm.log").read_text(errors="replace")

    def wait_until_ready(self) -> None:
        while (line := self.answer()) != "ready":
            # Some of the VM's complaints ignore DisplayVMOutputToStderr.
            with open(self.directory / "vm.log", "a") as log:
                print(line, file=log)

    def wait_until_stopped(self) -> None:
        wait_until(lambda: procfs.is_stopped(self.pid), "the JVM stops")

    def ask(self, command: str) -> str:
        self.tell(command)
        return self.answer()

    def tell(self, command: str) -> None:
        """For a command that is answered late, or never."""
        assert self.process.stdin
        self.process.stdin.write(f"{command}\n".encode())

    def jcmd(self, *command: str) -> str:
        return attach.diagnostic_command(self.pid, " ".join(command))

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        """Freezes it with SIGSTOP, so that several tools see exactly the same state."""
        os.kill(self.pid, signal.SIGSTOP)
        try:
            self.wait_until_stopped()
            yield
        finally:
            os.kill(self.pid, signal.SIGCONT)

    def assert_unharmed(self) -> None:
        """No thread is traced or stopped, and a safepoint, which needs them all, is reached."""
        assert procfs.is_free(self.pid), procfs.tasks(self.pid)
        assert self.ask("gc") == "collected"

    def request_exit(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def close(self) -> None:
        assert self.process.stdout
        self.request_exit()
        try:
            # An orderly exit removes the JVM's files in /tmp, but a test may have stopped it.
            if self.process.poll() is None and procfs.is_free(self.pid):
                self.process.wait(TIMEOUT)
        finally:
            self.process.kill()
            self.process.wait(TIMEOUT)
            self.process.stdout.close()
            shutil.rmtree(self.directory)

    def answer(self) -> str:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], TIMEOUT)[0]:
            raise TimeoutError(f"the JVM does not answer:\n{self.log()[-2000:]}")
        line: bytes = self.process.stdout.readline()
        if not line:
            raise EOFError(f"the JVM has exited:\n{self.log()[-2000:]}")
        return line.decode().rstrip("\n")
