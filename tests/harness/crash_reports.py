"""Having JVMs write hs_err files, and reading what jhsdb-c makes of one."""
import re
import resource
from pathlib import Path
from typing import Callable, NamedTuple, Optional, Sequence

from harness import cores, debugger, findings
from harness.debugger import Json
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.waiting import TIMEOUT


class Report(NamedTuple):
    path: Path
    banner: str  # as the JVM printed it on standard output
    pid: int

    @property
    def text(self) -> str:
        return self.path.read_text(errors="replace")

    def field(self, pattern: str) -> str:
        match = re.search(pattern, self.text)
        assert match, f"no {pattern} in:\n{self.text[:4000]}"
        return match[1]


def write(jdk: Jdk, path: Path, app: Sequence[str], command: str = "", flags: Sequence[str] = (),
          before: Optional[Callable[[Jvm], None]] = None) -> Report:
    """Starts the app with its arguments, and gives it the command of which it dies."""
    with Jvm(jdk, *app, flags=[*cores.SMALL_FLAGS, "-XX:+UnlockDiagnosticVMOptions", "-Xbatch",
                               f"-XX:ErrorFile={path}", *flags]) as jvm:
        resource.prlimit(jvm.pid, resource.RLIMIT_CORE, (0, 0))
        if before:
            before(jvm)
        if command:
            jvm.tell(command)
        assert jvm.process.wait(TIMEOUT) != 0 and jvm.process.stdout
        assert path.exists(), jvm.log()
        return Report(path, jvm.process.stdout.read().decode(errors="replace"), jvm.pid)


class Reading(NamedTuple):
    dump: Json
    finding: Json
    frames: list[Json]

    @property
    def text(self) -> str:
        return findings.text(self.finding)

    def names_in(self, module: str) -> list[Optional[str]]:
        return [frame.get("name") for frame in self.frames if frame.get("module") == module]


def reading_of(dump: Json) -> Reading:
    (finding,) = findings.of(dump)
    (thread,) = dump["threads"]
    assert dump["from_hs_err"] and "deadlocks" not in dump
    return Reading(dump, finding, thread["frames"])


def read(path: Path, *options: object) -> Reading:
    return reading_of(debugger.dump(cores.Core(path), *options))
