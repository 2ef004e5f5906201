"""A PID namespace of a test's own, in which `list` meets only the test's JVMs."""
import contextlib
import os
import subprocess
from typing import Iterator

from harness import debugger
from harness.waiting import TIMEOUT

NEW_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
# Prints the PID that the command then has.
ANNOUNCE = ["sh", "-c", 'echo $$; exec "$@"', "sh"]


def _read_line(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return process.stdout.readline()


class Namespace:
    """Every process in it dies with its first one. `enter` is a prefix for commands."""

    def __init__(self, processes: contextlib.ExitStack):
        self.processes = processes
        is_root = os.geteuid() == 0
        keeper = self._spawn([*NEW_NAMESPACE, *([] if is_root else ["--map-root-user"]),
                              "sh", "-c", "echo ready; read _"])
        assert _read_line(keeper) == "ready\n"
        with open(f"/proc/{keeper.pid}/task/{keeper.pid}/children") as children:
            self.enter = ["nsenter", "--target", children.read().strip(), "--pid", "--mount",
                          *([] if is_root else ["--user", "--preserve-credentials"])]
        self.keeper = keeper

    def _spawn(self, command: list[str]) -> "subprocess.Popen[str]":
        return self.processes.enter_context(subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))

    def start(self, *command: object) -> int:
        """Waits for the line "ready", and returns the PID in the namespace."""
        process = self._spawn([*self.enter, *ANNOUNCE, *map(str, command)])
        pid = int(_read_line(process))
        assert _read_line(process) == "ready\n"
        return pid

    def run(self, *arguments: object, status: int = 0) -> "subprocess.CompletedProcess[str]":
        result = subprocess.run([*self.enter, *debugger.command_line(*arguments)], text=True,
                                capture_output=True, env=debugger.environment(), timeout=TIMEOUT)
        assert result.returncode == status, result.stderr
        return result

    def listed(self) -> list[debugger.Json]:
        return debugger.json_lines(self.run("list", "--format", "json").stdout)


@contextlib.contextmanager
def own_namespace() -> Iterator[Namespace]:
    with contextlib.ExitStack() as processes:
        namespace = Namespace(processes)
        assert namespace.keeper.stdin
        with namespace.keeper.stdin:
            yield namespace
